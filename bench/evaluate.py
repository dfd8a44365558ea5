"""The thesis's two tables for Foldin and `implicit`, and the speed of their evaluators.

The real data sets are used if FOLDIN_TESTDATA names a folder with steam/train.csv and retail/train.csv.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from common import program, program_without_assembly, run, table
from masked import (
    ALS,
    BPR,
    SHAPES,
    STANDARD,
    Model,
    Settings,
    Shape,
    Split,
    evaluate,
    fit,
    flags,
    mask,
    peer,
    saved_model,
    score,
    timed,
    write_parts,
)

# The thesis's columns, as Foldin names them, and as `implicit` does with its list length.
COLUMNS = {
    "implicit_auc@10": ("auc", 10),
    "implicit_precision@10": ("precision", 10),
    "map@5": ("map", 5),
    "map@10": ("map", 10),
    "ndcg@10": ("ndcg", 10),
}
HEADINGS = ["AUC", "Precision", "MAP@5", "MAP@10", "NDCG@10"]


class Popular:
    """Gives `implicit`'s evaluator the lists of Foldin's popular model."""

    def __init__(self, train: sparse.csr_matrix) -> None:
        self.order = np.argsort(-train.getnnz(axis=0), kind="stable").astype(np.int32)

    def recommend(self, _: object, shown: sparse.csr_matrix, N: int) -> tuple[NDArray[np.int32], None]:  # noqa: N803
        """Return the N most played games that each row lacks."""
        played = shown[:, self.order].toarray() > 0
        return self.order[np.argsort(played, axis=1, kind="stable")[:, :N]], None


def fitted(split: Split, settings: Settings) -> Model:
    """Return `implicit`'s model, fitting it unless an earlier run has."""
    path = saved_model(split, settings)
    if not path.exists():
        fit(split, settings)[0].save(path)
    return peer(settings).load(path)


def peer_figures(model: object, split: Split) -> list[dict[str, float]]:
    """Return `implicit`'s figures for everyone and for the least active quarter, under Foldin's names."""
    groups = []
    for test in (split.test, split.least_active()):
        by_length = {k: score(model, split.train, test, k) for k in (5, 10)}
        groups.append({column: by_length[k][name] for column, (name, k) in COLUMNS.items()})
    return groups


def our_figures(result: dict[str, Any], model: str) -> list[dict[str, float]]:
    """Return Foldin's figures for the same two groups."""
    return [result["models"][model], result["least_active_quarter"]["models"][model]]


def check_definitions(result: dict[str, Any], split: Split) -> float:
    """Return the largest gap between the two evaluators on the same lists, and fail unless it is rounding."""
    groups = zip(our_figures(result, "popular"), peer_figures(Popular(split.train), split), strict=True)
    gap = max(abs(ours[column] - theirs[column]) for ours, theirs in groups for column in COLUMNS)
    if not gap < 1e-5:
        sys.exit(f"on the same lists for {split.stem.name}, the evaluators are {gap:.2g} apart")
    return gap


def quality_of(title: str, split: Split) -> str:
    """Return one data set's table."""
    rows = {}
    for name, settings in (("ALS", ALS), ("BPR", BPR)):
        result = evaluate(split, name.lower(), settings)
        rows[f"{name}, Foldin"] = our_figures(result, name.lower())
        rows[f"{name}, `implicit`"] = peer_figures(fitted(split, settings), split)
    result = evaluate(split, "blend,popular,random", {})
    rows |= {name: our_figures(result, name) for name in result["models"]}
    low, high = result["intervals"]["blend"]["ndcg@10"]
    cells = [
        [name, *(f"{everyone[column]:.3f} / {quarter[column]:.3f}" for column in COLUMNS)]
        for name, (everyone, quarter) in rows.items()
    ]
    return f"""### {title}

{split.size()}.
The 95% interval of an overall NDCG is about ±{(high - low) / 2:.3f}. On the popular model's lists, the two evaluators
differ by at most {check_definitions(result, split):.0e} in any figure.

{table(["Model", *HEADINGS], cells)}"""


def quality() -> str:
    """Return the thesis's tables."""
    histories = {}
    if folder := os.environ.get("FOLDIN_TESTDATA"):
        histories = {name.title(): Path(folder, name, "train.csv") for name in ("steam", "retail")}
    histories["Simulated"] = STANDARD.history()
    tables = "\n\n".join(quality_of(title, mask(history)) for title, history in histories.items())
    return f"""## The thesis's tables

A fifth of each player's games is hidden. Each cell gives **all tested players / the quarter with the least play time**,
which are the thesis's tables 4 and 5. AUC and precision are `implicit`'s own, at 10. Each side scores its own models.

ALS and BPR have the thesis's settings on both sides, with 60 factors. ALS: 60 iterations, λ = 250 and confidence
1 + minutes, capped at the 0.85 quantile. BPR: 400 epochs, learning rate 0.02 and λ = 0.01. The blend has its defaults.
Each model is one seed, and on the small real sets another seed can move its NDCG about as far as the interval given.

{tables}"""


def speed_of(name: str, split: Split, settings: Settings) -> list[str]:
    """Time both evaluators on fitted models. The peer's single call counts its best of three."""
    model = fitted(split, settings)
    ours = evaluate(split, name.lower(), settings)["fits"][name.lower()]["ranking_seconds"]
    once = min(timed(lambda: score(model, split.train, split.test)) for _ in range(3))
    both = timed(lambda: peer_figures(model, split))
    return [name, f"{ours:.3f} s", f"{both:.2f} s", f"{both / ours:.1f}x", f"{once:.2f} s", f"{once / ours:.1f}x"]


def speed() -> str:
    """Return the evaluators' times on the standard platform."""
    split = mask(STANDARD.history())
    header = ["Model", "Foldin", "`implicit`, both tables", "Ratio", "`implicit`, one call", "Ratio"]
    return f"""## Evaluation

The time from a fitted model to its figures, with {split.size()}.
Foldin folds every player in, and gives all its metrics, intervals and ROC curves for both groups. `implicit`'s
evaluator reads trained player vectors and has no full AUC. One call of it covers one list length and one group, so the
thesis's tables take four.

{table(header, [speed_of("ALS", split, ALS), speed_of("BPR", split, BPR)])}"""


def cell(ours: float, theirs: float) -> str:
    """Show two times and their ratio."""
    return f"{ours:.3g} s / {theirs:.3g} s, {theirs / ours:.1f}x"


def wide_row(shape: Shape) -> list[str]:
    """Time one evaluation, and a search over two settings."""
    split, foldin = mask(shape.platform.history()), program() if shape.assembly else program_without_assembly()
    settings = {**ALS, "factors": shape.factors, "iterations": 5}
    one = run([foldin, "evaluate", "--json", "--models=als", *split.flags(), *flags(settings)])
    search = run([foldin, "tune", *split.flags(), *flags({**settings, "regularization": "250,25"})])

    def trial(regularization: float) -> tuple[float, float]:
        model, seconds = fit(split, {**settings, "regularization": regularization})
        return seconds, timed(lambda: score(model, split.train, split.test))

    first, second = trial(250), trial(25)
    ours = json.loads(one.output)["fits"]["als"]
    start = run([sys.executable, "-c", "import implicit.cpu.als, implicit.evaluation"]).seconds
    calls = [(ours["fit_seconds"], first[0]), (ours["ranking_seconds"], first[1])]
    commands = [(one.seconds, sum(first)), (search.seconds, sum(first + second))]
    return [
        shape.name,
        *(cell(mine, theirs) for mine, theirs in calls),
        *(f"{cell(mine, start + theirs)} ({theirs / mine:.1f}x)" for mine, theirs in commands),
    ]


def wide() -> str:
    """Return short runs on the other shapes."""
    header = ["Shape", "Fit", "Ranking", "`foldin evaluate`", "`foldin tune`, two settings"]
    return f"""Short runs of ALS, 5 iterations, on the shapes of the BPR table. A cell is Foldin / `implicit`.
The first two columns are inside each process. Foldin's commands count from start to exit with reading the CSV. Against
them stand `implicit`'s fits and one call of its evaluator for each, with no reading. The first ratio also counts
Python's start with the import of `implicit`, and the one in brackets counts only Foldin's start.

{table(header, map(wide_row, SHAPES))}"""


if __name__ == "__main__":
    write_parts({"evaluate": speed, "evaluate-wide": wide, "thesis": quality})
