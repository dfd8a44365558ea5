"""Imports of history files: memory against rows, and Parquet against CSV. docs/files.md has the figures.

`sample` writes the Parquet files that the Go tests read, so that they come from another library's writer.
"""

import argparse
import json
import secrets
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

import common
from beds import free_port, redis_server

BATCH = 250_000
YEAR_2025 = 1_735_689_600_000
YEAR = 365 * 24 * 3600 * 1000


def log(rows: int, players: int, columns: list[str]) -> Iterator[pa.Table]:
    """Yield a year of rounds in order of time. Each player has ten of 333 games."""
    random = np.random.default_rng(1)
    player_ids, game_ids = pa.array([f"p{i}" for i in range(players)]), pa.array([f"game-{i}" for i in range(333)])
    for start in range(0, rows, BATCH):
        row = np.arange(start, min(start + BATCH, rows))
        player = random.integers(players, size=len(row))
        yield pa.table(
            {
                "player_id": player_ids.take(player),
                "game_id": game_ids.take((player + 31 * random.integers(10, size=len(row))) % 333),
                "seconds": random.integers(500, 9000, size=len(row)) / 1000,
                "round_id": row,
                "timestamp": YEAR_2025 + (row * (YEAR / rows)).astype(np.int64),
            }
        ).select(["player_id", "game_id", "seconds", *columns])


def import_command(url: str, path: Path | str) -> list[str | Path]:
    """Return the command that imports into a new namespace, with no Kafka."""
    settings = [f"--redis={url}", f"--namespace={secrets.token_hex(4)}", f"--brokers=127.0.0.1:{free_port()}"]
    return [common.program(), "import", "history", "--json", *settings, path]


def memory(url: str, rows: int, columns: list[str]) -> list[object]:
    """Pipe a log of 10,000 pairs into an import. GNU time gives the peak, free of this process's own."""
    start, options = time.perf_counter(), pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with tempfile.NamedTemporaryFile("r") as peak:
        command = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *import_command(url, "-")]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            assert child.stdin
            child.stdin.write(",".join(["player_id", "game_id", "seconds", *columns]).encode() + b"\n")
            for batch in log(rows, 1000, columns):
                pyarrow.csv.write_csv(batch, child.stdin, options)
            result = json.loads(child.communicate()[0])
        assert (result["rows"], result["pairs"]) == (rows, 10_000), result
        took = f"{time.perf_counter() - start:.0f} s"
        return [f"{rows:,}", ", ".join(columns) or "neither", f"{int(peak.read()) >> 10} MiB", took]


def speed(url: str, rows: int, columns: list[str], folder: Path) -> list[object]:
    """Import one log as CSV and as Parquet, in turns, and require the same totals."""
    table = pa.concat_tables(log(rows, 1000, columns))
    pyarrow.csv.write_csv(table, folder / "log.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
    if "timestamp" in columns:
        typed = pc.cast(table["timestamp"], pa.timestamp("ms", "UTC"))
        table = table.set_column(table.column_names.index("timestamp"), "timestamp", typed)
    pq.write_table(table, folder / "log.parquet")
    seconds: dict[str, list[float]] = {"log.csv": [], "log.parquet": []}
    exports = set()
    for name in [*seconds] * 5:
        command = import_command(url, folder / name)
        seconds[name].append(common.run(command).seconds)
        exports.add(common.run([common.program(), "export", "history", *command[4:6]]).output)
    assert len(exports) == 1, "the totals differ"
    medians = [f"{statistics.median(runs):.2f} s ({min(runs):.2f} to {max(runs):.2f})" for runs in seconds.values()]
    return [f"{rows:,}", ", ".join(columns) or "neither", *medians]


def sample(folder: Path) -> None:
    """Write one small log as CSV, as JSON Lines, and as Parquet with each type that a warehouse may choose."""
    first = datetime(2025, 3, 1, 20, 15, 4, 250_000, tzinfo=UTC)
    players, games = [7 + i % 5 for i in range(60)], [["keno", "Café", "007"][i % 3] for i in range(60)]
    ids, voided = [f"r{i - i // 59}" for i in range(60)], [i % 20 == 19 for i in range(60)]
    millis = [1250 + 375 * i for i in range(60)]
    times = [first + timedelta(minutes=47 * i) for i in range(60)]
    plain = {
        "player_id": players,
        "game_id": games,
        "round_id": ids,
        "seconds": [None if i % 7 == 3 else ms / 1000 for i, ms in enumerate(millis)],
        "voided": voided,
        "market": [["US-NJ", None, "US-PA", "NA"][i % 4] for i in range(60)],
        "timestamp": [at.isoformat() for at in times],
    }
    table = pa.table(plain)
    pyarrow.csv.write_csv(table, folder / "log.csv")
    (folder / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))

    def write(name: str, changes: dict[str, pa.Array], **options: object) -> None:
        pq.write_table(pa.table(plain | changes), folder / f"{name}.parquet", store_schema=False, **options)

    seconds = table["seconds"].to_pylist()
    exact = [None if s is None else Decimal(str(s)) for s in seconds]
    write("plain", {"timestamp": pa.array(times, pa.timestamp("us", "UTC"))})
    write(
        "spark",
        {"timestamp": pa.array(times, pa.timestamp("ns")), "seconds": pa.array(exact, pa.decimal128(9, 3))},
        use_deprecated_int96_timestamps=True,
        store_decimal_as_integer=True,
        compression="gzip",
        row_group_size=25,
    )
    write(
        "snowflake",
        {
            "player_id": pa.array(players, pa.decimal128(38, 0)),
            "seconds": pa.array(exact, pa.decimal128(38, 9)),
            "timestamp": pa.array(times, pa.timestamp("ms")),
        },
        compression="zstd",
        use_dictionary=False,
        data_page_version="2.0",
    )
    write(
        "pandas",
        {
            "player_id": pa.array(players, pa.float64()),
            "seconds": pa.array(seconds, pa.float32()),
            "timestamp": pa.array(times, pa.timestamp("ns", "Europe/Malta")),
        },
        compression="lz4",
        write_page_checksum=True,
    )
    nested = {
        "user": [{"id": p, "geo": {"market": m}} for p, m in zip(players, table["market"].to_pylist(), strict=True)],
        "bets": [[{"game": g, "at": at}, {"game": "side", "at": None}] for g, at in zip(games, times, strict=True)],
        "labels": pa.array([[("round", r), ("site", None)] for r in ids], pa.map_(pa.string(), pa.string())),
        "payload": [json.dumps({"kind": "rollback" if v else "bet"}) for v in voided],
        "spin_ms": [None if s is None else ms for s, ms in zip(seconds, millis, strict=True)],
    }
    pq.write_table(pa.table(nested), folder / "nested.parquet", store_schema=False, row_group_size=25)
    catalogue = {
        "game_id": ["keno", "craps", "dice"],
        "markets": [["US-NJ", "US-PA"], None, []],
        "speed": [1.234, None, 30.0],
        "released": [first.date(), None, None],
        "enabled": [True, False, None],
    }
    pq.write_table(pa.table(catalogue), folder / "games.parquet", store_schema=False)


def main() -> None:
    """Run what the arguments ask for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=["memory", "speed", "sample"], default="speed")
    parser.add_argument("--rows", type=int, nargs="+", default=[5_000_000])
    parser.add_argument("--columns", nargs="+", default=["", "timestamp", "round_id,timestamp"])
    args = parser.parse_args()
    if args.what == "sample":
        sample(common.ROOT / "internal" / "files" / "testdata")
        return
    cases = [(rows, [c for c in columns.split(",") if c]) for columns in args.columns for rows in args.rows]
    with redis_server() as port, tempfile.TemporaryDirectory() as folder:
        url = f"redis://127.0.0.1:{port}"
        if args.what == "memory":
            print(common.table(["Rows", "With", "Peak", "Time"], [memory(url, *case) for case in cases]))
        else:
            results = [speed(url, *case, Path(folder)) for case in cases]
            print(common.table(["Rows", "With", "CSV", "Parquet"], results))


if __name__ == "__main__":
    main()
