"""Score newcomers' lists end to end, through import, retrain, Kafka and a Redis GET, beside tuned peers.

FOLDIN_TESTDATA names a folder whose subfolders each hold train.csv and newcomers.csv.
"""

import itertools
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import redis
from confluent_kafka import Producer
from implicit.cpu.als import AlternatingLeastSquares
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

import beds
import common

LENGTHS: dict[str, Callable[[int], int]] = {"1 game": lambda _: 1, "3 games": lambda _: 3, "80%": lambda n: n * 4 // 5}
DISCOUNTS = 1 / np.log2(np.arange(2, 12))

Scores = NDArray[np.float32]


@dataclass(frozen=True)
class Case:
    """A newcomer, of whose games some are shown."""

    player: str
    length: str
    shown: dict[str, float]  # seconds by game
    hidden: set[str]


def cases_of(path: Path) -> list[Case]:
    """Return each newcomer at each length."""
    rows = pd.read_csv(path, dtype={"player_id": str, "game_id": str}, keep_default_na=False)
    cases = []
    for player, own in rows.groupby("player_id"):
        games, seconds = list(own["game_id"]), list(own["minutes"] * 60)
        for length, count in LENGTHS.items():
            n = count(len(games))
            cases.append(
                Case(f"{player} after {length}", length, dict(zip(games[:n], seconds, strict=False)), set(games[n:]))
            )
    return cases


def ndcg(cases: list[Case], lists: list[list[str]]) -> list[float]:
    """Return NDCG@10 at each length, and their mean."""
    gains: dict[str, list[float]] = {length: [] for length in LENGTHS}
    for case, games in zip(cases, lists, strict=True):
        gain = sum(discount for discount, game in zip(DISCOUNTS, games, strict=False) if game in case.hidden)
        gains[case.length].append(gain / DISCOUNTS[: len(case.hidden)].sum())
    means = [float(np.mean(values)) for values in gains.values()]
    return [*means, float(np.mean(means))]


def served(train: Path, cases: list[Case], *flags: str) -> list[list[str]]:
    """Return the lists that Foldin serves."""
    with beds.redis_server() as port, beds.topic(1) as topic:
        bed = beds.Bed(port)
        env = {"FOLDIN_REDIS": bed.url, "FOLDIN_NAMESPACE": bed.namespace}
        common.run([common.program(), "import", "history", train], env)
        common.run([common.program("retrain"), *flags], env)
        producer = Producer({"bootstrap.servers": beds.BROKERS, "queue.buffering.max.messages": 0})
        events = [{"player_id": c.player, "game_id": g, "seconds": s} for c in cases for g, s in c.shown.items()]
        for event in events:
            producer.produce(topic, json.dumps(event), str(event["player_id"]))
        producer.flush()
        with bed.foldin(topic) as (_, counted):
            beds.until(lambda: counted() >= len(events))
        client = redis.Redis(port=port)
        return [json.loads(client.get(f"{bed.namespace}:recs:{{{c.player}}}") or "")["games"] for c in cases]


class Peers:
    """The peers' scores for every case, under each of their settings."""

    def __init__(self, train: Path, cases: list[Case]) -> None:
        """Put the cases' shown games in a matrix like the training data's."""
        self.plays = common.load(train)
        number = {game: g for g, game in enumerate(self.plays.games)}
        shown = sparse.lil_matrix((len(cases), len(number)), dtype=np.float32)
        for i, case in enumerate(cases):
            for game in case.shown.keys() & number.keys():
                shown[i, number[game]] = case.shown[game]
        self.shown = shown.tocsr()

    def lists(self, scores: Scores) -> list[list[str]]:
        """Return the ten best unplayed games of each case."""
        scores[self.shown.nonzero()] = -np.inf
        best = np.argpartition(-scores, 10)[:, :10]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)
        return [[self.plays.games[g] for g in row] for row in best]

    def popular(self) -> Iterator[Scores]:
        """Score games by their number of players."""
        yield np.tile(self.plays.seconds.getnnz(0).astype(np.float32), (self.shown.shape[0], 1))

    def als(self) -> Iterator[Scores]:
        """Fold in with `implicit`."""
        unit, cap = np.quantile(self.plays.seconds.data, [0.5, 0.99])
        for factors, regularization, alpha in itertools.product((16, 64), (3, 30, 100), (1, 5)):
            model = AlternatingLeastSquares(factors, regularization, random_state=0)
            model.fit(common.confidences(self.plays.seconds, alpha, unit, cap), show_progress=False)
            shown = common.confidences(self.shown, alpha, unit, cap)
            yield model.recalculate_user(np.arange(shown.shape[0]), shown) @ model.item_factors.T

    def ease(self) -> Iterator[Scores]:
        """Score by EASE (Steck, 2019)."""
        played = self.plays.seconds.sign()
        gram = (played.T @ played).toarray()
        for penalty in (100, 300, 1000, 3000):
            inverse = np.linalg.inv(gram + penalty * np.eye(len(gram), dtype=np.float32))
            yield self.shown.sign() @ (-inverse / np.diag(inverse))  # the diagonal scores only played games


def rows_of(folder: Path) -> list[list[str]]:
    """Return one data set's rows of the table."""
    train, cases = folder / "train.csv", cases_of(folder / "newcomers.csv")
    peers = Peers(train, cases)
    figures = {
        name: max((ndcg(cases, peers.lists(scores)) for scores in grid), key=lambda f: f[-1])
        for name, grid in (("Popular", peers.popular()), ("`implicit` ALS", peers.als()), ("EASE", peers.ease()))
    }
    for flags in (["--model", "als"], []):
        figures[f"`{' '.join(['retrain', *flags])}`"] = ndcg(cases, served(train, cases, *flags))
    return [[folder.name.title(), name, *(f"{f:.3f}" for f in row)] for name, row in figures.items()]


def main() -> None:
    """Write the section, if there is data."""
    if not (data := os.environ.get("FOLDIN_TESTDATA")):
        print("skipped: FOLDIN_TESTDATA is not set")
        return
    with threadpool_limits(1, "blas"):
        rows = [row for path in sorted(Path(data).glob("*/newcomers.csv")) for row in rows_of(path.parent)]
    common.write_section(f"""## Newcomers

NDCG@10 for players who are not in the training data, after their first game, their first three and their first 80%.
Foldin's lists go through `foldin import history`, `retrain`, Kafka, the consumer and a Redis GET. Each peer has its
best setting on these very players, of 12 for `implicit` and 4 for EASE, which flatters it.
[Ranking](ranking.md#quality) describes the data.

{common.table(["Data", "Lists", *LENGTHS, "Mean"], rows)}
""")


if __name__ == "__main__":
    main()
