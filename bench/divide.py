"""How the stream and a refresh divide over consumers, and over the masters of a Cluster."""

import json
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import redis

import common
from beds import Bed, build_drive, free_port, redis_cluster, redis_cpu, redis_server, topic, until
from stream import drive

EVENTS, PARTITIONS = 1_000_000, 6


def cost(work: Callable[[], object], consumers: list[Bed], masters: list[int]) -> list[str]:
    """Return the processor seconds that each consumer and each master spends during some work."""

    def used() -> list[float]:
        return [*(c.metric("process_cpu_seconds_total") for c in consumers), *map(redis_cpu, masters)]

    before = used()
    work()
    spent = [f"{after - earlier:.1f}" for earlier, after in zip(before, used(), strict=True)]
    return [", ".join(spent[: len(consumers)]), ", ".join(spent[len(consumers) :])]


def disable(bed: Bed, nth: int) -> None:
    """Disable a game, which leaves a refresh of every list to the consumers."""
    game = bed.platform.catalogue().read_text().splitlines()[nth].split(",")[0]
    common.run([common.program(), "game", "disable", game, f"--redis={bed.url}", f"--namespace={bed.namespace}"])


def await_refresh(bed: Bed) -> None:
    """Wait until foldin status finds the lists fresh."""
    status = [str(common.program()), "status", "--json", f"--redis={bed.url}", f"--namespace={bed.namespace}"]
    until(lambda: json.loads(subprocess.run(status, check=False, capture_output=True).stdout)["lists_fresh"], pause=1)


def measure(bed: Bed, count: int, masters: list[int]) -> list[list[object]]:
    """Return the rows for a number of consumers."""
    consumers = [replace(bed, listen=f"127.0.0.1:{free_port()}") for _ in range(count)]

    def count_backlog() -> None:
        drive(bed, name, "--online=25000", f"--events={EVENTS}")
        until(lambda: sum(c.metric("foldin_events_total") for c in consumers) >= EVENTS, pause=0.2)

    with topic(PARTITIONS) as name, ExitStack() as stack:
        for consumer in consumers:
            stack.enter_context(consumer.foldin(name))
        time.sleep(5)  # for the group to settle
        stream = cost(count_backlog, consumers, masters)
        disable(bed, count)
        refresh = cost(lambda: await_refresh(bed), consumers, masters)
    return [[f"{EVENTS:,} events", count, *stream], ["A refresh of every list", count, *refresh]]


def live_rounds() -> list[list[object]]:
    """Return the times from event to list, while a consumer rests and while it refreshes every list."""
    with redis_server() as port, topic(4) as name:
        bed = Bed(port).load()
        load = [
            "--online=2500",
            "--rate=1000",
            "--events=6000",
            f"--watch=127.0.0.1:{port}",
            f"--prefix={bed.namespace}",
        ]
        with bed.foldin(name):
            waits: dict[str, list[float]] = {"At rest": [], "Refreshing": []}
            for turn in range(3):
                waits["At rest"] += json.loads(drive(bed, name, *load))
                disable(bed, 1 + turn)
                waits["Refreshing"] += json.loads(drive(bed, name, *load))
                await_refresh(bed)
    return [[label, *(f"{ms:.1f}" for ms in np.percentile(each, [50, 90, 99]))] for label, each in waits.items()]


def main() -> None:
    """Write the section."""
    build_drive()
    with redis_cluster() as port:
        slots: Any = redis.Redis(port=port).execute_command("CLUSTER", "SLOTS")  # type: ignore[no-untyped-call]
        bed, masters = Bed(port, cluster=True).load(), [int(owner[2][1]) for owner in slots]
        rows = [row for count in (1, 3) for row in measure(bed, count, masters)]
    common.write_section(f"""## More consumers and masters

Two cores cannot show a gain in speed, so this shows how the work divides. These are processor seconds, on the standard
platform and a Cluster of three masters. The topic has {PARTITIONS} partitions, and is filled while the consumers run.

{common.table(["Work", "Consumers", "Each consumer", "Each master"], sorted(rows, key=lambda row: str(row[0])))}

A consumer gives a refresh half of its cores. These are milliseconds from event to list at 1,000 events a second, with
one consumer and a single Redis, over three turns of 4 s.

{common.table(["The consumer is", "p50", "p90", "p99"], live_rounds())}
""")


if __name__ == "__main__":
    main()
