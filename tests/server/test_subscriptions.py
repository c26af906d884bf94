"""SUBSCRIBE, over the Postgres port and on the command line."""

import asyncio
import collections
import itertools
import random
import threading
import time

import asyncpg
import psycopg
import pytest
from serving import eventually, ingot


@pytest.fixture
def table(db):
    db.execute("CREATE TABLE t (id INT, note TEXT); INSERT INTO t VALUES (1, 'a'), (1, 'a')")
    return db


def subscriptions(db):
    return db.execute("SELECT COUNT(*) FROM sys.activity WHERE query_text LIKE 'SUBSCRIBE%'").fetchone()[0]


def test_the_rows_and_then_every_change(server, table):
    reader = server.connect(autocommit=False)
    with reader.cursor().copy("COPY (SUBSCRIBE TO t) TO STDOUT") as stream:
        rows = stream.rows()
        assert list(itertools.islice(rows, 2)) == [("1", "1", "1", "a")] * 2
        for change in (
            "INSERT INTO t VALUES (2, NULL)",
            "UPDATE t SET note = note",
            "UPDATE t SET note = 'b' WHERE id = 2",
            "DELETE FROM t WHERE id = 2",
        ):
            table.execute(change)
        assert list(itertools.islice(rows, 4)) == [
            ("2", "1", "2", None),
            ("4", "-1", "2", None),
            ("4", "1", "2", "b"),
            ("5", "-1", "2", "b"),
        ]
        assert subscriptions(table) == 1
        reader.cancel()
        with pytest.raises(psycopg.errors.QueryCanceled):
            next(rows)
    reader.rollback()
    assert reader.execute("SELECT 1").fetchone() == (1,) and subscriptions(table) == 0


def test_a_reader_that_resumes_from_its_last_mark_has_the_table(server, shop):
    dice, is_done = random.Random(1), threading.Event()

    def write():
        with server.connect() as db:
            while not is_done.wait(0.005):
                db.execute(f"INSERT INTO orders VALUES (3, 'c{dice.randrange(9)}', 1, NULL)")
                db.execute("REFRESH DYNAMIC TABLE gold.spend")

    rows, start = collections.Counter(), ""

    def read(clause, count):
        nonlocal start
        pending = []
        with server.connect() as db:
            for version, diff, *row in itertools.islice(
                db.cursor().stream(f"SUBSCRIBE TO gold.spend {start} {clause} WITH PROGRESS"), count
            ):
                pending.append((tuple(row), diff))
                while diff == 0 and pending:
                    rows.update(dict([pending.pop()]))
                    start = f"AFTER VERSION {version}"

    writer = threading.Thread(target=write)
    writer.start()
    for _ in range(10):
        read("", dice.randrange(1, 40))
    is_done.set()
    writer.join()
    read(f"UNTIL VERSION {shop.execute('DESC HISTORY gold.spend').fetchone()[0]}", None)
    assert +rows == collections.Counter(shop.execute("FROM gold.spend")) and not -rows


def test_a_portal_gives_typed_rows(server, table):
    async def read():
        connection = await asyncpg.connect(server.uri)
        async with connection.transaction():
            cursor = await connection.cursor("SUBSCRIBE t WITHOUT SNAPSHOT WITH PROGRESS")
            first = await cursor.fetchrow()
            table.execute("INSERT INTO t VALUES (2, 'b')")
            return dict(first), tuple(await cursor.fetchrow())

    assert asyncio.run(read()) == ({"_version": 1, "_diff": 0, "id": None, "note": None}, (2, 1, 2, "b"))


def test_a_stalled_subscriber_holds_nobody_back(server, db):
    db.execute(
        "CREATE TABLE t DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT range AS id, REPEAT('x', 200) AS note FROM range(200000)"
    )
    stalled = server.connect()
    stalled.pgconn.send_query(b"COPY (SUBSCRIBE TO t) TO STDOUT")
    eventually(lambda: subscriptions(db) == 1)
    time.sleep(1)
    # Each of these waits for every open snapshot, or is refused while there is one.
    for statement in ("DELETE FROM t WHERE id < 10", "ERASE FROM t WHERE id = 11", "CHECKPOINT"):
        db.execute(statement)
    assert subscriptions(db) == 1
    stalled.close()
    eventually(lambda: subscriptions(db) == 0)


def test_an_idle_subscriber_that_goes_away_is_noticed(server, table):
    gone = server.connect()
    gone.pgconn.send_query(b"SUBSCRIBE TO t")
    eventually(lambda: subscriptions(table) == 1)
    gone.close()
    eventually(lambda: subscriptions(table) == 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("ALTER TABLE t ADD c INT", "changed its columns"),
        ("CREATE OR REPLACE TABLE t (id INT, note TEXT)", "dropped or replaced"),
    ],
)
def test_a_stream_that_cannot_go_on_ends_with_an_error(server, table, change, message):
    with server.connect() as reader:
        rows = reader.cursor().stream("SUBSCRIBE TO t")
        next(rows)
        table.execute(change)
        with pytest.raises(psycopg.Error, match=message):
            list(rows)


def test_privileges_and_policies_hold_for_each_batch(server, table):
    table.execute("""
        CREATE ROLE r; CREATE USER ann PASSWORD = 'a' DEFAULT_ROLE = r; GRANT ROLE r TO USER ann;
        GRANT USAGE ON DATABASE ingot TO ROLE r; GRANT USAGE ON SCHEMA public TO ROLE r;
        CREATE MASKING POLICY hide AS (v TEXT) RETURNS TEXT -> '***'; ALTER TABLE t MODIFY COLUMN note SET MASKING POLICY hide;
        CREATE ROW ACCESS POLICY small AS (id INT) RETURNS BOOLEAN -> id < 5; ALTER TABLE t ADD ROW ACCESS POLICY small ON (id)""")
    with server.connect(user="ann", password="a") as ann:
        for statement in ("SUBSCRIBE TO t", "FROM _versioned_changes(20, 0, 1)"):
            with pytest.raises(psycopg.Error, match="does not exist|may not"):
                ann.execute(statement)
        table.execute("GRANT SELECT ON t TO ROLE r; INSERT INTO t VALUES (9, 'hidden'), (2, 'b')")
        rows = ann.cursor().stream("SUBSCRIBE TO t AFTER VERSION 1")
        assert next(rows) == (2, 1, 2, "***")
        table.execute("REVOKE SELECT ON t FROM ROLE r; INSERT INTO t VALUES (3, 'c')")
        with pytest.raises(psycopg.Error):
            next(rows)


def test_the_command_line_prints_a_span_of_versions(tmp_path):
    ingot(
        tmp_path,
        "sql",
        "-c",
        "CREATE TABLE t (id INT); CREATE VIEW v AS FROM t; INSERT INTO t VALUES (1); DELETE FROM t; INSERT INTO t VALUES (3)",
    )
    span = ingot(tmp_path, "sql", "--format", "csv", "-c", "SUBSCRIBE TO t AFTER VERSION 0 UNTIL VERSION 2")
    assert span.stdout == "_version,_diff,id\n1,1,1\n2,-1,1\n"
    ingot(tmp_path, "sql", "-c", "ERASE FROM t WHERE id = 3")
    for statement, message in [
        ("t AFTER VERSION 5", "has no version 5"),
        ("t AFTER VERSION 1", "Subscribe again"),
        ("v", "is a view"),
        ("(FROM t)", "dynamic table"),
    ]:
        assert message in ingot(tmp_path, "sql", "-c", f"SUBSCRIBE TO {statement}").stderr
    replace = "CREATE OR REPLACE TABLE t (id INT); INSERT INTO t VALUES (7); INSERT INTO t VALUES (8)"
    assert (
        "has replaced a table"
        in ingot(tmp_path, "sql", "-c", f"{replace}; SUBSCRIBE TO t AFTER VERSION 1 UNTIL VERSION 2").stderr
    )


def test_a_subscriber_gets_the_difference_that_a_deploy_makes(server, table):
    definition = "CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' AS SELECT COUNT(*) AS n FROM t WHERE id > {};"
    (server.folder / "p.sql").write_text(definition.format(0))
    assert ingot(server.folder, "run", "p.sql").returncode == 0
    with server.connect() as reader:
        rows = reader.cursor().stream("SUBSCRIBE TO d")
        assert next(rows)[1:] == (1, 2)
        (server.folder / "p.sql").write_text(definition.format(1))
        assert ingot(server.folder, "run", "p.sql").returncode == 0
        assert [row[1:] for row in itertools.islice(rows, 2)] == [(-1, 2), (1, 0)]
        rows.close()
