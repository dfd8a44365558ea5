"""The consumer against the Python peer and an earlier release: a backlog, and the time from event to list."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import redis

import common
from beds import CORES, DRIVE, HEADLINE, SERVICES, Bed, Running, background, build_drive, redis_server, topic, until

EVENTS, ONLINE = 2_000_000, 25_000
PEER_BATCHES = [10_000, 100_000, 1_000_000]
OURS, RELAY, PEER = "Foldin", "Relay", "Peer"


def drive(bed: Bed, name: str, *flags: str) -> bytes:
    """Send simulated events."""
    return common.run([DRIVE, *bed.platform.flags(), f"--topic={name}", *flags]).output


def rate(running: Running, events: int, patience: float = 600) -> float:
    """Return events a second over a whole backlog, or over the batches that were finished within patience."""
    (start, counted), seen, when = running, 0, 0.0
    while seen < events and (seen == 0 or time.perf_counter() - start < patience):
        time.sleep(0.1)  # reading the metrics takes some milliseconds of the cores
        if (now := counted()) > seen:
            seen, when = now, time.perf_counter()
    return seen / (when - start)


def await_rewrite(bed: Bed) -> None:
    """Let Redis finish rewriting its append-only file, which would take a core from whoever is next."""
    until(lambda: "'aof_rewrite_in_progress': 0" in str(redis.Redis(port=bed.port).info("persistence")))


def our_rate(bed: Bed, name: str) -> float:
    """Return the rate of a consumer through a topic's backlog."""
    with bed.foldin(name) as running:
        measured = rate(running, EVENTS)
    await_rewrite(bed)
    return measured


def peer_rate(bed: Bed, name: str, batch: int) -> float:
    """Return the same of the peer. With small batches, it is timed over its first seconds."""
    with bed.peer(name, 4, min(CORES, 4), batch) as running:
        measured = rate(running, EVENTS, patience=8 if batch < 1_000_000 else 600)
    await_rewrite(bed)
    return measured


def spread(figures: Sequence[float], form: str) -> str:
    """Give a range."""
    return f"{min(figures):{form}} to {max(figures):{form}}"


def backlogs(beds: dict[str, Bed], turns: int) -> str:
    """Compare the rates. In a turn all read the same topic, and another goes first."""
    rates: dict[str, list[float]] = {}
    for turn in range(turns):
        with topic(4) as name:
            drive(beds[OURS], name, f"--online={ONLINE}", f"--events={EVENTS}")
            for side, bed in list(beds.items())[:: -1 if turn % 2 else 1]:
                rates.setdefault(side, []).append(our_rate(bed, name))
            for batch in PEER_BATCHES:
                rates.setdefault(f"{PEER}, batches up to {batch:,}", []).append(peer_rate(beds[OURS], name, batch))
        print(rates, file=sys.stderr)
    ours = np.median(rates[OURS])
    rows = [
        [side, f"{np.median(each):,.0f}", spread(each, ",.0f"), f"{ours / np.median(each):.2f}x"]
        for side, each in rates.items()
    ]
    return common.table(["Consumer", "Events a second", "Single turns", "Foldin is faster by"], rows)


def latencies(beds: dict[str, Bed], turns: int) -> str:
    """Compare the times from event to list. The consumers take turns, so that the machine's moods fall on all alike."""
    bed, rows = beds[OURS], []
    watch = f"--watch=127.0.0.1:{bed.port}"
    prefixes = {side: each.namespace for side, each in beds.items()} | {RELAY: "relay", PEER: "peer"}
    with ExitStack() as stack:
        topics = {side: stack.enter_context(topic(4)) for side in prefixes}
        for side, each in beds.items():
            stack.enter_context(each.foldin(topics[side]))
        relay = [str(DRIVE), "--relay", f"--topic={topics[RELAY]}", watch, "--prefix=relay"]
        stack.enter_context(background(relay, stderr=subprocess.DEVNULL))
        stack.enter_context(bed.peer(topics[PEER], 4, min(CORES, 4)))
        drive(bed, topics[RELAY], f"--online={ONLINE}", "--rate=10000", "--events=200000")
        for per_second in (10_000, 1_000):
            load = [f"--online={int(per_second * 2.5)}", f"--rate={per_second}", f"--events={per_second * 8}"]
            waits: dict[str, list[list[float]]] = {side: [] for side in prefixes}
            for _ in range(turns):
                for side, prefix in prefixes.items():
                    where = [f"--watch=127.0.0.1:{beds.get(side, bed).port}", f"--prefix={prefix}"]
                    waits[side].append(json.loads(drive(bed, topics[side], *load, *where)))
                    await_rewrite(beds.get(side, bed))
            for side, probes in waits.items():
                pooled = (f"{ms:,.1f}" for ms in np.percentile(np.concatenate(probes), [50, 90, 99]))
                tails = [float(np.percentile(turn, 99)) for turn in probes]
                rows.append([f"{per_second:,}", side, *pooled, spread(tails, ",.1f")])
            print(rows, file=sys.stderr)
    return common.table(["Events a second", "Consumer", "p50", "p90", "p99", "p99 of single turns"], rows)


METHOD = """## The stream

The platform has 105,680 players and 5,000 games. Events have round ids and timestamps, the topic has four partitions,
and Redis has its append-only file on. Each release has a Redis of its own, and the peer writes to Foldin's.
Apache Kafka, Redis, the load and the consumer share the cores.

`consumer` runs with its defaults, on the model of a `retrain` with no flags, and starts with an empty cache. The peer
(`bench/stream_peer.py`) joins confluent-kafka, orjson and `implicit`'s batched `recommend` at 60 factors. It holds
histories in a dict, runs a process on each core, and writes one `MSET` for a batch. It stores no totals, drops no
repeats and has no fencing.

A backlog of 2 M events, from the moment that the partitions are assigned, as the median of {turns} turns. 25,000
players are online at a time, for about 50 rounds each. Except with its largest batches, the peer is timed for 8 s.

{backlogs}

Milliseconds from just before an event is sent until Redis announces the player's new list, for 200 probe players a
second among the rest. Each consumer has {turns} turns of 6 s, after 2 s of warm-up. The relay shows the limit that the
servers set: it reads each record and writes an empty list. The peer's batches are of up to 10,000.

{latencies}
"""


def durable_bed(stack: ExitStack, consumer: Path) -> Bed:
    """Load the platform into a Redis of its own, so that a rewrite of its file copies no other side's data."""
    bed = Bed(stack.enter_context(redis_server()), consumer=consumer, platform=HEADLINE).load()
    redis.Redis(port=bed.port).config_set("appendonly", "yes")
    await_rewrite(bed)
    return bed


def main() -> None:
    """Write the section."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-release", type=Path, metavar="DIR", help="its three programs, to be measured too")
    parser.add_argument("--turns", type=int, default=5)
    args = parser.parse_args()
    if subprocess.run([SERVICES, "status"], check=False, capture_output=True).returncode != 0:
        subprocess.run([SERVICES, "up"], check=True)
    build_drive()
    with ExitStack() as stack:
        beds = {OURS: durable_bed(stack, common.program("consumer"))}
        if args.first_release:
            beds["First release"] = durable_bed(stack, args.first_release / "consumer")
        tables = {"backlogs": backlogs(beds, args.turns), "latencies": latencies(beds, args.turns)}
    common.write_section(METHOD.format(turns=args.turns, **tables))


if __name__ == "__main__":
    main()
