"""PostgreSQL and Kafka as companions of a soak. Each rewrites a fixed set of keys, and then compares the totals."""

import itertools
import json
import time

from brokers import Broker
from confluent_kafka import Producer
from serving import Postgres, Server, eventually

KEYS = 1000
PAUSE_SECONDS = 0.02


def goes_on(server: Server, deadline: float) -> bool:
    return time.monotonic() < deadline and server.process.poll() is None


def follow(server: Server, pipe: str, table: str) -> None:
    with server.connect() as db:
        db.execute(pipe)
        db.execute(f"CREATE DYNAMIC TABLE {table}_total TARGET_LAG = '1 second' AS SELECT SUM(n) AS n FROM {table}")


def await_total(server: Server, table: str, total: int) -> None:
    with server.connect() as db:
        eventually(lambda: db.execute(f"SELECT n FROM {table}_total").fetchone() == (total,))


def replicate(postgres: Postgres, server: Server, deadline: float) -> None:
    with postgres.connect() as db:
        db.execute(f"CREATE TABLE stock AS SELECT generate_series(1, {KEYS}) AS id, 0 AS n")
        db.execute("ALTER TABLE stock ADD PRIMARY KEY (id)")
        pipe = f"""CREATE CONNECTION shop TYPE = POSTGRES URL = '{postgres.uri}';
            CREATE PIPE stock_in AS REPLICATE INTO public FROM CONNECTION shop"""
        follow(server, pipe, "stock")
        updates = 0
        while goes_on(server, deadline):
            updates += db.execute("UPDATE stock SET n = n + 1 WHERE id = %s", [updates % KEYS + 1]).rowcount
            time.sleep(PAUSE_SECONDS)
    await_total(server, "stock", updates)


def consume(kafka: Broker, server: Server, deadline: float) -> None:
    topic, producer = kafka.new_topic(), Producer(kafka.client | {"enable.idempotence": True})
    latest = {0: 0}
    kafka.send(topic, ("0", {"n": 0}))
    pipe = f"""CREATE CONNECTION bus TYPE = KAFKA BROKERS = '{kafka.address}';
        CREATE PIPE readings_in AS COPY INTO readings FROM CONNECTION bus TOPIC = '{topic}' ENVELOPE = UPSERT"""
    follow(server, pipe, "readings")
    for count in itertools.takewhile(lambda _: goes_on(server, deadline), itertools.count()):
        latest[count % KEYS] = count
        producer.produce(topic, json.dumps({"n": count}), str(count % KEYS))
        producer.poll(0)
        time.sleep(PAUSE_SECONDS)
    producer.flush(60)
    await_total(server, "readings", sum(latest.values()))
