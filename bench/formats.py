"""One log in every format that the consumer reads, on Apache Kafka: the same totals, and the rate through a backlog."""

import argparse
import base64
import csv
import io
import json
import random
import shlex
import statistics
import subprocess
import sys
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

import orjson
import redis
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient

import common
import stream
from beds import BROKERS, DRIVE, SERVICES, Bed, background, build_drive, free_port, redis_server, topic, until
from writers import WAYS, Round, Way

SAMPLES = common.ROOT / "internal" / "serde" / "testdata" / "samples.json"
TIMED = list(WAYS)[:4]
PARTITIONS = 4
Totals = dict[str, tuple[int, int]]  # rounds and milliseconds, by player and game


@contextmanager
def registry() -> Iterator[str]:
    """Run franz-go's fake of a Schema Registry, and give its URL."""
    address = f"127.0.0.1:{free_port()}"
    with background([DRIVE, f"--registry={address}"]):
        until(lambda: urllib.request.urlopen(f"http://{address}/subjects").close() is None)
        yield f"http://{address}"


def small_log(rounds: int, start: int) -> list[Round]:
    """Return rounds, of which a fifth are voided later."""
    draw = random.Random(1).randrange
    log = [
        Round(f"p{draw(rounds // 10 + 2)}", f"g{draw(rounds // 100 + 2)}", f"r{i}", draw(1, 90_000), start + i)
        for i in range(rounds)
    ]
    return log + [replace(r, at=r.at + rounds, voided=True) for r in log[::5]]


def totals_of(log: list[Round]) -> Totals:
    """Add a log up, with none of Foldin's code."""
    voided = {r.id for r in log if r.voided}
    played = defaultdict(list)
    for r in log:
        if r.id not in voided:
            played[f"{r.player} {r.game}"].append(r.millis)
    return {pair: (len(millis), sum(millis)) for pair, millis in played.items()}


def send(way: Way, log: Iterable[Round], name: str, url: str) -> int:
    """Write a log to a topic, and return the number of records."""
    producer = Producer({"bootstrap.servers": BROKERS, "enable.idempotence": True, "linger.ms": 100})
    write, sent = way.writer(SchemaRegistryClient({"url": url})), 0
    for r in log:
        for record in write(r):
            producer.produce(name, record.value, record.key, headers=record.headers or None)
            if (sent := sent + 1) % 50_000 == 0:
                producer.flush()
    producer.flush()
    return sent


@contextmanager
def consuming(bed: Bed, way: Way, name: str, url: str) -> Iterator[float]:
    """Run a consumer, and give the time at which it had its partitions."""
    flags = [f"--topic={name}", f"--redis={bed.url}", f"--namespace={bed.namespace}", *shlex.split(way.flags)]
    common.run(
        [common.program(), "source", "set", "--start-at=oldest", *flags, *([] if way.flags else ["--no-mapping"])]
    )
    command = [str(bed.consumer), *flags, f"--listen={bed.listen}", f"--schema-registry={url}"]
    with background(command, stderr=subprocess.PIPE) as process:
        if not any(b"joined the consumer group" in line for line in process.stderr or ()):
            sys.exit("the consumer did not start")
        yield time.perf_counter()


def check_totals(label: str, log: list[Round], port: int, url: str) -> int:
    """End the benchmark unless a way gives the log's totals and no reject. Return its number of records."""
    bed = Bed(port)
    flags = [f"--redis={bed.url}", f"--namespace={bed.namespace}"]
    with topic(PARTITIONS) as name:
        sent = send(WAYS[label], log, name, url)
        with consuming(bed, WAYS[label], name, url):
            usable = [f"foldin_{kind}_total" for kind in ("events", "duplicates", "ignored")]
            until(lambda: sum(map(bed.metric, usable)) == sent)  # so none was rejected
            exported = common.run([common.program(), "export", "history", *flags]).output.decode()
    got = {
        f"{row['player_id']} {row['game_id']}": (int(row["rounds"]), round(float(row["minutes"]) * 60_000))
        for row in csv.DictReader(io.StringIO(exported))
        if row["rounds"] != "0"  # a game whose every round was voided
    }
    if wrong := got.items() ^ totals_of(log).items():
        sys.exit(f"{label} gives other totals, such as {sorted(wrong)[:4]}")
    print(label, "gives the log's totals", file=sys.stderr)
    return sent


def standard_log(bed: Bed, events: int) -> list[Round]:
    """Return the rounds of the stream benchmark's standard backlog. One with no duration gets 5 s."""
    log: list[Round] = []
    with topic(1) as name:
        stream.drive(bed, name, "--online=25000", f"--events={events}")
        consumer = Consumer({"bootstrap.servers": BROKERS, "group.id": name, "enable.auto.commit": False})
        consumer.assign([TopicPartition(name, 0, 0)])
        while len(log) < events:
            for message in consumer.consume(10_000, 1):
                e = orjson.loads(message.value() or b"")
                at = round(datetime.fromisoformat(e["timestamp"]).timestamp() * 1000)
                log.append(Round(e["player_id"], e["game_id"], e["round_id"], round(e.get("seconds", 5) * 1000), at))
        consumer.close()
    return log


def rate(bed: Bed, label: str, name: str, url: str, events: int) -> float:
    """Return events a second through a topic, from the state that Redis has saved."""
    redis.Redis(port=bed.port, socket_timeout=None).execute_command("DEBUG", "RELOAD", "NOSAVE")  # type: ignore[no-untyped-call]
    with consuming(bed, WAYS[label], name, url) as start:
        return stream.rate((start, lambda: int(bed.metric("foldin_events_total"))), events)


def write_samples(url: str) -> None:
    """Write a few records of each way, with their schemas and totals, for the Go tests."""

    def text(data: bytes | None) -> str | None:
        return None if data is None else base64.b64encode(data).decode()

    def get(path: str) -> Any:  # noqa: ANN401
        with urllib.request.urlopen(url + path) as page:
            return json.load(page)

    log, ways = small_log(5, 1_798_920_904_007), {}
    for label, way in WAYS.items():
        write = way.writer(SchemaRegistryClient({"url": url}))
        records = [
            {
                "key": text(r.key),
                "value": text(r.value),
                "headers": [{"key": k, "value": text(v)} for k, v in r.headers],
            }
            for each in log
            for r in write(each)
        ]
        ways[label] = {"flags": shlex.split(way.flags), "recipe": way.recipe, "records": records}
    schemas = sorted((get(f"/subjects/{subject}/versions/1") for subject in get("/subjects")), key=lambda s: s["id"])
    SAMPLES.parent.mkdir(exist_ok=True)
    SAMPLES.write_text(json.dumps({"totals": totals_of(log), "schemas": schemas, "ways": ways}, indent=1) + "\n")


METHOD = """## Formats

One log of {rounds:,} rounds and {voids:,} voids is written to Apache Kafka in each of these ways, and counted by
`consumer`. confluent-kafka's serializers write the framed ones, and the registry is franz-go's fake. The wallet's and
Debezium's records are made by `bench/writers.py`, in the shapes that [mapping.md](mapping.md#recipes) shows. Every way
gives exactly the totals that the script adds up, with no reject.

The rate is events a second through {events:,} rounds of the stream's standard backlog, from the moment that the
partitions are assigned. The ways take {turns} turns each from the same saved Redis, and the rate is their median.

{table}
"""


def report(records: dict[str, int], rates: dict[str, list[float]], log: list[Round], events: int) -> None:
    """Write the section."""
    rows = []
    for label, sent in records.items():
        cells = ["", "", ""]
        if turns := rates.get(label):
            median = statistics.median(turns)
            share = median / statistics.median(rates["JSON"])
            cells = [f"{median:,.0f}", f"{min(turns):,.0f} to {max(turns):,.0f}", f"{share:.0%}"]
        rows.append([label, f"{sent:,}", *cells])
    table, voids = (
        common.table(["Way", "Records", "Rate", "Single turns", "Of JSON's"], rows),
        sum(r.voided for r in log),
    )
    common.write_section(
        METHOD.format(rounds=len(log) - voids, voids=voids, events=events, turns=len(rates["JSON"]), table=table),
        "formats",
    )


def main() -> None:
    """Check the totals and measure the rates, or only write the samples."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", action="store_true", help="only write the samples of the Go tests")
    parser.add_argument("--events", type=int, default=1_000_000, help="in the backlog")
    parser.add_argument("--turns", type=int, default=3)
    args = parser.parse_args()
    build_drive()
    with registry() as url, ExitStack() as stack:
        if args.samples:
            write_samples(url)
            return
        if subprocess.run([SERVICES, "status"], check=False, capture_output=True).returncode != 0:
            subprocess.run([SERVICES, "up"], check=True)
        port = stack.enter_context(redis_server("--enable-debug-command", "local"))
        log = small_log(5000, int(time.time() - 600) * 1000)
        records = {label: check_totals(label, log, port, url) for label in WAYS}
        bed = Bed(port).load()
        redis.Redis(port=port, socket_timeout=None).save()
        backlog, topics = standard_log(bed, args.events), {way: stack.enter_context(topic(PARTITIONS)) for way in TIMED}
        for label, name in topics.items():
            send(WAYS[label], backlog, name, url)
        rates: dict[str, list[float]] = {label: [] for label in TIMED}
        for _ in range(args.turns):
            for label, name in topics.items():
                rates[label].append(rate(bed, label, name, url, args.events))
        report(records, rates, log, args.events)


if __name__ == "__main__":
    main()
