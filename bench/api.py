"""The HTTP API under wrk, with Redis and the load generator on the same machine."""

import json
import random
import secrets
import shutil
import sys
import tempfile
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import common
from beds import Bed, background, free_port, redis_cluster, redis_server, topic, until
from common import THESIS

SECONDS = 3
CONNECTIONS = 32
EVENTS_A_SECOND = 5000
TOKEN = secrets.token_hex(16)

# Each line of the file that wrk is given is a path, then a tab and a body if there is one.
SCRIPT = """
local requests, turn = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local path, body = line:match("([^\\t]*)\\t?(.*)")
    requests[#requests + 1] = body == "" and wrk.format("GET", path) or wrk.format("POST", path, nil, body)
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(s, latency)
  local failed = s.errors.connect + s.errors.read + s.errors.write + s.errors.status + s.errors.timeout
  print(failed, s.requests / s.duration * 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3)
end
"""


@contextmanager
def server(bed: Bed, *flags: str) -> Iterator[str]:
    """Run a consumer with a token, and give its URL."""
    listen = f"127.0.0.1:{free_port()}"
    settings = [f"--redis={bed.url}", f"--namespace={bed.namespace}", f"--listen={listen}", f"--token={TOKEN}"]
    with background([bed.consumer, *settings, "--log-level=error", *flags]):
        until(lambda: urllib.request.urlopen(f"http://{listen}/readyz").read())
        yield f"http://{listen}"


def measure(name: str, url: str, requests: Sequence[str], connections: int = CONNECTIONS) -> list[object]:
    """Send the requests in turn, and return a row of the table. End the benchmark if any fails."""
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "script.lua"), Path(folder, "requests")
        script.write_text(SCRIPT)
        lines.write_text("\n".join(requests))
        headers = ["-H", f"Authorization: Bearer {TOKEN}", "-H", "Content-Type: application/json"]
        load = ["-t1", f"-c{connections}", f"-d{SECONDS}s"]
        output = common.run(["wrk", *load, *headers, "-s", script, url, "--", lines]).output
    failed, rate, p50, p99 = map(float, output.splitlines()[-1].split())
    if failed or not rate:
        sys.exit(f"{name}: {failed:.0f} requests failed")
    return [name, connections, f"{rate:,.0f}", f"{p50:.2f}", f"{p99:.2f}"]


def visit(plays: common.Plays, player: int) -> str:
    """Return the request of an anonymous visitor who has a player's history."""
    row = plays.seconds[player]
    history = [{"game_id": plays.games[g], "seconds": float(s)} for g, s in zip(row.indices, row.data, strict=True)]
    return f"/v1/recommendations\t{json.dumps({'history': history})}"


def main() -> None:
    """Write the section."""
    if not shutil.which("wrk"):
        sys.exit("this benchmark needs wrk")
    plays = common.load(THESIS.history())
    order = random.Random(1).sample(range(len(plays.players)), len(plays.players))
    players, visitors = [plays.players[p] for p in order], [visit(plays, p) for p in order[:5000]]
    heaviest = [plays.players[p] for p in plays.seconds.getnnz(axis=1).argsort()[-100:]]

    def calls(path: str, ids: Sequence[str] = players, key: str = "player_id", **more: str) -> list[str]:
        return [f"/v1/{path}?{urlencode({key: value, **more})}" for value in ids]

    rows = []
    with redis_server() as port:
        bed = Bed(port).load()
        with server(bed, "--no-consume") as url:
            rows += [measure("Stored list", url, calls("list"), connections) for connections in (1, CONNECTIONS, 128)]
            for name, requests in {
                "Default list, for unknown players": calls("list", [f"unknown-{n}" for n in range(10_000)]),
                "Recommendations, ranked now": calls("recommendations"),
                "Recommendations with reasons": calls("recommendations", explain="true"),
                "The same, for the 100 longest histories": calls("recommendations", heaviest, explain="true"),
                "Lobby": calls("lobby"),
                "Similar games": calls("similar", plays.games, "game_id"),
                "Anonymous visitor": visitors,
            }.items():
                rows.append(measure(name, url, requests))
        with topic(4) as name, server(bed, f"--topic={name}") as url:
            traffic = [*THESIS.flags(), f"--topic={name}", f"--rate={EVENTS_A_SECOND}"]
            with background([common.program(), "simulate", *traffic]):
                until(lambda: b"\nfoldin_events_total 0\n" not in urllib.request.urlopen(f"{url}/metrics").read())
                rows.append(measure(f"Stored list, while consuming {EVENTS_A_SECOND:,} events/s", url, calls("list")))
    with redis_cluster() as port, server(Bed(port, cluster=True).load(), "--no-consume") as url:
        rows.append(measure("Stored list, on a Cluster of three masters", url, calls("list")))

    common.write_section(f"""## HTTP API

`consumer` serves the standard platform, with a token, from the model that `retrain` chooses. It shares the cores with
Redis and wrk, and while it consumes also with Kafka and the simulator. Each connection sends its next request when the
last is answered, for {SECONDS} s, going through the players in a random order. Lists have 20 games, and a lobby's rows
10. The target for a stored list is 20,000 requests/s with p99 under 5 ms.

{common.table(["Call", "Connections", "Requests/s", "p50, ms", "p99, ms"], rows)}
""")


if __name__ == "__main__":
    main()
