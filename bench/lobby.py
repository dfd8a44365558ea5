"""A lobby with rules, and the order of given games, under wrk at 5,000 games."""

import csv
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

import common
from api import SECONDS, measure, server
from beds import Bed, redis_server, topic, until

PLATFORM = common.Platform(players=20_000, games=5000, pairs=680_000)
RULES = Path(__file__).with_suffix(".yaml")
GIVEN = 200
LIVE_ROUNDS = 100_000


def apply_rules(bed: Bed, games: list[str]) -> None:
    """Put the games into families of three, and apply the rules."""
    env = {"FOLDIN_REDIS": bed.url, "FOLDIN_NAMESPACE": bed.namespace}
    with tempfile.TemporaryDirectory() as folder:
        families, rules = Path(folder, "families.csv"), Path(folder, "rules.yaml")
        families.write_text("game_id,family\n" + "".join(f"{game},{n // 3}\n" for n, game in enumerate(games)))
        rules.write_text(RULES.read_text().replace("PINNED", games[0]))
        common.run([common.program(), "import", "games", families], env)
        common.run([common.program(), "rules", "apply", rules], env)


def play_lately(bed: Bed) -> None:
    """Count some live rounds, as the trending row would otherwise be empty."""
    with topic(2) as name, bed.foldin(name) as (_, counted):
        common.run([common.program(), "simulate", *PLATFORM.flags(), f"--topic={name}", f"--events={LIVE_ROUNDS}"])
        until(lambda: counted() >= LIVE_ROUNDS)


def games_of(catalogue: Path) -> list[str]:
    """Return a catalogue's ids."""
    with catalogue.open() as file:
        return [row["game_id"] for row in csv.DictReader(file)]


def measure_calls(bed: Bed, games: list[str]) -> list[list[object]]:
    """Return the rows of the table."""
    draw, width = random.Random(1), len(str(PLATFORM.players))
    players = [f"p{n + 1:0{width}}" for n in draw.sample(range(PLATFORM.players), 20_000)]
    calls = [urlencode({"player_id": player, "market": "US-PA"}) for player in players]
    given = [f"{call}&{urlencode({'games': draw.sample(games, GIVEN)}, doseq=True)}" for call in calls[:5000]]
    shown = [f"/v1/impressions\t{json.dumps({'player_id': p, 'shown': draw.sample(games, 10)})}" for p in players]
    with server(bed, "--no-consume") as url:
        return [
            measure("Lobby of eight rows", url, [f"/v1/lobby?{call}" for call in calls]),
            measure(f"Order of {GIVEN} given games", url, [f"/v1/recommendations?{call}" for call in given]),
            measure("Recommendations", url, [f"/v1/recommendations?{call}" for call in calls]),
            measure("Stored list", url, [f"/v1/list?{call}" for call in calls]),
            measure("Impression of 10 games", url, shown),
        ]


def main() -> None:
    """Write the section."""
    if not shutil.which("wrk"):
        sys.exit("this benchmark needs wrk")
    games = games_of(PLATFORM.catalogue())
    with redis_server() as port:
        bed = Bed(port, platform=PLATFORM).load()
        apply_rules(bed, games)
        play_lately(bed)
        write(measure_calls(bed, games))


def write(rows: list[list[object]]) -> None:
    """Put the table on the page."""
    common.write_section(
        f"""## A lobby with rules

{PLATFORM.players:,} simulated players of 34 games each, and {PLATFORM.games:,} games in families of three, under
`bench/lobby.yaml`: eight rows of 10, a pin, a boost, and a cap of two games for each of the eight providers. wrk runs
for {SECONDS} s, as for the [HTTP API](#http-api). The targets are 8,000 lobbies a second with p99 under 10 ms, and
12,000 orders of given games. A stored list needs no ranking, and so shows what HTTP and Redis alone allow.

{common.table(["Call", "Connections", "Requests/s", "p50, ms", "p99, ms"], rows)}
""",
        "lobby",
    )


if __name__ == "__main__":
    main()
