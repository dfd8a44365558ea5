"""Time the commands and the HTTP calls on shapes that nothing was tuned to."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

import common
import store_peer
from api import measure, server
from beds import Bed, redis_cluster, redis_server, topic, until
from common import THESIS, Platform
from lobby import RULES

SHAPES = {
    "100 players": Platform(100, 333, 3400),
    "Standard": THESIS,
    "50,000 games": Platform(20_000, 50_000, 680_000),
}
LIVE_ROUNDS = 50_000


def beds() -> Iterator[tuple[str, Bed]]:
    """Give each shape an empty Redis."""
    for name, platform in SHAPES.items():
        with redis_server() as port:
            yield name, Bed(port, platform=platform)
    with redis_cluster() as port:
        yield "Cluster", Bed(port, cluster=True)


def time_calls(bed: Bed, players: list[str], games: list[str]) -> dict[str, str]:
    """Return each call's requests a second."""
    queries = [urlencode({"player_id": player}) for player in players]
    given = urlencode({"games": games[:200]}, doseq=True)
    calls = {
        "Stored list": [f"/v1/list?{q}" for q in queries],
        "Recommendations": [f"/v1/recommendations?{q}" for q in queries],
        "The same, with reasons": [f"/v1/recommendations?explain=true&{q}" for q in queries],
        "Order of 200 given games": [f"/v1/recommendations?{q}&{given}" for q in queries[:1000]],
        "Lobby of eight rows": [f"/v1/lobby?{q}" for q in queries],
        "Similar games": [f"/v1/similar?{urlencode({'game_id': game})}" for game in games],
        "Why not this game": [f"/v1/why?{q}&{urlencode({'game_id': games[1]})}" for q in queries],
        "Impression": [f"/v1/impressions\t{json.dumps({'player_id': p, 'shown': games[:10]})}" for p in players],
        "Exposure": ["/v1/exposure"],
    }
    with server(bed, "--no-consume") as url:
        return {name: str(measure(name, url, requests, 8)[2]) for name, requests in calls.items()}


def run(bed: Bed) -> tuple[dict[str, str], dict[str, str]]:
    """Return one shape's column of the commands' table, and that of the calls' table."""
    env, history = {"FOLDIN_REDIS": bed.url, "FOLDIN_NAMESPACE": bed.namespace}, bed.platform.history()
    with history.open() as file:
        rows = [line.split(",")[:2] for line in file.readlines(16 << 20)[1:]]
    players, games = (list(dict.fromkeys(column))[:10_000] for column in zip(*rows, strict=True))
    cells: dict[str, str] = {}

    def foldin(command: str, *args: str | Path, peer: tuple[str | Path, ...] = ()) -> None:
        words = [common.program("retrain")] if command == "retrain" else [common.program(), *command.split()]
        seconds = common.run([*words, *args], env).seconds
        lead = f" ({common.run(peer).seconds / seconds:.1f}x)" if peer else ""
        cells[f"`{command}`"] = f"{seconds:.2f}{lead}"

    foldin("inspect", history)
    foldin("import games", bed.platform.catalogue())
    foldin("import history", history, peer=tuple(store_peer.command("load", bed.url, history)))
    foldin("retrain")
    foldin("export history", peer=tuple(store_peer.command("export", bed.url)))
    foldin("export history --format parquet")
    foldin("export lists")
    foldin("audience", games[0], "--size=50")
    foldin("game disable", games[-1])
    foldin("game enable", games.pop(), peer=tuple(store_peer.command("refresh", bed.url, bed.peer_state)))
    foldin("player erase", players.pop())
    foldin("player erase --idle 2y --dry-run")
    foldin("player list")
    foldin("audit", "--player", players[0])
    foldin("recommend", players[0])
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "rules.yaml")
        rules.write_text(RULES.read_text().replace("PINNED", games[0]))
        foldin("rules apply", rules)
    calls = time_calls(bed, players, games)
    with topic(2) as name:
        with bed.foldin(name) as (_, counted):
            common.run(
                [common.program(), "simulate", *bed.platform.flags(), f"--topic={name}", f"--events={LIVE_ROUNDS}"]
            )
            until(lambda: counted() >= LIVE_ROUNDS)
        foldin("rebuild", "--no-mapping")
        with redis_server() as port:
            foldin("migrate", f"--to=redis://127.0.0.1:{port}")
    print(cells, calls, file=sys.stderr)
    return cells, calls


def table(corner: str, columns: dict[str, dict[str, str]]) -> str:
    """Return a table with a column for each shape."""
    rows = [[label, *(column[label] for column in columns.values())] for label in next(iter(columns.values()))]
    return common.table([corner, *columns], rows)


def main() -> None:
    """Write the section."""
    results = {name: run(bed) for name, bed in beds()}
    common.write_section(f"""## Commands and calls on other shapes

Players have about 35 games each. The platform of 50,000 games has 20,000 players, and the Cluster has the standard one
on three masters. [Scale](guarantees.md#scale) has a million players.

The seconds are single runs from start to exit. `rebuild` counts {LIVE_ROUNDS:,} rounds again, and `migrate` goes to a
single Redis. In brackets is how many times as long the Python of `bench/store_peer.py` takes. It keeps only each pair's
seconds, checks nothing, writes no lists on import, and makes every list from a local file.

{table("Seconds", {name: commands for name, (commands, _) in results.items()})}

HTTP requests a second under the rules of `bench/lobby.yaml`, over 8 connections, for up to 10,000 players or games:

{table("Requests/s", {name: calls for name, (_, calls) in results.items()})}
""")


if __name__ == "__main__":
    main()
