"""The streaming peer: what a careful engineer would glue together from confluent-kafka, implicit and Redis.

It keeps histories in memory and has no fencing, so a restart loses them and a repeated round counts twice.
"""

import gc
import time
from dataclasses import dataclass
from itertools import chain, islice
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import redis
from confluent_kafka import Consumer, TopicPartition
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

import common

FACTORS, REGULARIZATION, ALPHA, UNIT, CAP = 60, 30.0, 3.0, 600.0, 1e6
LIST_SIZE, DEFAULT_SPEED = 20, 20.0


@dataclass(frozen=True)
class Settings:
    """One worker process of the peer."""

    state: Path
    brokers: str
    topic: str
    partitions: list[int]
    redis_url: str
    cluster: bool
    batch: int
    threads: int


def train(history: Path, state: Path) -> None:
    """Fit game factors, and save them with the histories."""
    plays = common.load(history)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors=FACTORS, regularization=REGULARIZATION, iterations=3, random_state=1)
        model.fit(common.confidences(plays.seconds, ALPHA, UNIT, CAP), show_progress=False)
    m = plays.seconds
    names = {"players": np.array(plays.players), "games": np.array(plays.games)}
    np.savez(state, allow_pickle=False, y=model.item_factors, start=m.indptr, game=m.indices, seconds=m.data, **names)


class Peer:
    """Histories in a dict, one batched fold-in for the players that a batch changed, and one write."""

    def __init__(self, settings: Settings) -> None:
        state = np.load(settings.state)
        self.model = AlternatingLeastSquares(
            factors=FACTORS, regularization=REGULARIZATION, num_threads=settings.threads
        )
        self.model.item_factors = state["y"]
        self.names = state["games"].astype(object)
        self.index = {name: g for g, name in enumerate(self.names)}
        start, game, seconds = (state[name].tolist() for name in ("start", "game", "seconds"))
        self.histories: dict[str, dict[int, float]] = {
            player: dict(zip(game[a:b], seconds[a:b], strict=True))
            for player, a, b in zip(state["players"].tolist(), start, start[1:], strict=False)
        }
        self.cluster = settings.cluster
        self.redis: Any = (redis.RedisCluster if self.cluster else redis.Redis).from_url(settings.redis_url)

    def count(self, messages: list[Any]) -> None:
        """Add a batch of events to the histories, and store the changed players' lists."""
        changed: dict[str, dict[int, float]] = {}
        histories, index, loads = self.histories, self.index, orjson.loads
        for message in messages:
            event = loads(message.value())
            player, game = event["player_id"], index[event["game_id"]]
            history = changed.get(player)
            if history is None:
                history = changed[player] = histories.setdefault(player, {})
            history[game] = history.get(game, 0.0) + (event.get("seconds") or DEFAULT_SPEED * event.get("rounds", 1))
        self.publish(changed)

    def refresh(self, batch: int) -> None:
        """Store every player's list."""
        players = iter(self.histories.items())
        while part := dict(islice(players, batch)):
            self.publish(part)

    def publish(self, changed: dict[str, dict[int, float]]) -> None:
        """Fold in some players, and store their lists."""
        rows = changed.values()
        start = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        games = np.fromiter(chain.from_iterable(rows), np.int32, start[-1])
        seconds = np.fromiter(chain.from_iterable(map(dict.values, rows)), np.float32, start[-1])
        weights = 1 + ALPHA * np.log1p(np.minimum(seconds, CAP) / UNIT)
        matrix = sparse.csr_matrix((weights, games, start), shape=(len(rows), len(self.index)))
        ids, scores = self.model.recommend(np.arange(len(rows)), matrix, N=LIST_SIZE, recalculate_user=True)
        now, option = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), orjson.OPT_SERIALIZE_NUMPY
        lists = {
            f"peer:recs:{{{player}}}": orjson.dumps(
                {"games": names, "scores": row, "source": "personal", "model": "peer", "updated_at": now}, option=option
            )
            for player, names, row in zip(changed, self.names[ids].tolist(), scores, strict=True)
        }
        if self.cluster:
            self.redis.mset_nonatomic(lists)
        else:
            self.redis.mset(lists)


def consume(settings: Settings, ready: Barrier, counted: Synchronized[int]) -> None:
    """Wait at the barrier once the state is loaded, and then count events until killed."""
    threadpool_limits(1, "blas")
    peer = Peer(settings)
    gc.disable()
    consumer = Consumer(
        {
            "bootstrap.servers": settings.brokers,
            "group.id": "peer",
            "enable.auto.commit": False,
            "fetch.queue.backoff.ms": 1,
            "queued.min.messages": max(100_000, 2 * settings.batch),
            "queued.max.messages.kbytes": 262_144,
            "socket.nagle.disable": True,
        }
    )
    consumer.list_topics(settings.topic)
    ready.wait()
    consumer.assign([TopicPartition(settings.topic, p, 0) for p in settings.partitions])
    while True:
        if (first := consumer.poll(1)) is not None:  # a batch is what has arrived, and never waits to fill
            messages = [first, *consumer.consume(settings.batch - 1, 0)]
            peer.count(messages)
            with counted.get_lock():
                counted.value += len(messages)
