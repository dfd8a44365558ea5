"""Score the lists in Redis on each player's next game, beside two plain lists and RecTools' SASRec.

FOLDIN_TESTDATA names a folder with the subfolders beauty, toys, tweets and checkins. Each holds log.csv.gz.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import redis
from confluent_kafka import Producer

import beds
import common
from nextgame_data import PROTOCOLS, TOP, Log, ndcg

DAY = 24 * 3600
BESIDE_SASREC = ["tweets", "checkins"]


@dataclass(frozen=True)
class Served:
    """How Foldin did on one data set."""

    ndcg: float
    retrain_seconds: float
    replay_seconds: float


def served(log: Log) -> Served:
    """Import the known rows, retrain, and score the stored lists."""
    shift = int(time.time()) - max(log.times) if log.protocol.replay else 0
    with beds.redis_server() as port, tempfile.TemporaryDirectory() as folder:
        bed, history, catalogue = beds.Bed(port), Path(folder) / "history.csv", log.folder / "games.csv"
        env = {"FOLDIN_REDIS": bed.url, "FOLDIN_NAMESPACE": bed.namespace}
        log.known.assign(timestamp=log.known["timestamp"] + shift).to_csv(history, index=False)
        if log.protocol.replay and catalogue.exists():
            common.run([common.program(), "import", "games", catalogue], env)
        common.run([common.program(), "import", "history", history], env)
        retrain = common.run([common.program("retrain"), *(["--include-played"] if log.protocol.returns else [])], env)
        client = redis.Redis(port=port)

        def stored(row: int) -> list[str]:
            return list(json.loads(client.get(f"{bed.namespace}:recs:{{{log.players[row]}}}") or "")["games"])

        if not log.protocol.replay:
            return Served(ndcg(log.questions, (stored(q.row) for q in log.questions)), retrain.seconds, 0)
        with beds.topic(1) as topic, bed.foldin(topic) as (start, counted):
            score = ndcg(log.questions, replay(log, shift, topic, counted, stored))
            return Served(score, retrain.seconds, time.perf_counter() - start)


def replay(
    log: Log, shift: int, topic: str, counted: Callable[[], int], stored: Callable[[int], list[str]]
) -> Iterator[list[str]]:
    """Send the hidden rows in order. Just before each question's row, yield its player's stored list."""
    producer = Producer({"bootstrap.servers": beds.BROKERS, "linger.ms": 0, "max.in.flight": 1})
    first = sent = done = len(log.known)  # the rows before sent are in Kafka, and those before done in Redis
    for question in log.questions:
        for row in range(sent, question.row):
            event = {"player_id": log.players[row], "game_id": log.games[row], "timestamp": log.times[row] + shift}
            producer.produce(topic, json.dumps(event), log.players[row])
        sent = question.row
        if question.earlier[-1] >= done:
            beds.until(lambda: first + counted() >= sent, pause=0.001)  # noqa: B023 (it is called at once)
            done = sent
        yield stored(question.row)
    producer.flush()


def trending(log: Log, days: float) -> Iterator[list[str]]:
    """List the most played games of the days up to when a stored list was written: at the retrain, or a later row."""
    ids, numbers = np.unique(log.games, return_inverse=True)
    for question in log.questions:
        previous, left_out = max(question.earlier[-1], len(log.known) - 1), log.left_out(question.earlier)
        start = bisect_left(log.times, log.times[previous] - days * DAY)
        games, plays = np.unique(numbers[start : previous + 1], return_counts=True)
        best = ids[games[np.argsort(-plays, kind="stable")[: TOP + len(left_out)]]]
        yield [game for game in best.tolist() if game not in left_out]


def favourites(log: Log, days: float) -> Iterator[list[str]]:
    """List the player's own games by their visits, each of which counts half after so many days."""
    for question in log.questions:
        now, left_out = log.times[question.earlier[-1]], log.left_out(question.earlier)
        visits: dict[str, float] = defaultdict(float)
        for row in question.earlier:
            visits[log.games[row]] += 0.5 ** ((now - log.times[row]) / DAY / days)
        yield sorted((game for game in visits if game not in left_out), key=lambda game: -visits[game])


def row_of(log: Log, foldin: Served) -> list[str]:
    """Return one data set's row of the first table."""

    def best(peer: Callable[[Log, float], Iterator[list[str]]], *days: float) -> str:
        return f"{max(ndcg(log.questions, peer(log, d)) for d in days):.3f}"

    return [
        log.protocol.title,
        f"{len(log.questions):,}",
        best(trending, 1, 3, 7, 14) if log.protocol.replay else "",
        best(favourites, 7, 14, 30, 60) if log.protocol.returns else "",
        f"{foldin.ndcg:.3f}",
        f"{foldin.retrain_seconds:.1f} s",
        f"{foldin.replay_seconds:.0f} s" if log.protocol.replay else "",
    ]


def peer_python() -> Path:
    """Return a Python with the SASRec peer's packages. They take gigabytes, so only this benchmark installs them."""
    venv, requirements = common.CACHE / "sasrec-venv", common.ROOT / "bench" / "requirements-sasrec.txt"
    installed = venv / "installed"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        subprocess.run(["python3.12", "-m", "venv", venv], check=True, env=os.environ | {"PYENV_VERSION": "3.12"})
        subprocess.run([venv / "bin" / "pip", "install", "--quiet", "--requirement", requirements], check=True)
        installed.write_text(requirements.read_text())
    return venv / "bin" / "python"


def sasrec_row_of(log: Log, foldin: Served, python: Path, seconds: float) -> list[str]:
    """Train SASRec, and return one data set's row of the second table."""
    code = "import sys, sasrec_peer; sasrec_peer.run(*sys.argv[1:])"
    command = [str(python.absolute()), "-W", "ignore", "-c", code, str(log.folder.absolute()), str(seconds)]
    # Otherwise glibc gives each step's large tensors back to the system, and the peer pays for their pages again.
    env = os.environ | {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}
    peer = json.loads(subprocess.check_output(command, cwd=common.ROOT / "bench", env=env))
    return [
        log.protocol.title,
        f"{peer['ndcg']:.3f}",
        f"{peer['best_epoch']} of {peer['epochs']}",
        f"{peer['seconds']:.0f} s",
        "no further gain" if peer["settled"] else "the time limit, and may still have been rising",
        f"{foldin.ndcg / peer['ndcg'] - 1:+.0%}",
        f"{peer['seconds'] / foldin.retrain_seconds:.1f}x",
    ]


METHOD = """## The next game

NDCG@10 of one right answer among all games, for the lists in Redis after `foldin import` and a `retrain` with no flags
but `--include-played` for Check-ins. [Ranking](ranking.md#quality) describes the data.
`make bench BENCH=nextgame FLAGS=--no-sasrec` measures this table alone.

- **Last row.** Each player's last row is hidden, and the rest is imported without a catalogue.
- **Replay.** The catalogue and the first 90% of the rows are imported, and there is one retrain. The rest go through
  Kafka to a consumer, in order, with their times shifted so that the log ends now. Just before a player's first play of
  a game is sent, their stored list is scored, if they have a row with an earlier time. The sender first waits until
  that player's own rows are counted.
- **With returns,** every row whose game differs from the player's previous one is scored.

Trending is the most played games of the days up to the retrain or the player's previous row, whichever is later.
Favourites is the player's own visits, decayed. Each has the best of four periods on these very rows, and with returns
leaves out the game just played."""

SASREC_METHOD = """### Beside SASRec

The peer (`bench/sasrec_peer.py`) is RecTools' SASRec, on the same rows and by the same protocol: it is trained once,
and each list is made from all of the player's earlier rows. It gets no catalogue. It has one block, one head, 256
factors and a dropout of 0.2, which RecTools' authors use for the Amazon sets in "eSASRec" (arXiv 2508.06450). Those
settings were not searched again for these sets. It reads 50 rows back, in batches of 128, or for Check-ins 100 rows
back, in batches of 16. Longer histories are cut into pieces, so that it learns from every row. To be quick on a CPU, it
uses a full softmax, masks the padding and skips most of it, and has 16-bit floats where the CPU multiplies them.

Its figure is that of its best epoch, as judged on 3,000 of the test rows, which flatters it. Its time leaves out that
judging, and the reading of the data. Foldin's time is the whole `retrain`, with the writing of every list. Training
ends after eight epochs with no gain, or after {seconds:.0f} s with the judging, which `--sasrec-seconds` changes."""


def main() -> None:
    """Write the sections, if there is data."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-sasrec", action="store_true", help="leave SASRec out, and its section as it is")
    parser.add_argument("--only", nargs="+", choices=PROTOCOLS, help="print these sets' rows, and write no section")
    parser.add_argument("--sasrec-on", nargs="+", choices=PROTOCOLS, default=BESIDE_SASREC, help="the peer's sets")
    parser.add_argument("--sasrec-seconds", type=float, default=400, help="limit of the peer's training on each set")
    parser.add_argument("--sasrec-python", type=Path, help="a Python that has requirements-sasrec.txt already")
    args = parser.parse_args()
    if not (data := os.environ.get("FOLDIN_TESTDATA")):
        print("skipped: FOLDIN_TESTDATA is not set")
        return

    def write(method: str, header: list[str], rows: list[list[str]], name: str) -> None:
        if args.only:
            print(common.table(header, rows), flush=True)
        else:
            common.write_section(f"{method}\n\n{common.table(header, rows)}\n", name)

    results = [(log, served(log)) for log in (Log(Path(data) / name) for name in args.only or PROTOCOLS)]
    header = ["Data", "Lists scored", "Trending", "Favourites", "Foldin", "Its retrain", "Its replay"]
    write(METHOD, header, [row_of(log, foldin) for log, foldin in results], "nextgame")
    if not args.no_sasrec:
        python, beside = args.sasrec_python or peer_python(), [r for r in results if r[0].folder.name in args.sasrec_on]
        rows = [sasrec_row_of(log, foldin, python, args.sasrec_seconds) for log, foldin in beside]
        header = ["Data", "SASRec", "Best epoch", "Time to it", "Ended by", "Foldin's lead", "Retrain faster by"]
        write(SASREC_METHOD.format(seconds=args.sasrec_seconds), header, rows, "nextgame-sasrec")


if __name__ == "__main__":
    main()
