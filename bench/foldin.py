"""Compare the fold-in with `implicit`'s."""

import argparse
import json
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

import common
from common import THESIS

LIST, BATCH = 20, 1000
RANK, RANK_NOASM = common.CACHE / "rank", common.CACHE / "rank-noasm"


@dataclass(frozen=True)
class Shape:
    """A model, and the players to rank with it."""

    name: str
    platform: common.Platform = THESIS
    factors: int = 60
    players: int = 10_000
    collector: bool = False  # rank only a player who has 5,000 games
    program: Path = RANK
    debug: str = ""


SHAPES = [
    Shape("Standard", players=20_000),
    Shape("Standard, AVX2 only", debug="cpu.avx512f=off"),
    Shape("Standard, `noasm`", program=RANK_NOASM),
    Shape("16 factors", factors=16),
    Shape("128 factors", factors=128, players=4000),
    Shape("256 factors", factors=256, players=1000),
    Shape("5,000 games", replace(THESIS, games=5000), players=4000),
    Shape("5,000 games, 16 factors", replace(THESIS, games=5000), factors=16, players=4000),
    Shape("50,000 games", replace(THESIS, games=50_000), players=2000),
    Shape("50,000 games, a player with 5,000", replace(THESIS, games=50_000), players=20, collector=True),
]


def collectors(games: list[str], count: int, folder: Path) -> tuple[Path, sparse.csr_matrix]:
    """Return a history file of players who have 5,000 games each, and its seconds."""
    random, path = np.random.default_rng(0), folder / "collectors.csv"
    seconds = np.zeros((count, len(games)), dtype=np.float32)
    for row in seconds:
        row[random.choice(len(games), 5000, replace=False)] = random.integers(60, 6000, 5000)
    rows = (f"{p:04},{games[g]},{seconds[p, g]:.0f}\n" for p, g in np.argwhere(seconds))
    path.write_text("player_id,game_id,seconds\n" + "".join(rows))
    return path, sparse.csr_matrix(seconds)


def peer(factors: NDArray[np.float32], confidences: sparse.csr_matrix) -> tuple[float, list[list[int]]]:
    """Return the seconds that `implicit` takes for one player, in the better of two passes, and its lists."""
    model = AlternatingLeastSquares(factors.shape[1], regularization=0, num_threads=1)
    model.item_factors, model.user_factors = factors, factors[:1]
    model._YtY = np.eye(factors.shape[1], dtype=np.float32)  # the factors are whitened
    batches = [confidences[i : i + BATCH] for i in range(0, confidences.shape[0], BATCH)]
    times = []
    for _ in range(2):
        start = time.perf_counter()
        lists = [model.recommend(np.arange(b.shape[0]), b, N=LIST, recalculate_user=True)[0] for b in batches]
        times.append((time.perf_counter() - start) / confidences.shape[0])
    return min(times), np.concatenate(lists).tolist()


def compare(shape: Shape, plays: common.Plays, folder: Path) -> list[str]:
    """Return one row of the table."""
    history, seconds = shape.platform.history(), plays.seconds[: shape.players]
    stem = folder / f"{shape.platform.games}-{shape.factors}"
    for kind, extra in (("als", [f"--vectors={stem}.json"]), ("blend", [])):
        if not (model := stem.with_suffix(f".{kind}")).exists():
            settings = [f"--model={kind}", f"--factors={shape.factors}", "--iterations=3", *extra]
            common.run([common.program(), "train", f"--history={history}", *settings, f"--out={model}"])
    if shape.collector:
        history, seconds = collectors(plays.games, shape.players, folder)

    def rank(kind: str) -> dict[str, Any]:
        flags = [f"--model={stem}.{kind}", f"--history={history}", f"--players={shape.players}"]
        return dict(json.loads(common.run([shape.program, *flags], {"GODEBUG": shape.debug}).output))

    als, blend = rank("als"), rank("blend")
    vectors, rule = json.loads(stem.with_suffix(".json").read_text()), als["confidence"]
    factors = np.array([vectors[game] for game in plays.games], dtype=np.float32)
    theirs, lists = peer(factors, common.confidences(seconds, rule["alpha"], rule["unit"], rule["cap"]))
    same = np.mean([len(set(a) & set(b)) / len(a) for a, b in zip(als["lists"], lists, strict=True)])
    ours = (f"{r['seconds'] * 1e6:,.1f} µs ({theirs / r['seconds']:.1f}x)" for r in (als, blend))
    return [shape.name, f"{theirs * 1e6:,.1f} µs", *ours, f"{same:.2%}"]


def fold_in(quick: bool) -> None:
    """Write the section on the fold-in."""
    shapes = [s for s in SHAPES if not quick or (s.factors <= 60 and s.platform.games <= 5000 and not s.debug)]
    common.CACHE.mkdir(parents=True, exist_ok=True)
    for path, tags in ((RANK, ""), (RANK_NOASM, "noasm")):
        subprocess.run(["go", "build", "-tags", tags, "-o", path, "./bench/rank"], cwd=common.ROOT, check=True)
    plays = {platform: common.load(platform.history()) for platform in {shape.platform for shape in shapes}}
    with tempfile.TemporaryDirectory() as folder:
        rows = [compare(shape, plays[shape.platform], Path(folder)) for shape in shapes]
    n = np.diff(plays[THESIS].seconds[: SHAPES[0].players].indptr).astype(np.float64)
    k, games = SHAPES[0].factors, THESIS.games
    work = np.minimum(n**3 / 6 + n * games, n * k**2 / 2 + k**3 / 6 + k * games).mean()
    least = work / common.blas_rate(1)
    common.write_section(f"""## Fold-in

The time for one player's exact fold-in and top {LIST}, on one core, with 60 factors unless a row says otherwise.
Foldin's call is the consumer's: it also looks up game ids and works out confidences. `implicit` is given those, and
the same factors, and runs `recommend` with `recalculate_user` in batches of {BATCH:,}. Each side has its best pass.

{common.table(["Shape", "`implicit`", "Foldin, ALS", "Foldin, blend", "Games that the ALS lists share"], rows)}

The mean standard ALS fold-in is {work:,.0f} multiply-adds, which would take {least * 1e6:.2f} µs at
the rate of a large dense product on one core. The rest is looking up ids, gathering the system, the chain of pivots
in its Cholesky factor, and choosing the top.
""")


def main() -> None:
    """Write the section."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the largest shapes")
    with threadpool_limits(1, "blas"):
        fold_in(parser.parse_args().quick)


if __name__ == "__main__":
    main()
