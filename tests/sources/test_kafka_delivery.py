"""Offsets, kills, logins and publishing, against a real Kafka broker."""

import collections
import json
import os
import random
import signal
import threading
import time

import pytest
from brokers import PASSWORD
from commands import refusal, sql, succeed
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewPartitions
from serving import eventually, ingot
from topics import pipe, set_aside


def test_only_committed_messages_are_read(tmp_path, kafka):
    topic = kafka.new_topic()
    producer = Producer(kafka.client | {"transactional.id": topic})
    producer.init_transactions(30)
    for n, end in enumerate([producer.commit_transaction, producer.abort_transaction, lambda: None]):
        producer.begin_transaction()
        producer.produce(topic, json.dumps({"n": n}))
        producer.flush()
        end()
    pipe(tmp_path, kafka, topic)
    assert sql(tmp_path, "SELECT n FROM t") == [[0]]
    producer.commit_transaction()
    eventually(lambda: sql(tmp_path, "REFRESH PIPE p; SELECT n FROM t") == [[0], [2]])


def test_kills_and_new_partitions_lose_and_double_nothing(tmp_path, kafka, serve):
    topic, copy = kafka.new_topic(), kafka.new_topic(2)
    pipe(tmp_path, kafka, topic, before=f"CREATE TABLE t (n INT) PUBLISH_TO = 'kafka://bus/{copy}'")
    is_done, sent, dice = threading.Event(), [], random.Random(3)

    def write():
        # With more batches in flight, the producer itself can lose the first one for a new partition.
        settings = {"enable.idempotence": True, "max.in.flight": 1, "topic.metadata.refresh.interval.ms": 200}
        producer = Producer(kafka.client | settings)
        while not is_done.wait(0.002):
            producer.produce(topic, json.dumps({"n": len(sent)}), str(len(sent)))
            sent.append(len(sent))
        assert producer.flush(60) == 0

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for kill in range(int(os.environ.get("INGOT_KILLS", "6"))):
            server = serve()
            if kill == 1:
                kafka.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
                kafka.await_partitions(topic, 3)
                time.sleep(1)
            if kill % 20 == 3:
                kafka.kill()
                kafka.start()
            wanted = len(sent)
            with server.connect() as db:
                eventually(
                    lambda db=db, wanted=wanted: db.execute("SELECT COUNT(*) FROM t").fetchone()[0] >= wanted, 60
                )
            time.sleep(dice.uniform(0, 1.5))
            assert 'ingot_source_lag_offsets{pipe="p"}' in server.http("/metrics")[1]
            server.stop(signal.SIGKILL)
    finally:
        is_done.set()
        writer.join()
    assert sql(tmp_path, "REFRESH PIPE p; SELECT n FROM t ORDER BY 1") == [[n] for n in sent]
    assert sql(tmp_path, "SELECT COUNT(DISTINCT METADATA$FILENAME) FROM t") == [[3]]
    eventually(lambda: sorted(value.get("n", -1) for _, _, value in kafka.committed(copy)) == sent)


def test_offsets_stay_with_the_table(tmp_path, kafka):
    topic = kafka.new_topic()
    kafka.send(topic, {"n": 1})
    pipe(tmp_path, kafka, topic, "START = LATEST")
    kafka.send(topic, {"n": 2})
    sql(tmp_path, "DROP PIPE p")
    pipe(tmp_path, kafka, topic)
    assert sql(tmp_path, "SELECT n FROM t") == [[2]]
    regrouped = f"CREATE OR REPLACE PIPE p AS COPY INTO t FROM CONNECTION bus TOPIC = '{topic}' GROUP = '{topic}'"
    assert sql(tmp_path, regrouped + "; REFRESH PIPE p; SELECT n FROM t") == [[2]]
    sql(tmp_path, "DROP PIPE p")
    pipe(tmp_path, kafka, topic)
    assert sql(tmp_path, "DROP TABLE t; REFRESH PIPE p; SELECT n FROM t") == [[1], [2]]


def test_a_start_at_the_end_of_an_empty_topic_is_remembered(tmp_path, kafka):
    topic = kafka.new_topic()
    sql(
        tmp_path,
        f"""CREATE CONNECTION bus TYPE = KAFKA BROKERS = '{kafka.address}';
        CREATE PIPE p RESET_KAFKA_GROUP_OFFSETS = 'latest' AS COPY INTO t FROM CONNECTION bus TOPIC = '{topic}'""",
    )
    kafka.send(topic, {"n": 1})
    assert sql(tmp_path, "REFRESH PIPE p; SELECT n FROM t") == [[1]]


def test_a_published_row_is_json_and_its_faults_are_named(tmp_path, kafka):
    topic = kafka.new_topic()
    url = f"kafka://{kafka.address}/{topic}"
    sql(
        tmp_path, f"""CREATE TABLE t PUBLISH_TO = '{url}' AS SELECT ['inf'::DOUBLE, '-inf'::DOUBLE] AS l, '"NaN' AS s"""
    )
    assert [list(value.values())[2:] for _, _, value in kafka.committed(topic)] == [[["inf", "-inf"], '"NaN']]
    for change in ("INSERT INTO t SELECT NULL, LISTAGG(md5(range::TEXT)) FROM range(100000)", "DELETE FROM t"):
        assert "max.message.bytes" in ingot(tmp_path, "sql", "-c", change).stderr
    assert "is no longer published" in ingot(tmp_path, "sql", "-c", "CREATE OR REPLACE TABLE t (id INT)").stderr


def test_messages_that_kafka_removed_unread_stop_the_pipe_until_that_is_accepted(tmp_path, kafka):
    topic = kafka.new_topic()
    kafka.send(topic, {"n": 0})
    pipe(tmp_path, kafka, topic)
    kafka.send(topic, {"n": 1}, {"n": 2}, {"n": 3})
    assert "3 offsets behind" in succeed(tmp_path, "status")
    for done in kafka.admin.delete_records([TopicPartition(topic, 0, 3)]).values():
        done.result()
    message = refusal(tmp_path, "sql", "-c", "REFRESH PIPE p")
    assert "offsets 1 to 2" in message and "offsets 1 to 2" in refusal(tmp_path, "status", "--check")
    assert sql(tmp_path, message.split("run ")[1].rstrip(".\n") + "; REFRESH PIPE p; SELECT n FROM t") == [[0], [3]]
    succeed(tmp_path, "status", "--check")


def test_sasl_over_tls_keeps_its_password_secret(tmp_path, kafka, monkeypatch):
    topic = kafka.new_topic()
    kafka.send(topic, {"n": 1})
    connection = f"CREATE OR REPLACE CONNECTION bus TYPE = KAFKA BROKERS = '{kafka.secure_address}' USER = 'ann' PASSWORD_ENV = 'BUS'"
    trusting = f"{connection} SSL_CA_FILE = '{kafka.certificate}'"
    copy = f"; CREATE OR REPLACE PIPE p AS COPY INTO t FROM CONNECTION bus TOPIC = '{topic}'"
    monkeypatch.setenv("BUS", PASSWORD + "x")
    said = [refusal(tmp_path, "sql", "-c", statement + copy) for statement in (connection, trusting)]
    assert "certificate" in said[0] and "Authentication failed" in said[1]
    monkeypatch.setenv("BUS", PASSWORD)
    assert sql(tmp_path, trusting + copy + "; SELECT n FROM t") == [[1]]
    singdata = f"""CREATE PIPE s AS COPY INTO raw FROM (SELECT value::string FROM read_kafka('{kafka.secure_address}', '{topic}',
        '', '{topic}', '', '', '', '', 'raw', 'raw', 0, MAP('kafka.security.protocol', 'SASL_SSL', 'kafka.auto.offset.reset', 'earliest',
        'kafka.ssl.ca.location', '{kafka.certificate}', 'kafka.sasl.username', 'ann', 'kafka.sasl.password', '{PASSWORD}')))"""
    said.append(refusal(tmp_path, "sql", "-c", "CREATE TABLE raw (v TEXT);" + singdata))
    assert sql(tmp_path, singdata.replace(PASSWORD, "env:BUS") + "; FROM raw", "--dialect", "singdata") == [
        ['{"n": 1}']
    ]
    assert PASSWORD not in "".join(said)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]


def test_a_singdata_pipe_runs_as_written(tmp_path, kafka):
    topic = kafka.new_topic()
    create = f"""
        CREATE PIPE orders_in VIRTUAL_CLUSTER = 'default' BATCH_INTERVAL_IN_SECONDS = '60' {{}} AS
        COPY INTO orders FROM (
          SELECT j['id']::STRING AS id, j['amount']::DECIMAL(10,2), offset, CAST(headers['h'] AS STRING), CAST(key AS STRING),
                 CAST(`timestamp` AS TIMESTAMP)
          FROM (SELECT partition, offset, headers, key, `timestamp`, parse_json(value::string) AS j
                FROM read_kafka('{kafka.address}', -- bootstrap
                                '{topic}', '', 'group-{topic}', '', '', '', '', 'raw', 'raw', 0,
                                MAP('kafka.security.protocol', 'PLAINTEXT'))));"""
    table = "CREATE OR REPLACE TABLE orders (id STRING, amount DECIMAL(10,2), place BIGINT, h STRING, k STRING, sent TIMESTAMP);"
    kafka.send(topic, {"id": "before", "amount": 1})
    sql(tmp_path, table + create.format(""))
    kafka.send(
        topic,
        ("é", {"id": "ü", "amount": 2.5}, {"headers": {"h": "ß"}}),
        {"id": "b", "amount": "x"},
        {"id": "c", "amount": 3},
    )
    assert sql(tmp_path, "REFRESH PIPE orders_in; SELECT id, amount, place, h, k FROM orders") == [
        ["ü", 2.5, 1, "ß", "é"],
        ["c", 3, 3, None, None],
    ]
    assert [row[0] for row in set_aside(tmp_path)] == [2]
    kafka.send(topic, {"id": "d", "amount": 4})
    for reset, ids in [("", ["d"]), ("RESET_KAFKA_GROUP_OFFSETS = 'earliest'", ["before", "ü", "c", "d"])]:
        assert sql(tmp_path, f"DROP PIPE orders_in; {table} {create.format(reset)} SELECT id FROM orders") == [
            [key] for key in ids
        ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "names no TOPIC"),
        ("TOPIC = 'absent'", "Kafka has no topic absent"),
        ("TOPIC = 't' ENVELOP = UPSERT", "Did you mean ENVELOPE?"),
        ("TOPIC = 't' FILE_FORMAT = (TYPE = PARQUET)", "JSON, CSV or AVRO"),
        ("TOPIC = 't' FILE_FORMAT = (TYPE = AVRO)", "SCHEMA_REGISTRY"),
        ("TOPIC = 't' TOPIC = 'u'", "TOPIC is given twice"),
        ("QUERY = 'SELECT 1'", "has no tables"),
    ],
)
def test_a_wrong_pipe_names_its_fault(tmp_path, kafka, options, message):
    connection = f"CREATE CONNECTION bus TYPE = KAFKA BROKERS = '{kafka.address}';"
    assert message in refusal(
        tmp_path, "sql", "-c", f"{connection} CREATE PIPE p AS COPY INTO t FROM CONNECTION bus {options}"
    )


def test_a_contract_reads_a_topic(tmp_path, kafka, monkeypatch):
    topic = kafka.new_topic()
    monkeypatch.setenv("BROKERS", kafka.address)
    (tmp_path / "clicks.yaml").write_text(f"""
version: 1.0.0
info: {{title: Clicks, target_layer: silver, table_name: clicks}}
source: {{type: stream, options: {{kind: kafka, topic: {topic}, brokers: 'env:BROKERS'}}}}
primary_key: [id]
model: {{fields: [{{name: id, type: int, required: true}}, {{name: page, type: string}}]}}""")
    succeed(tmp_path, "run", "clicks.yaml")
    kafka.send(topic, {"id": 1, "page": "old"}, {"id": "x"}, "{broken", {"id": 2})
    succeed(tmp_path, "run", "clicks.yaml")
    kafka.send(topic, {"id": 1, "page": "new"})
    succeed(tmp_path, "run", "clicks.yaml")
    assert sql(tmp_path, "SELECT id, page FROM silver.clicks ORDER BY 1") == [[1, "new"], [2, None]]
    assert sql(tmp_path, "SELECT COUNT(*) FROM silver.clicks_quarantine") == [[2]]


def replayed(messages):
    """The rows that a reader of the topic has, by partition and then together."""
    partitions = collections.defaultdict(collections.Counter)
    for partition, _, value in messages:
        if value.get("_reset"):
            partitions[partition].clear()
        else:
            partitions[partition][json.dumps(list(value.values())[2:])] += value["_diff"]
            assert min(partitions[partition].values()) >= 0
    return sorted(json.loads(row) for row in sum(partitions.values(), collections.Counter()).elements())


def test_a_published_table_is_replayed_from_its_topic(tmp_path, kafka):
    topic = kafka.new_topic(3)
    sql(
        tmp_path,
        f"""
        CREATE CONNECTION bus TYPE = KAFKA BROKERS = '{kafka.address}';
        CREATE TABLE t (id INT PRIMARY KEY, n DECIMAL(20, 2), f DOUBLE); INSERT INTO t VALUES (1, 0.5, 'nan'), (2, 123456789012345678.91, 1);
        ALTER TABLE t SET PUBLISH_TO = 'kafka://bus/{topic}'; UPDATE t SET n = 7 WHERE id = 2""",
    )
    messages = sorted(kafka.committed(topic), key=lambda message: message[1])
    assert [(key, list(value.values())) for _, key, value in messages] == [
        (b'{"id":1}', [1, 1, 1, 0.5, "nan"]),
        (b'{"id":2}', [1, 1, 2, 123456789012345678.91, 1]),
        (b'{"id":2}', [2, -1, 2, 123456789012345678.91, 1]),
        (b'{"id":2}', [2, 1, 2, 7, 1]),
    ]
    backup = (tmp_path / "warehouse.ingot").read_bytes()
    for change in (
        "DELETE FROM t WHERE id = 1",
        None,
        "ALTER TABLE t ADD c INT DEFAULT 3",
        "ERASE FROM t WHERE id = 2",
        f"CREATE OR REPLACE TABLE t PUBLISH_TO = 'kafka://bus/{topic}' AS SELECT 5 AS id",
    ):
        if not change:
            (tmp_path / "warehouse.ingot").write_bytes(backup)
        rows = sql(tmp_path, f"{change or 'INSERT INTO t VALUES (3, 3, 3)'}; FROM t ORDER BY 1")
        assert replayed(kafka.committed(topic)) == rows, change


def test_kafka_knows_what_was_published_though_the_warehouse_never_heard(tmp_path, kafka):
    topic = kafka.new_topic()
    connection = "CREATE OR REPLACE CONNECTION bus TYPE = KAFKA BROKERS_ENV = 'BROKERS'"
    unpublished = ingot(
        tmp_path, "sql", "-c", f"{connection}; CREATE TABLE t PUBLISH_TO = 'kafka://bus/{topic}' AS SELECT 1 AS n"
    )
    assert "BROKERS is not set" in unpublished.stderr
    before = (tmp_path / "warehouse.ingot").read_bytes()
    for _ in range(2):
        (tmp_path / "warehouse.ingot").write_bytes(before)
        assert (
            ingot(
                tmp_path, "sql", "-c", "REFRESH ALL DYNAMIC TABLES", env=os.environ | {"BROKERS": kafka.address}
            ).returncode
            == 0
        )
    assert [value for _, _, value in kafka.committed(topic)] == [{"_version": 1, "_diff": 1, "n": 1}]


def test_the_manuals_examples(tmp_path, kafka, run_page, monkeypatch):
    clicks, customers, revenue = (kafka.new_topic() for _ in range(3))
    kafka.send(clicks, {"page": "/"})
    monkeypatch.setenv("BROKERS", kafka.address)
    names = {"'clicks'": f"'{clicks}'", "topic: clicks": f"topic: {clicks}", "shop.public.customers": customers}
    names |= {"kafka.example.com:9092": kafka.address, "bus/revenue": f"bus/{revenue}"}
    run_page("kafka.md", names)
    assert sql(tmp_path, "SELECT page FROM raw_clicks JOIN silver.clicks USING (page)") == [["/"]]
    sql(
        tmp_path,
        "DROP CONNECTION bus; CREATE SCHEMA gold; CREATE DYNAMIC TABLE gold.revenue AS SELECT COUNT(*) AS n FROM raw_clicks",
    )
    run_page("subscriptions.md", names)
    assert replayed(kafka.committed(revenue)) == [[1]]
