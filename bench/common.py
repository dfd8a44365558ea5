"""What the benchmarks share: the programs, the simulated data, timing, and the pages of results."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import timeit
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache" / "bench"
PAGES = [ROOT / "docs" / f"{name}.md" for name in ("benchmarks", "sizing", "algorithms")]


def program(name: str = "foldin") -> Path:
    """Return the path of a program that `make build` has built."""
    path = ROOT / "bin" / name
    if not path.exists():
        sys.exit(f"{path} is missing; run make build")
    return path


def program_without_assembly(name: str = "foldin") -> Path:
    """Build a program with the noasm tag, and return its path."""
    path = CACHE / f"{name}-noasm"
    subprocess.run(["go", "build", "-tags", "noasm", "-o", path, f"./cmd/{name}"], cwd=ROOT, check=True)
    return path


@dataclass(frozen=True)
class Plays:
    """A history as a players by games matrix of seconds. The ids are sorted, as in Foldin."""

    seconds: sparse.csr_matrix
    players: list[str]
    games: list[str]


def load(history: Path) -> Plays:
    """Read a history file that has a minutes column."""
    ids = {"player_id": "category", "game_id": "category"}
    rows = pd.read_csv(history, usecols=[*ids, "minutes"], dtype=ids, keep_default_na=False)
    rows = rows[rows["minutes"] > 0]
    used = (rows[name].cat.remove_unused_categories() for name in ids)
    players, games = (column.cat.reorder_categories(sorted(column.cat.categories)).cat for column in used)
    seconds = sparse.csr_matrix((rows["minutes"].to_numpy() * 60, (players.codes, games.codes)), dtype=np.float32)
    return Plays(seconds, list(players.categories), list(games.categories))


def confidences(seconds: sparse.csr_matrix, alpha: float, unit: float, cap: float) -> sparse.csr_matrix:
    """Apply Foldin's log rule. The result is what `implicit` takes, with its own alpha at 1."""
    weights = seconds.copy()
    weights.data = (1 + alpha * np.log1p(np.minimum(seconds.data, cap) / unit)).astype(np.float32)
    return weights


@dataclass(frozen=True)
class Platform:
    """A simulated platform. `foldin simulate` makes its files once, under .cache."""

    players: int
    games: int
    pairs: int
    seed: int = 1

    def flags(self) -> list[str]:
        """Return the flags with which `foldin simulate` makes this platform."""
        return [f"--{name}={value}" for name, value in vars(self).items()]

    def history(self) -> Path:
        """Return the history file."""
        return self._file("history")

    def catalogue(self) -> Path:
        """Return the catalogue file."""
        return self._file("catalogue")

    def _file(self, kind: str) -> Path:
        # The name changes with the simulator, so that a file that an earlier one made is not used.
        source = zlib.crc32(b"".join(path.read_bytes() for path in sorted(ROOT.glob("internal/sim/*.go"))))
        path = CACHE / f"{kind}-{self.players}-{self.games}-{self.pairs}-{self.seed}-{source:08x}.csv"
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".part")
            run([program(), "simulate", *self.flags(), "--force", f"--{kind}", partial])
            partial.rename(path)
        return path


THESIS = Platform(players=105_680, games=333, pairs=3_600_000)


@dataclass(frozen=True)
class Run:
    """What a command printed, and what it cost."""

    output: bytes
    seconds: float
    cpu_seconds: float
    peak_mib: int  # Linux counts the caller's own memory as a floor, so start big commands before loading data


def run(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Run:
    """Time a command, with env added to the environment. End the benchmark if it fails."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, env={**os.environ, **(env or {})}
        ) as child:
            output = child.stdout.read() if child.stdout else b""
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        if status != 0:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read().decode(errors='replace')}")
    peak = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return Run(output, seconds, usage.ru_utime + usage.ru_stime, peak)


def blas_rate(cores: int) -> float:
    """Return the multiply-adds a second of a large float32 product, which is near the CPU's limit."""
    a = np.ones((3072, 3072), dtype=np.float32)
    with threadpool_limits(cores, "blas"):
        return len(a) ** 3 / min(timeit.repeat(lambda: a @ a, number=1, repeat=4))


def hardware() -> str:
    """Describe this machine in one line."""
    cpuinfo = Path("/proc/cpuinfo")
    info = dict(re.findall(r"^(.+?)\s*: (.*)$", cpuinfo.read_text(), re.MULTILINE)) if cpuinfo.exists() else {}
    flags = info.get("flags", "").split()
    details = [f"family {info['cpu family']}"] if "cpu family" in info else []
    details += [name for flag, name in (("avx2", "AVX2"), ("avx512f", "AVX-512")) if flag in flags]
    cpu = info.get("model name", platform.machine()) + (f" ({', '.join(details)})" if details else "")
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    go = run(["go", "env", "GOVERSION"]).output.decode().strip()
    return f"{os.cpu_count()} cores of {cpu}, {memory:.0f} GiB, {platform.system()}, {go}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def write_section(text: str, name: str = "") -> None:
    """Print text, and make it a section of one of PAGES: by default that of the running script.

    The text starts with its own heading. A section that no page has goes at the end of the first.
    """
    print(text, flush=True)
    marker = name or Path(sys.argv[0]).stem
    begin, end = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    path = next((path for path in PAGES if begin in path.read_text()), PAGES[0])
    page = path.read_text()
    if begin not in page:
        page += f"\n{begin}\n{end}\n"
    body = f"{text.strip()}\n\nMeasured on {hardware()}."
    page = f"{page[: page.index(begin)]}{begin}\n{body}\n{page[page.index(end) :]}"
    path.write_text(page)
