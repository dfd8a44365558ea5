"""This build's consumer against another build's, taking turns: a backlog, and the time from event to list."""

import argparse
import json
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

import common
from beds import Bed, build_drive, redis_server, topic
from stream import drive, rate

PER_SECOND = 10_000
EVENTS = 2_000_000


def in_turn(beds: dict[str, Bed], turn: int) -> list[tuple[str, Bed]]:
    """Let another build go first in each round."""
    return list(beds.items())[:: -1 if turn % 2 else 1]


def backlogs(beds: dict[str, Bed], rounds: int) -> tuple[dict[str, list[float]], dict[str, list[float]]]:
    """Return each build's events a second, and its MB of memory at the end. In a round, all read the same topic."""
    rates: dict[str, list[float]] = {side: [] for side in beds}
    memory: dict[str, list[float]] = {side: [] for side in beds}
    for turn in range(rounds):
        with topic(4) as name:
            drive(next(iter(beds.values())), name, "--online=25000", f"--events={EVENTS}")
            for side, bed in in_turn(beds, turn):
                with bed.foldin(name) as running:
                    rates[side].append(rate(running, EVENTS))
                    memory[side].append(bed.metric("process_resident_memory_bytes") / 1e6)
    return rates, memory


def latencies(beds: dict[str, Bed], rounds: int, seconds: int) -> dict[str, list[list[float]]]:
    """Return the milliseconds that each build's probes waited, by round. A first round warms up, and is left out."""
    load = ["--online=25000", f"--rate={PER_SECOND}", f"--events={PER_SECOND * seconds}"]
    waits: dict[str, list[list[float]]] = {side: [] for side in beds}
    with ExitStack() as stack:
        topics = {side: stack.enter_context(topic(4)) for side in beds}
        for side, bed in beds.items():
            stack.enter_context(bed.foldin(topics[side]))
        for turn in range(rounds + 1):
            for side, bed in in_turn(beds, turn):
                watch = [f"--watch=127.0.0.1:{bed.port}", f"--prefix={bed.namespace}"]
                waits[side].append(json.loads(drive(bed, topics[side], *load, *watch)))
    return {side: turns[1:] for side, turns in waits.items()}


def row(label: str, form: str, figures: dict[str, list[float]]) -> list[str]:
    """Give each build's median and range, and this build's median over the baseline's."""
    cells = [f"{np.median(each):{form}} ({min(each):{form}} to {max(each):{form}})" for each in figures.values()]
    return [label, *cells, f"{np.median(figures['This build']) / np.median(figures['Baseline']):.2f}"]


def main() -> None:
    """Print the comparison. It needs the Kafka of `make services`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, required=True, metavar="DIR", help="the other build's three programs")
    parser.add_argument("--quick", action="store_true", help="4 short rounds in place of 10 longer ones")
    parser.add_argument("--same-model", action="store_true", help="serve the other build's model with both")
    args = parser.parse_args()
    rounds, seconds = (4, 7) if args.quick else (10, 12)
    build_drive()
    with redis_server() as port:
        theirs, ours = args.baseline / "consumer", common.program("consumer")
        loaded = Bed(port, consumer=theirs if args.same_model else ours).load()
        beds = {"Baseline": Bed(port, consumer=theirs).load(), "This build": replace(loaded, consumer=ours)}
        rates, memory = backlogs(beds, rounds)
        waits = latencies(beds, rounds, seconds)
    rows = [row("Backlog, events a second", ",.0f", rates), row("Memory after it, MB", ".0f", memory)]
    for q in (50, 90, 99):
        each = {side: [float(np.percentile(turn, q)) for turn in turns] for side, turns in waits.items()}
        rows.append(row(f"p{q} at {PER_SECOND:,} events a second, ms", ".2f", each))
    print(common.table([f"Median of {rounds} rounds", *beds, "Ratio"], rows))


if __name__ == "__main__":
    main()
