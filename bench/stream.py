"""The consumer against the Python peer, on Apache Kafka and Redis: a backlog, and the time from event to list."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

import numpy as np
import redis
from threadpoolctl import threadpool_limits

import common
import stream_peer
from beds import (
    BATCH,
    BROKERS,
    CORES,
    DRIVE,
    SERVICES,
    SHAPES,
    Bed,
    Running,
    background,
    build_drive,
    free_port,
    redis_cluster,
    redis_server,
    topic,
    until,
)

HUGE_BATCH = 250_000


def drive(bed: Bed, name: str, *flags: str) -> bytes:
    """Send simulated events."""
    return common.run([DRIVE, *bed.platform.flags(), f"--topic={name}", *flags]).output


def rate(running: Running, events: int, patience: float = 600) -> float:
    """Return events a second over a whole backlog, or over the batches that were finished within patience."""
    (start, counted), seen, when = running, 0, 0.0
    while seen < events and (seen == 0 or time.perf_counter() - start < patience):
        time.sleep(0.02)
        if (now := counted()) > seen:
            seen, when = now, time.perf_counter()
    return seen / (when - start)


def backlog(bed: Bed, label: str, online: int = 25_000, partitions: int = 4, batch: int = BATCH) -> list[str]:
    """Compare the rates through one backlog. An online of 0 is one hot player."""
    events = 2_000_000
    with topic(partitions) as name:
        drive(bed, name, f"--online={online}", f"--events={events}")
        with bed.foldin(name) as running:
            before = bed.redis_cpu()
            ours = rate(running, events)
            ceiling = events / (bed.redis_cpu() - before)
        with bed.peer(name, partitions, min(CORES, partitions) if online else 1, batch) as running:
            theirs = rate(running, events, patience=4 if batch == BATCH else 8)
    row = [label, f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:.1f}x", f"{ours / ceiling:.0%}"]
    print(row, file=sys.stderr)
    return row


def latency(bed: Bed, per_second: int, turns_each: int) -> list[list[str]]:
    """Compare the times from event to list. The consumers take turns, so that the machine's moods fall on all alike."""
    load = [f"--online={int(per_second * 2.5)}", f"--rate={per_second}", f"--events={per_second * 12}"]
    watch = f"--watch=127.0.0.1:{bed.port}"
    with ExitStack() as stack:
        prefixes = {"Foldin": bed.namespace, "Relay": "relay", "Peer, one process": "peer", "Peer, one a core": "peer"}
        topics = {side: stack.enter_context(topic(4)) for side in prefixes}
        stack.enter_context(bed.foldin(topics["Foldin"]))
        relay = [str(DRIVE), "--relay", f"--topic={topics['Relay']}", watch, "--prefix=relay"]
        stack.enter_context(background(relay, stderr=subprocess.DEVNULL))
        stack.enter_context(bed.peer(topics["Peer, one process"], 4, 1))
        stack.enter_context(bed.peer(topics["Peer, one a core"], 4, min(CORES, 4)))
        waits: dict[str, list[list[float]]] = {side: [] for side in prefixes}
        for _ in range(turns_each):
            for side, prefix in prefixes.items():
                waits[side].append(json.loads(drive(bed, topics[side], *load, watch, f"--prefix={prefix}")))
    pooled = {side: np.percentile(np.concatenate(turns), [50, 90, 99]) for side, turns in waits.items()}
    peer = min(pooled[side][-1] for side, prefix in prefixes.items() if prefix == "peer")
    rows = []
    for side, turns in waits.items():
        each = [np.percentile(turn, 99) for turn in turns]
        times = [*(f"{ms:.2f}" for ms in pooled[side]), f"{min(each):.1f} to {max(each):.1f}"]
        rows.append([f"{per_second:,}", side, *times, f"{peer / pooled[side][-1]:.1f}x"])
    print(rows, file=sys.stderr)
    return rows


def chores(bed: Bed) -> str:
    """Compare start-up and a refresh of all lists, and measure an idle consumer."""

    def seconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    state = bed.peer_state
    with topic(4) as name:
        start = time.perf_counter()
        with bed.peer(name, 4, 1) as (ready, _):
            peer_start = ready - start
        bed.switch_to(name)  # before the clock starts
        start = time.perf_counter()
        with bed.foldin(name, switch=False) as (ready, _):
            time.sleep(2)
            before = bed.metric("process_cpu_seconds_total")
            time.sleep(10)
            idle = (bed.metric("process_cpu_seconds_total") - before) / 10
    with threadpool_limits(1, "blas"):
        peer = stream_peer.Peer(stream_peer.Settings(state, BROKERS, "", [], bed.url, False, BATCH, CORES))
        peer_refresh = seconds(lambda: peer.refresh(BATCH))
    flags = [peer.names[0], f"--redis={bed.url}", f"--namespace={bed.namespace}"]
    refresh = max(common.run([common.program(), "game", verb, *flags]).seconds for verb in ("disable", "enable"))
    rows = [
        ("Start, until it has partitions", peer_start, ready - start),
        ("Refresh every list", peer_refresh, refresh),
    ]
    cells = [(work, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}x") for work, theirs, ours in rows]
    table = common.table(["Seconds", "Peer", "Foldin", "Faster by"], cells)
    return f"{table}\n\nAn idle consumer takes {idle:.1%} of a core."


METHOD = """## The stream

The peer (`bench/stream_peer.py`) joins confluent-kafka, orjson and `implicit`'s batched `recommend` with
`recalculate_user` at 60 factors. It holds histories in a dict, runs a process on each core, and writes one `MSET` for a
batch of up to 10,000. It stores no totals, drops no repeats and has no fencing. `consumer` runs with its defaults, on
the model of a `retrain` with no flags, and starts with an empty cache. Apache Kafka, Redis, the load and the consumer
share the cores. The topic has four partitions, and Redis has no append-only file, unless a row says otherwise.

Events a second through a backlog of 2 M, from the moment that the partitions are assigned. 25,000 players are online at
a time, for about 50 rounds each. The peer is timed over its first seconds. The last column is the share of a core
that Redis (on Cluster, one master) takes under Foldin: at 100% it would be the limit.

{backlogs}

Milliseconds from just before an event is sent until Redis announces the player's new list to a subscriber, for 200
probe players a second among the rest, with a round every 2.5 s for each player online. The consumers take {turns} turns
each, of 10 s after 2 s of warm-up, and a row is all their probes. The relay is the limit that the servers set: it
reads each record with franz-go and writes an empty list, and does nothing else. The broker has had 30 s of load before:
just after its start it takes most of the cores to compile its code. Its collector's pauses are part of every p99.

{latencies}

Foldin's refresh is the whole of `foldin game disable`, which reads every record from Redis. The peer has its histories
in memory already.

{chores}
"""


def main() -> None:
    """Run every shape, and write the section."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="only the standard platform, and two turns in place of five"
    )
    quick = parser.parse_args().quick
    turns = 2 if quick else 5
    if subprocess.run([SERVICES, "status"], check=False, capture_output=True).returncode != 0:
        subprocess.run([SERVICES, "up"], check=True)
    build_drive()
    with redis_server() as port:
        bed = Bed(port).load()
        upkeep = chores(bed)
        backlogs = [backlog(bed, "Standard")]
        with topic(4) as name, bed.foldin(name):  # until the broker's code is compiled, it takes most of the cores
            drive(bed, name, "--online=25000", "--rate=10000", "--events=300000")
        latencies = latency(bed, 10_000, turns) + latency(bed, 1_000, turns)
        backlogs += [
            backlog(bed, f"The peer's batches up to {HUGE_BATCH:,}", batch=HUGE_BATCH),
            backlog(bed, "1,000 players online", online=1_000),
            backlog(bed, "One hot player", online=0),
            backlog(bed, "1 partition", partitions=1),
            backlog(bed, "64 partitions", partitions=64),
            backlog(Bed(port, False, common.program_without_assembly("consumer"), bed.namespace), "`noasm`"),
        ]
        far = free_port()
        with background([DRIVE, f"--delay=127.0.0.1:{far}", f"--watch=127.0.0.1:{port}"]):
            until(redis.Redis(port=far).ping)
            backlogs.append(backlog(Bed(far, namespace=bed.namespace), "Redis 1 ms or more away"))
        redis.Redis(port=port).config_set("appendonly", "yes")
        backlogs.append(backlog(bed, "Append-only file on"))
    with redis_cluster() as port:
        backlogs.append(backlog(Bed(port, cluster=True).load(), "Redis Cluster, three masters"))
    for label, platform in ({} if quick else SHAPES).items():
        with redis_server() as port:
            backlogs.append(backlog(Bed(port, platform=platform).load(), label, min(25_000, platform.players)))
    header = ["Events a second", "Consumer", "p50", "p90", "p99", "p99 of single turns", "Better peer's p99 over it"]
    common.write_section(
        METHOD.format(
            backlogs=common.table(["Shape", "Peer", "Foldin", "Faster by", "Redis busy"], backlogs),
            latencies=common.table(header, latencies),
            chores=upkeep,
            turns=turns,
        )
    )


if __name__ == "__main__":
    main()
