"""Formats, upserts and Debezium's envelope, against a real Kafka broker."""

import base64
import datetime
import io
import random
import time
from decimal import Decimal

import fastavro
import pytest
from brokers import running_registry
from commands import refusal, sql, succeed
from topics import pipe, set_aside

UNCHANGED = "__debezium_unavailable_value"


def test_json_with_the_columns_of_its_messages(tmp_path, kafka):
    topic = kafka.new_topic(2)
    more = {"partition": 1, "timestamp": 1_767_225_600_123, "headers": [("trace", b"ab"), ("raw", b"\xff")]}
    kafka.send(topic, ("k", {"id": 1, "page": "/", "tags": ["a"]}, more))
    pipe(tmp_path, kafka, topic, "FILE_FORMAT = (TYPE = JSON)")
    assert sql(tmp_path, "FROM t") == [
        [1, "/", ["a"], "k", {"trace": "ab", "raw": "\\xff"}, 1, 0, "2026-01-01 00:00:00.123+00"]
    ]
    kafka.send(topic, (None, '{\n "id": 2.5,\n "referrer": "x"}', {"partition": 0}))
    assert sql(tmp_path, "REFRESH PIPE p; SELECT id, referrer, METADATA$FILENAME FROM t ORDER BY 1") == [
        [1, None, f"{topic}/1"],
        [2.5, "x", f"{topic}/0"],
    ]
    assert sql(tmp_path, "REFRESH PIPE p") == []


def test_a_bad_message_is_kept_aside_with_its_offset(tmp_path, kafka):
    topic = kafka.new_topic()
    wide = {f"k{i}": 1 for i in range(2000)}
    kafka.send(
        topic,
        {"id": 1},
        "{not json",
        b"\xff\x00",
        "[1]",
        {"id": "abc"},
        None,
        {"id": None, "n": 1},
        wide,
        '{"id":1,"ID":2}',
        {"id": 2},
    )
    assert "8 bad messages" in pipe(tmp_path, kafka, topic, before="CREATE TABLE t (id INT NOT NULL)")
    assert sql(tmp_path, "SELECT id FROM t") == [[1], [2]]
    kept = set_aside(tmp_path)
    assert [row[0] for row in kept] == list(range(1, 9))
    assert [row[2] for row in kept[:4]] == ["{not json", "\\xff\\x00", "[1]", '{"id": "abc"}']
    assert "column id" in kept[3][1] and "NOT NULL" in kept[5][1]
    assert sql(tmp_path, "REFRESH PIPE p") == [] and len(set_aside(tmp_path)) == 8
    succeed(tmp_path, "status", "--check")


def test_a_table_of_one_variant_takes_whole_documents(tmp_path, kafka):
    topic = kafka.new_topic()
    kafka.send(topic, {"a": {"b": 1}}, "[2]")
    pipe(tmp_path, kafka, topic, before="CREATE TABLE t (v VARIANT)")
    assert sql(tmp_path, "FROM t") == [[{"a": {"b": 1}}], [[2]]]


def test_csv_fills_the_columns_in_order(tmp_path, kafka):
    topic = kafka.new_topic()
    kafka.send(topic, '1;"a;b";2026-01-31', "2;;", "3;c", "4;d;2026-02-01\n5;e;2026-02-02\n", "x;f;")
    pipe(
        tmp_path,
        kafka,
        topic,
        "FILE_FORMAT = (TYPE = CSV FIELD_DELIMITER = ';')",
        "CREATE TABLE t (id INT, _kafka_offset BIGINT, s TEXT, d DATE)",
    )
    assert sql(tmp_path, "FROM t") == [
        [1, 0, "a;b", "2026-01-31"],
        [2, 1, None, None],
        [4, 3, "d", "2026-02-01"],
        [5, 3, "e", "2026-02-02"],
    ]
    assert [row[0] for row in set_aside(tmp_path)] == [2, 4]


@pytest.fixture(scope="module")
def registry():
    with running_registry() as running:
        yield running


def avro_writer(registry, schema):
    frame = b"\0" + registry.register(schema).to_bytes(4, "big")

    def write(record):
        fastavro.schemaless_writer(out := io.BytesIO(), schema, record)
        return frame + out.getvalue()

    return write


def record(name, **fields):
    return {
        "type": "record",
        "name": name,
        "namespace": "shop",
        "fields": [{"name": k, "type": v} for k, v in fields.items()],
    }


def test_avro_with_logical_types_and_a_schema_that_evolves(tmp_path, kafka, registry):
    fields = {
        "id": "int",
        "note": ["null", "string"],
        "ratio": "double",
        "raw": "bytes",
        "amount": {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 4},
        "day": {"type": "int", "logicalType": "date"},
        "at": {"type": "long", "logicalType": "timestamp-micros"},
        "state": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]},
        "lines": {"type": "array", "items": record("Line", state="State", prices={"type": "map", "values": "float"})},
    }
    old, new = (
        avro_writer(registry, record("Order", **fields)),
        avro_writer(registry, record("Order", **fields | {"id": "long", "ok": "boolean"})),
    )
    order = {
        "id": 1,
        "note": "007",
        "ratio": 0.1,
        "raw": b"\x00\xff",
        "amount": Decimal("-12345678901234567890.0125"),
        "day": datetime.date(1969, 12, 31),
        "at": datetime.datetime(2026, 1, 31, 12, 0, 0, 5, datetime.UTC),
        "state": "PAID",
        "lines": [{"state": "NEW", "prices": {"a": 1.5}}],
    }
    topic, dice = kafka.new_topic(), random.Random(1)
    kafka.send(topic, old(order))
    pipe(tmp_path, kafka, topic, "FILE_FORMAT = (TYPE = AVRO)", settings=f"SCHEMA_REGISTRY = '{registry.url}'")
    damaged = [old(order)[:5] + dice.randbytes(dice.randrange(40)) for _ in range(300)]
    kafka.send(
        topic,
        b"\0\0\0\x27\x0fx",
        "{}",
        old(order) + b"x",
        *damaged,
        new(order | {"id": 2**40, "note": None, "ok": True}),
    )
    columns = 'id, note, ratio, raw, amount::VARCHAR, day, "at", state, lines, ok'
    same = [
        0.1,
        "\\x00\\xFF",
        "-12345678901234567890.0125",
        "1969-12-31",
        "2026-01-31 12:00:00.000005+00",
        "PAID",
        order["lines"],
    ]
    assert sql(tmp_path, f"REFRESH PIPE p; SELECT {columns} FROM t", "--dialect", "duckdb") == [
        [1, "007", *same, None],
        [2**40, None, *same, True],
    ]
    assert [row[1] for row in set_aside(tmp_path)[:3]] == [
        "the registry has no schema 9999",
        "it does not begin with the id of an Avro schema",
        "its bytes do not fit its Avro schema",
    ]


def avro_long(number):
    fastavro.schemaless_writer(out := io.BytesIO(), "long", number)
    return out.getvalue()


def test_avro_that_decodes_past_a_limit_is_set_aside(tmp_path, kafka, registry):
    topic = kafka.new_topic()
    nulls = avro_writer(registry, record("Nulls", id="int", more={"type": "array", "items": "null"}))
    chain = avro_writer(registry, record("Chain", id="int", more=["null", "Chain"]))

    def with_nulls(key, count):
        """A null takes no bytes in Avro, and five in JSON."""
        return nulls({"id": key, "more": []})[:-1] + avro_long(count) + b"\0"

    def with_links(key, count):
        """The union and the record in it are a level each."""
        return chain({"id": key, "more": None})[:-1] + b"\2\0" * count + b"\0"

    past = [with_nulls(1, 64 * 2**20 // 5), with_nulls(2, 2**62), with_links(3, 100), with_links(4, 100_000)]
    kafka.send(topic, *past, with_links(5, 99), with_nulls(6, 1000))
    pipe(tmp_path, kafka, topic, "FILE_FORMAT = (TYPE = AVRO)", settings=f"SCHEMA_REGISTRY = '{registry.url}'")
    assert sql(tmp_path, "SELECT id FROM t ORDER BY id") == [[5], [6]]
    reasons = [reason for _, reason, _ in set_aside(tmp_path)]
    assert reasons == ["as JSON, it has more than 67,108,864 bytes"] * 2 + ["it has more than 200 levels"] * 2


def test_a_wrong_registry_stops_the_pipe_and_sets_nothing_aside(tmp_path, kafka, registry):
    topic = kafka.new_topic()
    pipe(tmp_path, kafka, topic, "FILE_FORMAT = (TYPE = AVRO)", settings=f"SCHEMA_REGISTRY = '{registry.url}/typo'")
    kafka.send(topic, avro_writer(registry, record("One", id="int"))({"id": 1}))
    assert "SCHEMA_REGISTRY" in refusal(tmp_path, "sql", "-c", "REFRESH PIPE p")
    mended = (
        f"CREATE OR REPLACE CONNECTION bus TYPE = KAFKA BROKERS = '{kafka.address}' SCHEMA_REGISTRY = '{registry.url}'"
    )
    assert sql(tmp_path, f"{mended}; REFRESH PIPE p; SELECT id FROM t") == [[1]]


def test_debezium_in_avro(tmp_path, kafka, registry):
    row = record("Value", id="int", at={"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"})
    key = avro_writer(registry, record("Key", id="int"))
    value = avro_writer(registry, record("Envelope", before=["null", row], after=["null", "Value"], op="string"))
    topic = kafka.new_topic()
    kafka.send(
        topic,
        *[(key({"id": i}), value({"before": None, "after": {"id": i, "at": 1_500_000}, "op": "r"})) for i in (1, 2)],
        (key({"id": 1}), value({"before": {"id": 1, "at": 0}, "after": None, "op": "d"})),
        (key({"id": 1}), None),
    )
    pipe(
        tmp_path,
        kafka,
        topic,
        "FILE_FORMAT = (TYPE = AVRO) ENVELOPE = DEBEZIUM",
        settings=f"SCHEMA_REGISTRY = '{registry.url}'",
    )
    assert sql(tmp_path, 'SELECT id, "at", _kafka_key FROM t') == [[2, "1970-01-01 00:00:01.5", '{"id":2}']]


@pytest.mark.parametrize("executor", ["native", "sql"])
def test_upserts_by_key_equal_a_dictionary(tmp_path, kafka, executor, monkeypatch):
    monkeypatch.setenv("INGOT_EXECUTOR", executor)
    topic, dice, expected = kafka.new_topic(3), random.Random(2), {}
    pipe(tmp_path, kafka, topic, "ENVELOPE = UPSERT", "CREATE TABLE t (n INT)")
    for _ in range(4):
        messages = [
            (f"k{dice.randrange(30)}", dice.choice([None, {"n": "bad"}, *[{"n": dice.randrange(99)}] * 3]))
            for _ in range(80)
        ]
        kafka.send(topic, *messages)
        expected |= {key: value and value["n"] for key, value in messages if value != {"n": "bad"}}
        assert dict(sql(tmp_path, "REFRESH PIPE p; SELECT _kafka_key, n FROM t")) == {
            k: n for k, n in expected.items() if n is not None
        }


def test_a_key_that_moves_to_a_new_partition_keeps_its_latest_value(tmp_path, kafka):
    topic = kafka.new_topic(2)
    pipe(tmp_path, kafka, topic, "ENVELOPE = UPSERT")
    now = int(time.time() * 1000)
    kafka.send(
        topic,
        ("a", {"n": 2}, {"partition": 0, "timestamp": now}),
        ("a", {"n": 1}, {"partition": 1, "timestamp": now - 5}),
    )
    assert sql(tmp_path, "REFRESH PIPE p; SELECT n FROM t") == [[2]]
    kafka.send(topic, ("a", {"n": 0}, {"partition": 1, "timestamp": now - 1}))
    assert sql(tmp_path, "REFRESH PIPE p; SELECT n FROM t") == [[2]]


def debezium(op, key, after=None, before=None):
    amount = {
        "field": "amount",
        "type": "bytes",
        "name": "org.apache.kafka.connect.data.Decimal",
        "parameters": {"scale": "2", "connect.decimal.precision": "9"},
    }
    fields = [
        {"field": "id", "type": "int32"},
        amount,
        {"field": "day", "type": "int32", "name": "io.debezium.time.Date"},
        {"field": "note", "type": "string"},
    ]

    def row(values):
        return values and {
            "id": key,
            "amount": base64.b64encode(values[0].to_bytes(3, "big", signed=True)).decode(),
            "day": 1,
            "note": values[1],
        }

    schema = {
        "type": "struct",
        "fields": [{"field": side, "type": "struct", "fields": fields} for side in ("before", "after")],
    }
    return (
        key and {"schema": {"type": "struct"}, "payload": {"id": key}},
        {"schema": schema, "payload": {"before": row(before), "after": row(after), "op": op}},
    )


def test_debezium_with_schema_blocks_unchanged_values_and_truncate(tmp_path, kafka):
    topic, rows = kafka.new_topic(), "REFRESH PIPE p; SELECT id, amount, day, note FROM t ORDER BY 1"
    kafka.send(
        topic,
        debezium("r", 1, (-1050, "long")),
        debezium("c", 2, (1, "two")),
        debezium("c", 3, (3, "three")),
        debezium("u", 2, (2, UNCHANGED)),
        debezium("d", 3, before=(3, None)),
        (debezium("d", 3)[0], None),
        {"id": 9},
    )
    pipe(tmp_path, kafka, topic, "ENVELOPE = DEBEZIUM")
    assert sql(tmp_path, rows) == [[1, -10.5, "1970-01-02", "long"], [2, 0.02, "1970-01-02", "two"]]
    assert [row[0] for row in set_aside(tmp_path)] == [6]
    kafka.send(topic, debezium("u", 1, (5, UNCHANGED)), debezium("u", 1, (6, UNCHANGED)), debezium("u", 2, (2, "new")))
    assert sql(tmp_path, rows) == [[1, 0.06, "1970-01-02", "long"], [2, 0.02, "1970-01-02", "new"]]
    kafka.send(topic, debezium("c", 4, (4, "")), debezium("t", None), debezium("c", 5, (5, "")))
    assert sql(tmp_path, rows) == [[5, 0.05, "1970-01-02", ""]]


def test_debezium_without_keys_goes_by_the_named_columns(tmp_path, kafka):
    topic = kafka.new_topic()
    events = [
        (None, {"id": 1, "n": "1.50"}, "c"),
        (None, {"id": 2, "n": "2.50"}, "c"),
        ({"id": 1}, {"id": 3, "n": "3.50"}, "u"),
        ({"id": 2}, None, "d"),
        (None, {"id": 4, "n": "1234"}, "c"),
    ]
    kafka.send(topic, *[dict(zip(("before", "after", "op"), event, strict=True)) for event in events])
    pipe(tmp_path, kafka, topic, "ENVELOPE = DEBEZIUM KEY = (id)", "CREATE TABLE t (id INT, n DECIMAL(9, 2))")
    assert sql(tmp_path, "SELECT id, n FROM t") == [[3, 3.5]]
    assert "may be in base64" in set_aside(tmp_path)[0][1]


def test_a_tombstone_finds_its_row_by_the_fields_of_key(tmp_path, kafka):
    topic = kafka.new_topic()
    kafka.send(
        topic, {"id": 1.0}, {"id": 2}, {"id": 3}, {"id": 3.0}, ('{"id": 1}', None), ("2", None), ('{"x": 3}', None)
    )
    pipe(tmp_path, kafka, topic, "ENVELOPE = UPSERT KEY = (id)")
    assert sql(tmp_path, "SELECT id FROM t") == [[3]]
    assert [reason for _, reason, _ in set_aside(tmp_path)] == ["it deletes a row, but has no value for its key id"]
    rekeyed = f"CREATE OR REPLACE PIPE p AS COPY INTO t FROM CONNECTION bus TOPIC = '{topic}' ENVELOPE = UPSERT"
    assert "another ENVELOPE or KEY" in refusal(tmp_path, "sql", "-c", rekeyed + "; REFRESH PIPE p")


def test_an_envelope_needs_a_table_to_itself(tmp_path, kafka):
    one, other = kafka.new_topic(), kafka.new_topic()
    kafka.send(one, ("k", {"n": 1}))
    kafka.send(other, ("k", {"n": 2}))
    pipe(tmp_path, kafka, one, "ENVELOPE = UPSERT")
    second = f"CREATE PIPE q AS COPY INTO t FROM CONNECTION bus TOPIC = '{other}' ENVELOPE = UPSERT"
    assert "also fills" in refusal(tmp_path, "sql", "-c", second)
    assert sql(tmp_path, "SELECT n FROM t") == [[1]]


def test_a_message_with_too_many_fields_leaves_no_trace(tmp_path, kafka):
    topic = kafka.new_topic()
    wide, wider = ({f"k{i}": 1 for i in range(count)} for count in (1001, 20_000))
    kafka.send(topic, wide, wide, wider, {"n": 1})
    pipe(tmp_path, kafka, topic)
    assert [offset for offset, _, _ in set_aside(tmp_path)] == [0, 1, 2]
    assert [row[0] for row in sql(tmp_path, "FROM t")] == [1]
