"""Compare Foldin's play-time models with Surprise's, on the same split and the same values.

    python bench/playtime.py            every part
    python bench/playtime.py speed      or error, or memory

pandas holds out a random tenth of the pairs and scales both sides. The Steam data is
used if FOLDIN_TESTDATA names a folder with steam/steam-200k.csv.
"""

import argparse
import gc
import json
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import surprise

import common

MODELS = ["gaussian", "biases", "knn-pearson", "knn-cosine", "svd", "boosted-svd", "neighbor-svd"]
PAIR = ["player_id", "game_id"]
SIDES = ["train", "test"]


def user_knn(similarity: str) -> surprise.AlgoBase:
    """Return the paper's kNN, with Foldin's default of 50 neighbours."""
    return surprise.KNNWithMeans(k=50, sim_options={"name": similarity}, verbose=False)


# Every algorithm of Surprise. Those with the name of a model of Foldin's have its settings.
PEERS: dict[str, Callable[[], surprise.AlgoBase]] = {
    "NormalPredictor": surprise.NormalPredictor,
    "biases": lambda: surprise.BaselineOnly(verbose=False),
    "knn-pearson": lambda: user_knn("pearson"),
    "knn-cosine": lambda: user_knn("cosine"),
    "svd": lambda: surprise.SVD(n_factors=100, n_epochs=20, lr_all=0.005, reg_all=0.02, random_state=1),
    "SVDpp": lambda: surprise.SVDpp(cache_ratings=True, random_state=1),
    "NMF": lambda: surprise.NMF(random_state=1),
    "SlopeOne": surprise.SlopeOne,
    "CoClustering": lambda: surprise.CoClustering(random_state=1),
    "KNNBasic": lambda: surprise.KNNBasic(verbose=False),
    "KNNWithZScore": lambda: surprise.KNNWithZScore(verbose=False),
    "KNNBaseline": lambda: surprise.KNNBaseline(verbose=False),
    "KNNBaseline by game": lambda: surprise.KNNBaseline(
        sim_options={"name": "pearson_baseline", "user_based": False}, verbose=False
    ),
}
ALL_PAIRS = {"knn-pearson", "knn-cosine", "KNNBasic", "KNNWithZScore", "KNNBaseline"}  # need players squared


@dataclass(frozen=True)
class Shape:
    """A history: a simulated one, or else the Steam data."""

    name: str
    platform: common.Platform | None = None

    def suits(self, peer: str) -> bool:
        """Say whether Surprise's algorithm fits in memory here."""
        return peer not in ALL_PAIRS or self.platform is None or self.platform.players < 20_000

    def file(self, scale: str, side: str) -> Path:
        """Return one side of the split, in hours or on a scale. All are made once, under .cache."""
        folder = common.CACHE / "-".join(["playtime", *map(str, vars(self.platform).values() if self.platform else [])])
        if not (folder / f"{scale}-test.csv").exists():
            apart(split, self, scale, folder)
        return folder / f"{scale}-{side}.csv"


STEAM_FILE = Path(os.environ.get("FOLDIN_TESTDATA", ""), "steam", "steam-200k.csv")
STEAM = [Shape("Steam")] if STEAM_FILE.exists() else []
SMALL = Shape("Small", common.Platform(players=2_000, games=200, pairs=20_000))
LARGE = Shape("Large", common.Platform(players=516_000, games=3_600, pairs=5_500_000))


def apart[**P, R](function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call function in a process of its own, so that its memory is not counted as Foldin's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args, **kwargs).result()


def read_totals(shape: Shape) -> pd.DataFrame:
    """Return the hours of each pair."""
    if shape.platform is None:
        rows = pd.read_csv(STEAM_FILE, header=None, names=[*PAIR, "action", "hours", "zero"])
        rows = rows[rows["action"] == "play"]
    else:
        rows = pd.read_csv(shape.platform.history())
        rows["hours"] = rows["minutes"] / 60
    totals = rows.groupby(PAIR, as_index=False)[["hours"]].sum()
    return totals[(totals["hours"] > 0) & (totals["hours"] <= 80_000)]


def measure(rows: pd.DataFrame, fitted: pd.DataFrame, scale: str) -> pd.Series:
    """Put the hours of rows on the scale of fitted, by the rules in docs/playtime.md."""
    if scale == "bins":
        edges = np.quantile(fitted["hours"], [0.2, 0.4, 0.6, 0.8], method="lower")
        return pd.Series(np.searchsorted(edges, rows["hours"]) + 1.0, index=rows.index)
    players = fitted.groupby("player_id")["hours"]
    means = players.mean()
    spreads = players.std(ddof=0).where(players.max() > players.min(), means)
    mean = rows["player_id"].map(means).fillna(fitted["hours"].mean())
    spread = rows["player_id"].map(spreads).fillna(fitted["hours"].std(ddof=0))
    return ((rows["hours"] - mean) / spread).clip(-3, 3) + 3


def split(shape: Shape, scale: str, folder: Path) -> None:
    """Write both sides. The scale "whole" is z-scores taken before the split, of players with a spread."""
    rows = read_totals(shape)
    rows["test"] = np.random.default_rng(1).random(len(rows)) < 0.1
    if scale == "whole":
        rows = rows[rows.groupby("player_id")["hours"].transform("nunique") > 1]
    if scale != "hours":
        rows = rows.assign(hours=measure(rows, rows if scale == "whole" else rows[~rows["test"]], scale))
    folder.mkdir(parents=True, exist_ok=True)
    for side in SIDES:
        rows.loc[rows["test"] == (side == "test"), [*PAIR, "hours"]].to_csv(folder / "partial", index=False)
        (folder / "partial").rename(folder / f"{scale}-{side}.csv")


@dataclass(frozen=True)
class Result:
    """One run of one model."""

    rmse: float
    seconds: float  # of fitting and predicting
    with_reading: float
    peak_mib: int = 0


def run_surprise(peer: str, files: list[Path], scale: str, from_hours: bool = False) -> Result:
    """Fit and test an algorithm of Surprise. From hours it learns their logarithm, and its answers are scaled."""
    gc.disable()  # spares Surprise the collector's walks over its millions of tuples
    np.random.seed(1)  # noqa: NPY002 (NormalPredictor draws from this generator)
    began = time.perf_counter()
    train, test = map(pd.read_csv, files)
    values = train.assign(hours=np.log(train["hours"])) if from_hours else train
    reader = surprise.Reader(rating_scale=(values["hours"].min(), values["hours"].max()))
    trainset = surprise.Dataset.load_from_df(values, reader).build_full_trainset()
    testset = list(test.itertuples(index=False, name=None))
    start = time.perf_counter()
    predictions = PEERS[peer]().fit(trainset).test(testset)
    end = time.perf_counter()
    guess, truth = pd.Series([p.est for p in predictions]), test["hours"]
    if from_hours:
        guess, truth = (measure(rows, train, scale) for rows in (test.assign(hours=np.exp(guess)), test))
    return Result(float(np.sqrt(((guess - truth) ** 2).mean())), end - start, end - began)


def run_foldin(model: str, files: list[Path], scale: str = "none", program: Path | None = None) -> Result:
    """Evaluate one model."""
    flags = ["--json", f"--models={model}", f"--scale={scale}", f"--history={files[0]}", f"--test={files[1]}"]
    run = common.run([program or common.program(), "playtime", "evaluate", *flags])
    score = json.loads(run.output)["models"][model]
    return Result(score["rmse"], score["fit_seconds"] + score["predict_seconds"], run.seconds, run.peak_mib)


def sides(shape: Shape, scale: str) -> list[Path]:
    """Return the training file and the test file."""
    return [shape.file(scale, side) for side in SIDES]


def fastest[**P](budget: float, function: Callable[P, Result], *args: P.args, **kwargs: P.kwargs) -> Result:
    """Return the fastest of five runs, or of as many as start within the budget of seconds."""
    results: list[Result] = []
    while len(results) < 5 and sum(r.with_reading for r in results) < budget:
        results.append(function(*args, **kwargs))
    return min(results, key=lambda r: r.seconds)


def speed(shapes: list[Shape]) -> str:
    """Time SVD and kNN."""
    plain_go = common.program_without_assembly()
    rows = []
    for shape in shapes:
        files = sides(shape, "zscore")
        for model in filter(shape.suits, ["svd", "knn-pearson", "knn-cosine"]):
            peer = apart(fastest, 20, run_surprise, model, files, "zscore")
            for label, program in [(model, None)] + ([("svd, `noasm`", plain_go)] if model == "svd" else []):
                ours = fastest(4, run_foldin, model, files, program=program)
                errors = [f"{r.rmse:.4f}" for r in (peer, ours)]
                times = [f"{r.seconds:.4f}" if r.seconds < 1 else f"{r.seconds:.2f}" for r in (peer, ours)]
                ratios = [f"{peer.seconds / ours.seconds:.1f}x", f"{peer.with_reading / ours.with_reading:.1f}x"]
                rows.append([shape.name, label, *errors, *times, *ratios])
    header = ["Data", "Model", "RMSE, Surprise", "RMSE, Foldin", "Surprise, s", "Foldin, s", "Speed-up", "With reading"]
    return f"""## Play time: speed

`foldin playtime evaluate` and Surprise {surprise.__version__} fit the same z-scores and predict a held-out tenth: \
SVD with 100 factors, 20 passes, a step of 0.005 and λ = 0.02, and user kNN with means and 50 neighbours. \
Foldin uses every core, and Surprise can use one. Times are the best of up to five runs. \
The last column sets Foldin's whole command against Surprise with the reading of both files, but without Python's start.

{describe(shapes)} Surprise's user kNN compares all pairs of players, which at the large size would take 2 TB. \
Foldin's kNN uses no assembly.

{common.table(header, rows)}"""


def describe(shapes: list[Shape]) -> str:
    """Say what each shape is."""
    return " ".join(
        f"{s.name} is simulated: {p.players:,} players, {p.games:,} games, {p.pairs:,} pairs."
        if (p := s.platform)
        else "Steam is the play rows of `steam-200k.csv`."
        for s in shapes
    )


def peer_error(peer: str, shape: Shape, scale: str, from_hours: bool = False) -> float:
    """Return an algorithm's RMSE. It takes up to minutes and does not change, so it is kept beside the split."""
    files = sides(shape, "hours" if from_hours else scale)
    kept = files[0].with_name(f"{files[0].stem} {scale} {peer} {surprise.__version__}.rmse")
    if not kept.exists():
        kept.write_text(str(apart(run_surprise, peer, files, scale, from_hours).rmse))
    return float(kept.read_text())


def error(shapes: list[Shape]) -> str:
    """Compare the error of every model of both programs."""
    columns = [(s, scale) for s in shapes for scale in (["zscore"] if s.platform else ["zscore", "whole", "bins"])]
    cells: dict[str, list[float | None]] = {}
    for shape, scale in columns:
        column: dict[str, float | None] = {}
        for peer in PEERS:
            column[f"Surprise {peer}"] = peer_error(peer, shape, scale) if shape.suits(peer) else None
        for peer in ("biases", "svd"):
            column[f"Surprise {peer}, from hours"] = None if scale == "whole" else peer_error(peer, shape, scale, True)
        for model in MODELS:
            column[f"Foldin {model}"] = run_foldin(model, sides(shape, scale)).rmse
        column["Foldin neighbor-svd, from hours"] = (
            None if scale == "whole" else run_foldin("neighbor-svd", sides(shape, "hours"), scale).rmse
        )
        for name, rmse in column.items():
            cells.setdefault(name, []).append(rmse)
    rows = [[name, *("-" if rmse is None else f"{rmse:.4f}" for rmse in row)] for name, row in cells.items()]
    return f"""## Play time: error

RMSE on a held-out tenth, for every algorithm of Surprise {surprise.__version__} and every model of Foldin, untuned. \
The scales `zscore` and `bins` are fitted on the training rows. \
`whole` is z-scores taken before the split, as the paper appears to do, without the players who have no spread. \
Each model gets only the scaled values, except those marked "from hours". \
These get the training hours, learn their logarithm, and are scored on the same scale: \
that is how Foldin runs neighbor-svd on a history.

{common.table(["Model", *(f"{shape.name}, `{scale}`" for shape, scale in columns)], rows)}"""


def memory(shape: Shape) -> str:
    """Run each model from hours, as a user would."""
    results = {model: run_foldin(model, sides(shape, "hours"), "zscore") for model in MODELS}
    rows = [[model, f"{r.with_reading:.1f}", r.peak_mib] for model, r in results.items()]
    return f"""## Play time: memory

One `foldin playtime evaluate` for each model, from reading the hours to the last prediction. {describe([shape])}

{common.table(["Model", "Seconds", "Peak resident MiB"], rows)}"""


def main() -> None:
    """Run the parts, and write a section for each."""
    parts = {
        "speed": lambda: speed([SMALL, *STEAM, LARGE]),
        "error": lambda: error([*STEAM, LARGE]),
        "memory": lambda: memory(LARGE),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    for name in [chosen] if chosen else parts:
        common.write_section(parts[name](), f"playtime-{name}")


if __name__ == "__main__":
    main()
