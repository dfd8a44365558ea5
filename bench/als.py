"""Compare `foldin train --model als` with `implicit`, on the standard platform and on other shapes."""

import argparse
import json
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from implicit.als import AlternatingLeastSquares
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

import common

REGULARIZATION, ALPHA, UNIT = 30, 3, 600
FORMS = ["default", "AVX2 only", "noasm"]

Factors = NDArray[np.float64]


@dataclass(frozen=True)
class Job:
    """What to fit."""

    name: str
    platform: common.Platform = common.THESIS
    factors: int = 60
    iterations: int = 4
    collector: bool = False  # add one player who has played every game
    runs: int = 1

    def history(self) -> Path:
        """Return the history file."""
        plain = self.platform.history()
        if not self.collector:
            return plain
        path = plain.with_suffix(".collector.csv")
        shutil.copyfile(plain, path)
        with path.open("a") as file:
            file.writelines(f"collector,{game},1,30,\n" for game in common.load(plain).games)
        return path


STANDARD = Job("standard", iterations=60)
SHAPES = [
    Job("Standard"),
    Job("100 players", common.Platform(100, 333, 3400), iterations=15, runs=9),
    Job("1 M players, 36 M pairs", common.Platform(1_000_000, 333, 36_000_000)),
    Job("5,000 games", replace(common.THESIS, games=5000)),
    Job("50,000 games", replace(common.THESIS, games=50_000)),
    Job("One player of 10,000 with 5,000 games", common.Platform(10_000, 5000, 340_000), collector=True),
    Job("16 factors", factors=16),
    Job("128 factors", factors=128),
    Job("256 factors", factors=256),
]


@dataclass(frozen=True)
class Fit:
    """A fit's game factors, in the order of the games' ids, and what it cost."""

    games: Factors
    seconds: float
    iteration: float
    command: common.Run | None = None


def fastest(fits: Iterable[Fit]) -> Fit:
    """Return the fit that took the least time."""
    return min(fits, key=lambda fit: fit.seconds)


def fit_foldin(job: Job, form: str) -> Fit:
    """Run `foldin train`. Its iteration is the whole fit, with its preparation, divided evenly."""
    program = common.program_without_assembly() if form == "noasm" else common.program()
    flags = [f"--factors={job.factors}", f"--iterations={job.iterations}", f"--regularization={REGULARIZATION}"]
    flags += ["--model=als", "--confidence=log", f"--alpha={ALPHA}", f"--unit={UNIT}", "--quantile=1", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        vectors = Path(folder, "vectors.json")
        command = common.run(
            [program, "train", "--history", job.history(), "--out", Path(folder, "m"), "--vectors", vectors, *flags],
            {"GODEBUG": "cpu.avx512f=off"} if form == "AVX2 only" else {},
        )
        white = np.array([vector for _, vector in sorted(json.loads(vectors.read_text()).items())])
    # Whitened factors give the plain ones up to a rotation, which changes no loss.
    rest, axes = np.linalg.eigh(np.eye(job.factors) - white.T @ white)
    seconds = json.loads(command.output)["fit_seconds"]
    return Fit(white @ axes * np.sqrt(REGULARIZATION / rest), seconds, seconds / job.iterations, command)


def confidences(job: Job) -> sparse.csr_matrix:
    """Return the matrix that `foldin train` makes of the history."""
    return common.confidences(common.load(job.history()).seconds, ALPHA, UNIT, cap=np.inf)


def fit_implicit(job: Job, weights: sparse.csr_matrix) -> Fit:
    """Fit with `implicit`'s conjugate gradient. Its iteration is the median one."""
    model = AlternatingLeastSquares(job.factors, REGULARIZATION, iterations=job.iterations, random_state=1)
    iterations: list[float] = []
    start = time.perf_counter()
    model.fit(weights, show_progress=False, callback=lambda _i, seconds, _loss: iterations.append(seconds))
    seconds = time.perf_counter() - start
    return Fit(model.item_factors.astype(np.float64), seconds, statistics.median(iterations))


def loss(weights: sparse.csr_matrix, games: Factors, every: int = 1) -> float:
    """Return the loss per pair of these game factors, with the players solved exactly.

    With every above 1 it is estimated from one in that many players.
    """
    identity = np.eye(games.shape[1])
    white = games @ np.linalg.inv(np.linalg.cholesky(games.T @ games + REGULARIZATION * identity)).T
    sample = weights[::every]
    lengths = np.diff(sample.indptr)
    total = sample.data.sum(dtype=np.float64)  # the loss of players at zero, which each solve lowers by b.x
    for length in np.unique(lengths):
        pairs = sample.indptr[:-1][lengths == length, None] + np.arange(length)
        played, c = white[sample.indices[pairs]].mT, sample.data[pairs][:, None, :]
        b = played @ c.mT
        total -= (b * np.linalg.solve(identity + (played * (c - 1)) @ played.mT, b)).sum()
    return float(total / sample.nnz + REGULARIZATION * (games**2).sum() / weights.nnz)


def against(seconds: float, peer: float) -> str:
    """Show a time, and how many times as fast as the peer's it is."""
    return f"{seconds:.3g} s ({peer / seconds:.1f}x)"


def standard(runs: dict[str, list[Fit]]) -> None:
    """Write the section on the standard platform."""
    weights = confidences(STANDARD)
    peer = fit_implicit(STANDARD, weights)
    rows = [["`implicit`", f"{peer.iteration:.3g} s", f"{peer.seconds:.3g} s", f"{loss(weights, peer.games):.5f}"]]
    for form, fits in runs.items():
        iteration = statistics.median(fit.iteration for fit in fits)
        whole = statistics.median(fit.command.seconds for fit in fits if fit.command)
        times = [against(iteration, peer.iteration), against(whole, peer.seconds)]
        rows.append([f"Foldin, {form}", *times, f"{loss(weights, fits[0].games):.5f}"])
    # Each side makes two passes of a dot and a sum, and one of a dot. Each player is in a Gram matrix.
    work = 10 * weights.nnz * STANDARD.factors + weights.shape[0] * STANDARD.factors**2 / 2
    share = work / statistics.median(fit.iteration for fit in runs["default"]) / common.blas_rate(os.cpu_count() or 1)
    common.write_section(f"""## ALS training

{STANDARD.factors} factors, λ = {REGULARIZATION}, confidence 1 + {ALPHA}·ln(1 + seconds/{UNIT}), on the standard
platform. Foldin's whole job is the command `foldin train`, reading the CSV and writing the model included, as the
median of three runs. `implicit`'s is its `fit` alone. The loss is the ALS objective per pair after the last iteration,
computed by the same code from each side's game factors, with the players solved exactly. Lower is better.

{common.table(["", "One iteration", f"Whole job, {STANDARD.iterations} iterations", "Loss"], rows)}

By default Foldin uses AVX-512 where the CPU has it. "AVX2 only" runs with `GODEBUG=cpu.avx512f=off`.

Foldin's iteration is {work / 1e9:.1f} G multiply-adds, done at {share:.0%} of the rate of a large dense product in
NumPy's BLAS on the same cores. Most of them are on rows gathered from the second-level cache.""")


def shapes(runs: dict[Job, list[Fit]]) -> None:
    """Write the section on other shapes."""
    rows = []
    for job, fits in runs.items():
        weights = confidences(job)
        peer = fastest(fit_implicit(job, weights) for _ in range(job.runs))
        every = max(1, weights.shape[0] * job.factors**2 // (20_000 * 60**2))
        change = loss(weights, fits[0].games, every) / loss(weights, peer.games, every) - 1
        times = [against(fit.seconds, peer.seconds) for fit in fits]
        rows.append([job.name, job.iterations, f"{peer.seconds:.3g} s", *times, f"{change:+.1%}"])
    header = ["Shape", "Iterations", "`implicit`", "Foldin", *FORMS[1:], "Foldin's loss"]
    peak, largest = max((fits[0].command.peak_mib, job.name) for job, fits in runs.items() if fits[0].command)
    text = f"""### Other shapes

Each row changes what it names in the job above. The times are single runs of the fit alone (at 100 players, the best of
nine), with its preparation, which weighs more over so few iterations. `noasm` is the plain Go that other CPUs run. The
loss is relative to `implicit`'s, and is estimated from an even sample of players on the larger shapes.

{common.table(header, rows)}

The command's highest peak of memory, reading included, is {peak:,} MiB ({largest})."""
    common.write_section(text, "als-shapes")


def main() -> None:
    """Run Foldin first, while this process is too small to count in its peak memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["standard", "shapes"])
    only = parser.parse_args().only
    with threadpool_limits(1, "blas"):
        wide = {
            job: [fastest(fit_foldin(job, form) for _ in range(job.runs)) for form in FORMS]
            for job in SHAPES
            if only != "standard"
        }
        if only != "shapes":
            standard({form: [fit_foldin(STANDARD, form) for _ in range(3)] for form in FORMS[:2]})
        if wide:
            shapes(wide)


if __name__ == "__main__":
    main()
