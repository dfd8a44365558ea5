"""Time the commands and the HTTP calls on shapes that nothing was tuned to."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import redis

import common
import store_peer
from api import measure, server
from beds import DRIVE, SHAPES, Bed, background, build_drive, free_port, redis_cluster, redis_server, until
from common import THESIS

COMMANDS = ["import history", "retrain", "export history", "game disable", "player erase", "recommend", "consumer"]
CALLS = ["list", "recommendations", "with reasons", "lobby", "similar"]


def beds() -> Iterator[tuple[str, Bed]]:
    """Give each shape an empty Redis."""
    for name, platform in {"Standard": THESIS, **SHAPES}.items():
        with redis_server() as port:
            yield name, Bed(port, platform=platform)
    with redis_cluster() as port:
        yield "Redis Cluster", Bed(port, cluster=True)
    far = free_port()
    with redis_server() as port, background([DRIVE, f"--delay=127.0.0.1:{far}", f"--watch=127.0.0.1:{port}"]):
        until(redis.Redis(port=far).ping)
        yield "Redis 1 ms or more away", Bed(far)
    with redis_server() as port:
        yield "`noasm`", replace(Bed(port), consumer=common.program_without_assembly("consumer"))


def rates(url: str, players: list[str], games: list[str]) -> list[object]:
    """Return each call's requests a second."""
    queries = [urlencode({"player_id": player}) for player in players]
    paths = [f"/v1/{call}?{{}}" for call in CALLS]
    paths[CALLS.index("with reasons")] = "/v1/recommendations?explain=true&{}"
    similar = [urlencode({"game_id": game}) for game in games]
    return [
        measure(call, url, [path.format(q) for q in (similar if call == "similar" else queries)], 8)[2]
        for call, path in zip(CALLS, paths, strict=True)
    ]


def run(name: str, bed: Bed) -> tuple[list[object], list[list[object]]]:
    """Return one shape's row of the commands' table, and its rows of the calls' table."""
    env = {"FOLDIN_REDIS": bed.url, "FOLDIN_NAMESPACE": bed.namespace}
    build = common.program_without_assembly if name == "`noasm`" else common.program
    foldin, retrain, history = build("foldin"), build("retrain"), bed.platform.history()
    with history.open() as file:
        rows = [line.split(",")[:2] for line in file.readlines(16 << 20)[1:]]
    players, games = (list(dict.fromkeys(column))[:10_000] for column in zip(*rows, strict=True))
    common.run([foldin, "import", "games", bed.platform.catalogue()], env)
    commands: list[list[str | Path]] = [
        [foldin, "import", "history", history],
        [retrain],
        [foldin, "export", "history"],
        [foldin, "game", "disable", games.pop()],
        [foldin, "player", "erase", players.pop()],
        [foldin, "recommend", players[0]],
    ]
    seconds = [common.run(command, env).seconds for command in commands]
    peers = {
        "import history": store_peer.command("load", bed.url, history),
        "export history": store_peer.command("export", bed.url),
        "game disable": store_peer.command("refresh", bed.url, bed.peer_state),
    }
    theirs = {command: common.run(peer).seconds for command, peer in peers.items()}
    start = time.perf_counter()
    with server(bed, "--no-consume") as url:
        seconds.append(time.perf_counter() - start)
        calls = [[name, *rates(url, players, games)]]
        if bed.platform.games == 50_000:
            with tempfile.NamedTemporaryFile("w") as file:
                file.write("player_id,game_id,minutes\n" + "".join(f"collector,{game},30\n" for game in games[:5000]))
                file.flush()
                common.run([foldin, "import", "history", "--add", file.name], env)
            calls.append(["There, a player with 5,000", *rates(url, ["collector"], games)[:-1], ""])
    cells = (
        f"{s:.2f} ({theirs[c] / s:.1f}x)" if c in theirs else f"{s:.2f}" for c, s in zip(COMMANDS, seconds, strict=True)
    )
    return [name, *cells], calls


def main() -> None:
    """Write the section."""
    build_drive()
    commands, calls = zip(*(run(name, bed) for name, bed in beds()), strict=True)
    common.write_section(f"""## Commands and calls on other shapes

Each row changes what it names in the standard platform, and keeps about 35 games a player. The seconds are single runs
from start to exit, and for `consumer --no-consume` until it is ready. In brackets is how many times as long the Python
of `bench/store_peer.py` takes, also from start to exit. It keeps only each pair's seconds, checks nothing, writes no
lists on import, and refreshes from a local file. `retrain` has its peer in the tables of training.

{common.table(["Seconds", *(f"`{command}`" for command in COMMANDS)], commands)}

HTTP requests a second, which have no peer, over 8 connections, for up to 10,000 of the players or games:

{common.table(["Requests/s", *CALLS], [row for rows in calls for row in rows])}
""")


if __name__ == "__main__":
    main()
