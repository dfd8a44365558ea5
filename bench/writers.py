"""One log of rounds, as different platforms would write it. Every byte of framing comes from confluent-kafka."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any

import orjson
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
    topic_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, duration_pb2, message_factory, text_format, timestamp_pb2


@dataclass(frozen=True, slots=True)
class Round:
    """A round, or the void of an earlier one."""

    player: str
    game: str
    id: str
    millis: int
    at: int  # Unix milliseconds
    voided: bool = False

    def time(self) -> datetime:
        """Return when it ended."""
        return datetime.fromtimestamp(self.at / 1000, UTC)


@dataclass(frozen=True, slots=True)
class Record:
    """A Kafka record. A value of None is a tombstone."""

    key: bytes
    value: bytes | None
    headers: Any = ()


Writer = Callable[[Round], Iterator[Record]]
NAMING = {"subject.name.strategy": topic_subject_name_strategy}


def event(r: Round) -> dict[str, Any]:
    """Return Foldin's own event."""
    ids = {"player_id": r.player, "game_id": r.game, "round_id": r.id}
    return {**ids, "seconds": r.millis / 1000, "voided": r.voided, "timestamp": r.time()}


def plain(_: SchemaRegistryClient) -> Writer:
    """Write Foldin's own event as JSON."""
    return lambda r: iter([Record(r.player.encode(), orjson.dumps(event(r)))])


def computed(_: SchemaRegistryClient) -> Writer:
    """Write one JSON record a round, two of whose fields must be worked out."""

    def write(r: Round) -> Iterator[Record]:
        value = {"player_id": r.player, "game_id": r.game, "round_id": r.id, "timestamp": r.time()}
        value |= {"spin_ms": r.millis, "kind": "rollback" if r.voided else "bet"}
        yield Record(r.player.encode(), orjson.dumps(value))

    return write


def json_schema(registry: SchemaRegistryClient) -> Writer:
    """Write Foldin's own event behind the id of a JSON Schema."""
    schema = {"title": "Round", "type": "object", "required": ["player_id", "game_id"]}
    serialize = JSONSerializer(json.dumps(schema), registry, conf=NAMING)
    context = SerializationContext("json-schema", MessageField.VALUE)
    return lambda r: iter([Record(r.player.encode(), serialize(event(r) | {"timestamp": r.at}, context))])


def record_schema(name: str, **fields: object) -> dict[str, Any]:
    """Return the Avro schema of a record."""
    return {"type": "record", "name": name, "fields": [{"name": k, "type": v} for k, v in fields.items()]}


MILLIS = {"type": "long", "logicalType": "timestamp-millis"}


def avro(registry: SchemaRegistryClient) -> Writer:
    """Write Foldin's own event as Avro."""
    ids = dict.fromkeys(("player_id", "game_id", "round_id"), "string")
    schema = record_schema("Round", **ids, seconds=["null", "double"], voided="boolean", timestamp=MILLIS)
    serialize = AvroSerializer(registry, json.dumps(schema), conf=NAMING)
    context = SerializationContext("avro", MessageField.VALUE)
    return lambda r: iter([Record(r.player.encode(), serialize(event(r), context))])


def avro_nested(registry: SchemaRegistryClient) -> Writer:
    """Write Avro with a reference and a decimal. Its key is Avro too, and headers name the schemas."""
    game = Schema(json.dumps(record_schema("casino.Game", code="string")), "AVRO")
    registry.register_schema("game", game)
    seconds = {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 3}
    kind = {"type": "enum", "name": "Kind", "symbols": ["PLAYED", "VOIDED"]}
    games = {"type": "array", "items": "casino.Game"}
    fields = record_schema("Nested", games=games, round_id="string", seconds=seconds, kind=kind, timestamp=MILLIS)
    schema = Schema(json.dumps(fields), "AVRO", [SchemaReference("casino.Game", "game", 1)])
    # The fake registry gives a schema's GUID only when the schema is looked up.
    registry.register_schema("nested-key", Schema('{"type":"string"}', "AVRO"))
    registry.register_schema("nested-value", schema)
    registry.clear_caches()  # type: ignore[no-untyped-call]
    conf = NAMING | {"schema.id.serializer": header_schema_id_serializer, "auto.register.schemas": False}
    keys, values = AvroSerializer(registry, '"string"', conf=conf), AvroSerializer(registry, schema, conf=conf)

    def write(r: Round) -> Iterator[Record]:
        headers: Any = []
        value = event(r) | {"games": [{"code": r.game}], "seconds": Decimal(r.millis) / 1000}
        value["kind"] = "VOIDED" if r.voided else "PLAYED"
        key = keys(r.player, SerializationContext("nested", MessageField.KEY, headers)) or b""
        yield Record(key, values(value, SerializationContext("nested", MessageField.VALUE, headers)), headers)

    return write


PROTOS = (
    """name: "kind.proto" syntax: "proto3"
    enum_type { name: "Kind" value { name: "REAL" number: 0 } value { name: "DEMO" number: 1 } }""",
    """name: "round.proto" syntax: "proto3"
    dependency: ["kind.proto", "google/protobuf/duration.proto", "google/protobuf/timestamp.proto"]
    message_type { name: "Login" }
    message_type {
        name: "Round"
        field { name: "player_id" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING }
        field { name: "game_id" number: 2 label: LABEL_OPTIONAL type: TYPE_STRING }
        field { name: "round_id" number: 3 label: LABEL_OPTIONAL type: TYPE_STRING }
        field { name: "seconds" number: 4 label: LABEL_OPTIONAL type_name: ".google.protobuf.Duration" }
        field { name: "voided" number: 5 label: LABEL_OPTIONAL type: TYPE_BOOL }
        field { name: "timestamp" number: 6 label: LABEL_OPTIONAL type_name: ".google.protobuf.Timestamp" }
        field { name: "kind" number: 7 label: LABEL_OPTIONAL type: TYPE_ENUM type_name: ".Kind" }
    }""",
)


@cache
def round_message() -> type[Any]:
    """Return the class that protoc would generate."""
    pool = descriptor_pool.Default()
    for text in PROTOS:
        pool.Add(text_format.Parse(text, descriptor_pb2.FileDescriptorProto()))
    message: type[Any] = message_factory.GetMessageClass(pool.FindMessageTypeByName("Round"))
    return message


def protobuf(registry: SchemaRegistryClient) -> Writer:
    """Write Foldin's own event as Protobuf, with a reference and the well-known types."""
    serialize = ProtobufSerializer(round_message(), registry, conf=NAMING)
    context = SerializationContext("protobuf", MessageField.VALUE)

    def write(r: Round) -> Iterator[Record]:
        took = duration_pb2.Duration(seconds=r.millis // 1000, nanos=r.millis % 1000 * 10**6)
        at = timestamp_pb2.Timestamp(seconds=r.at // 1000, nanos=r.at % 1000 * 10**6)
        ids = {"player_id": r.player, "game_id": r.game, "round_id": r.id}
        message = round_message()(**ids, seconds=took, voided=r.voided, timestamp=at)
        yield Record(r.player.encode(), serialize(message, context))

    return write


def wallet(_: SchemaRegistryClient, unpaid: bool = False) -> Writer:
    """Write a bet and a win for each round, and a rollback for each void. With unpaid, add play that must not count."""

    def write(r: Round) -> Iterator[Record]:
        bet = {"kind": "bet", "user": r.player, "game_code": r.game, "round": r.id, "amount": "0.50", "mode": "real"}
        values: list[dict[str, Any]] = [bet | {"spin_ms": r.millis}, bet | {"kind": "win", "amount": "1.20"}]
        if r.voided:
            values = [bet | {"kind": "rollback", "amount": "-0.50"}]
        elif unpaid:
            values += [bet | {"round": f"d{r.id}", "mode": "demo"}, bet | {"round": f"f{r.id}", "amount": "0.00"}]
        for value in values:
            yield Record(r.player.encode(), orjson.dumps(value | {"created_at": r.at}))

    return write


def debezium(registry: SchemaRegistryClient, framed: bool = False) -> Writer:
    """Write the changes of a table whose rows are opened, settled, and at times voided and then deleted."""
    columns = dict.fromkeys(("id", "user_id", "game_code", "status"), "string")
    row_schema = record_schema("Value", **columns, duration_ms=["null", "int"], finished_at=["null", "long"])
    schema = record_schema("Envelope", before=["null", row_schema], after=["null", "Value"], op="string", ts_ms="long")
    serialize = AvroSerializer(registry, json.dumps(schema), conf=NAMING)
    context = SerializationContext("debezium", MessageField.VALUE)

    def write(r: Round) -> Iterator[Record]:
        row: dict[str, Any] = {"id": r.id, "user_id": r.player, "game_code": r.game, "status": "settled"}
        row |= {"duration_ms": r.millis, "finished_at": r.at * 1000}
        opened, voided = row | {"status": "open", "duration_ms": None, "finished_at": None}, row | {"status": "voided"}
        changes = [("c", None, opened), ("u", opened, row), ("u", row, row)]
        key = orjson.dumps({"id": r.id})
        for op, before, after in [("u", row, voided), ("d", voided, None)] if r.voided else changes:
            envelope = {"before": before, "after": after, "op": op, "ts_ms": r.at}
            yield Record(key, serialize(envelope, context) if framed else orjson.dumps(envelope))
        if r.voided:
            yield Record(key, None)

    return write


@dataclass(frozen=True)
class Way:
    """A way to write the log, and the flags that read it."""

    writer: Callable[[SchemaRegistryClient], Writer]
    flags: str = ""
    recipe: bool = False  # docs/mapping.md gives the flags


COMPUTED = """--compute 'voided=kind == "rollback"' --compute 'seconds=(spin_ms ?? 0) / 1000'"""
WALLET = (
    "--field player_id=user --field game_id=game_code --field round_id=round --field timestamp=created_at "
    f"--where kind=bet --where kind=rollback {COMPUTED}"
)
UNPAID = """--where 'mode!=demo' --compute 'rounds=kind == "bet" && float(amount) == 0 ? 0 : 1'"""
DEBEZIUM = (
    "--field player_id=after.user_id --field game_id=after.game_code --field round_id=after.id "
    "--field timestamp=after.finished_at --where after.status=settled --where after.status=voided "
    """--compute 'voided=after.status == "voided"' --compute 'seconds=after.duration_ms / 1000'"""
)
NESTED = """--field 'player_id=$key' --field 'game_id=games[0].code' --compute 'voided=kind == "VOIDED"'"""
WAYS = {
    "JSON": Way(plain),
    "Avro": Way(avro),
    "Protobuf": Way(protobuf, "--where kind=REAL"),
    "JSON, two computed fields": Way(computed, COMPUTED),
    "JSON Schema": Way(json_schema),
    "Avro with a reference, and schemas in headers": Way(avro_nested, NESTED),
    "Wallet": Way(wallet, WALLET, recipe=True),
    "Wallet with demo play and free spins": Way(lambda r: wallet(r, unpaid=True), f"{WALLET} {UNPAID}", recipe=True),
    "Debezium": Way(debezium, DEBEZIUM, recipe=True),
    "Debezium in Avro": Way(lambda r: debezium(r, framed=True), DEBEZIUM, recipe=True),
}
