"""Time `foldin train --model bpr`, reading the CSV included, against the fit alone of `implicit`'s BPR."""

import os
import tempfile
from pathlib import Path

from common import blas_rate, program, program_without_assembly, run, table
from masked import (
    BPR,
    SHAPES,
    STANDARD,
    Model,
    Settings,
    Split,
    evaluate,
    fit,
    flags,
    mask,
    saved_model,
    score,
    write_parts,
)

HEADER = ["Shape", "Epochs", "Foldin", "`implicit`", "Its threads", "Ratio"]


def few_epochs(split: Split) -> int:
    """Return the epochs of a short run: about 12 M samples."""
    return min(max(12_000_000 // int(split.train.nnz), 3), 400)


def compare(name: str, foldin: Path, split: Split, settings: Settings) -> tuple[list[object], Model, float]:
    """Return a row, the peer's model and Foldin's seconds. A short run picks the peer's number of threads."""
    with tempfile.TemporaryDirectory() as scratch:
        ours = run([foldin, "train", "--history", split.file("train.csv"), *flags(settings), f"--out={scratch}/model"])
    trial, cores = {**settings, "iterations": few_epochs(split)}, os.cpu_count() or 1
    trials = {threads: fit(split, trial, threads) for threads in {1, max(cores // 2, 1), cores}}
    threads = min(trials, key=lambda n: trials[n][1])
    model, seconds = trials[threads] if trial == settings else fit(split, settings, threads)
    times = [f"{ours.seconds:.2f} s", f"{seconds:.2f} s", threads, f"{seconds / ours.seconds:.1f}x"]
    return [name, settings["iterations"], *times], model, ours.seconds


def standard() -> str:
    """Run the thesis's settings on the standard platform, and compare quality too."""
    split = mask(STANDARD.history())
    row, model, seconds = compare("standard", program(), split, BPR)
    model.save(saved_model(split, BPR))
    ours = evaluate(split, "bpr", BPR)["models"]["bpr"]["ndcg@10"]
    theirs = score(model, split.train, split.test)["ndcg"]
    # For each factor, a sample has a product with x, a sum for x, and a decay and a sum for each of two games.
    work = 6 * split.train.nnz * int(BPR["iterations"]) * int(BPR["factors"])
    share = work / seconds / blas_rate(os.cpu_count() or 1)
    return f"""## Training BPR

`foldin train --model bpr`, from start to exit with reading the CSV, against `implicit`'s fit alone at its best number
of threads. Both have 60 factors, learning rate 0.02 and λ = 0.01.

{table([*HEADER, "NDCG@10, Foldin", "NDCG@10, `implicit`"], [[*row, f"{ours:.3f}", f"{theirs:.3f}"]])}

The platform has {split.size()}.
The job is {work / 1e9:.0f} G multiply-adds, done at {share:.0%} of the rate of a large dense product in NumPy's BLAS.
Each sample draws, loads and stores two rows, which a dense product is spared."""


def wide() -> str:
    """Run a few epochs on each of the other shapes."""
    rows = []
    for shape in SHAPES:
        split = mask(shape.platform.history())
        settings = {**BPR, "factors": shape.factors, "iterations": few_epochs(split)}
        foldin = program() if shape.assembly else program_without_assembly()
        rows.append(compare(shape.name, foldin, split, settings)[0])
    return f"""Short runs on other shapes, where reading the file is more of Foldin's time. Unless a row says
otherwise, there are 20,000 players, 333 games and 60 factors. The average player has 32 games to train on, or 6 when
there are 1 M players.

{table(HEADER, rows)}"""


if __name__ == "__main__":
    write_parts({"bpr": standard, "bpr-wide": wide})
