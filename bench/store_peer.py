"""The peer of `foldin import history`, `export history` and `game disable`: pandas, orjson and Redis.

It keeps only each pair's seconds, checks nothing, and writes no lists on import.
"""

import gc
import os
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import redis

BATCH = 10_000


def connect(url: str) -> tuple[Any, bool]:
    """Return a client, and whether the server is part of a Cluster."""
    single: Any = redis.Redis.from_url(url)
    cluster = bool(single.info("cluster")["cluster_enabled"])
    return redis.RedisCluster.from_url(url) if cluster else single, cluster


def load(url: str, history: str) -> None:
    """Store each player's games and seconds under one key."""
    import common

    plays, (client, cluster) = common.load(Path(history)), connect(url)
    games, seconds = np.array(plays.games, dtype=object)[plays.seconds.indices], plays.seconds.data
    start, option = plays.seconds.indptr.tolist(), orjson.OPT_SERIALIZE_NUMPY
    records = (
        (f"peer:player:{player}", orjson.dumps([games[a:b].tolist(), seconds[a:b]], option=option))
        for player, a, b in zip(plays.players, start, start[1:], strict=False)
    )
    while batch := dict(islice(records, BATCH)):
        (client.mset_nonatomic if cluster else client.mset)(batch)
    client.set("peer:players", orjson.dumps(plays.players))


def export(url: str) -> None:
    """Print what load stored, as CSV."""
    client, cluster = connect(url)
    players = iter(orjson.loads(client.get("peer:players")))
    while batch := list(islice(players, BATCH)):
        records = (client.mget_nonatomic if cluster else client.mget)([f"peer:player:{player}" for player in batch])
        for player, record in zip(batch, map(orjson.loads, records), strict=True):
            sys.stdout.write("".join([f"{player},{game},{seconds}\n" for game, seconds in zip(*record, strict=True)]))


def refresh(url: str, state: str) -> None:
    """Store every player's list, from the streaming peer's saved factors and histories."""
    from threadpoolctl import threadpool_limits

    import stream_peer

    threadpool_limits(1, "blas")
    settings = stream_peer.Settings(Path(state), "", "", [], url, connect(url)[1], BATCH, os.cpu_count() or 1)
    stream_peer.Peer(settings).refresh(BATCH)


def command(job: str, *args: str | Path) -> list[str | Path]:
    """Return the command that runs one of the jobs above in a new Python."""
    code = f"import sys; sys.path[0] = {str(Path(__file__).parent)!r}; import store_peer; store_peer.run(*sys.argv[1:])"
    return [sys.executable, "-c", code, job, *args]


def run(job: str, *args: str) -> None:
    """Run a job by its name."""
    gc.disable()
    globals()[job](*args)
