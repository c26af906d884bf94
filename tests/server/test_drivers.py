"""What drivers assume about prepared statements and batches."""

import asyncio
from decimal import Decimal
from pathlib import Path

import asyncpg
import psycopg
import pytest
from test_clients import output_of


def with_asyncpg(server, work):
    async def run():
        connection = await asyncpg.connect(host="127.0.0.1", port=server.port, user="ingot", ssl=False)
        try:
            await work(connection)
        finally:
            await connection.close()

    asyncio.run(run())


def test_asyncpg_prepares_again_when_a_column_changes(server, db):
    async def work(connection):
        for value in ("7::BIGINT", "7.5::DOUBLE", "'seven'", "7.25", "7.125"):
            db.execute(f"CREATE OR REPLACE TABLE gauge AS SELECT {value} AS level, 'a' AS site")
            wanted = db.execute("SELECT level FROM gauge").fetchone()[0]
            assert await connection.fetchval("SELECT level FROM gauge WHERE site = $1", "a") == wanted

    with_asyncpg(server, work)


def test_asyncpg_gets_the_types_that_were_described(server, shop):
    async def work(connection):
        assert await connection.fetchval("SELECT $1", "word") == "word"
        assert await connection.fetchval("SELECT coalesce($1, id) FROM orders WHERE id = 1", 5) == 5
        assert await connection.fetch("REFRESH DYNAMIC TABLE gold.spend") == []

    with_asyncpg(server, work)


def test_a_pool_of_asyncpg_hands_over_a_clean_connection(server):
    async def run():
        options = {
            "host": "127.0.0.1",
            "port": server.port,
            "user": "ingot",
            "ssl": False,
            "min_size": 1,
            "max_size": 1,
        }
        async with asyncpg.create_pool(**options, server_settings={"timezone": "Europe/Oslo"}) as pool:
            async with pool.acquire() as connection:
                first = await connection.fetchval("SELECT pg_backend_pid()")
                await connection.execute("SET TIME ZONE 'Asia/Tokyo'; SET dialect = 'duckdb'; SET executor = 'sql'")
            assert await pool.fetchval("SELECT pg_backend_pid()") == first
            assert await pool.fetchval("SHOW TIME ZONE") == "Europe/Oslo"
            assert await pool.fetchval("SELECT concat('a', NULL)") is None

    asyncio.run(run())


@pytest.mark.parametrize("statement", ["RESET ALL", "DISCARD ALL", "RESET search_path; RESET statement_timeout"])
def test_settings_return_to_those_of_the_login(db, statement):
    db.execute("CREATE SCHEMA elsewhere; SET search_path = elsewhere; SET statement_timeout = 5000")
    db.execute(statement)
    assert db.execute("SELECT current_schema()").fetchone()[0].lower() == "public"
    assert db.execute("SHOW statement_timeout").fetchone() == ("0",)
    with pytest.raises(psycopg.Error, match="no setting colour"):
        db.execute("RESET colour")


def test_jdbc_prepares_again_and_counts_a_failed_batch_rightly(server):
    url = f"jdbc:postgresql://127.0.0.1:{server.port}/ingot?user=ingot"
    assert output_of("java", "-cp", "/usr/share/java/postgresql.jar", Path(__file__).with_name("Rerun.java"), url) == [
        "levels 7 7.5 seven",
        "echoes 1 5000000000 2",
        "batch [-3, -3, -3] left 0",
        "day 1 0044-03-15 BC",
    ]


def test_a_batch_that_fails_writes_nothing(server, shop):
    async def work(connection):
        with pytest.raises(asyncpg.NotNullViolationError):
            await connection.executemany("INSERT INTO orders (id) VALUES ($1)", [[3], [None]])
        await connection.executemany("INSERT INTO orders (id) VALUES ($1)", [[4], [5]])

    with_asyncpg(server, work)
    with pytest.raises(psycopg.errors.NotNullViolation):
        shop.cursor().executemany("INSERT INTO orders (id) VALUES (%s)", [[6], [None]])
    assert shop.execute("SELECT id FROM orders ORDER BY id").fetchall() == [(1,), (2,), (4,), (5,)]


def send_as_one_batch(db, *statements):
    with db.pipeline():
        for statement in statements:
            db.execute(statement)


def test_ddl_commits_or_fails_with_its_batch(shop):
    def state():
        tables = "SELECT count(*) FROM information_schema.tables WHERE table_name ILIKE 'notes%'"
        return shop.execute(f"SELECT count(*), ({tables}) FROM orders").fetchone()

    batch = ["CREATE TABLE notes (n INT)", "INSERT INTO orders (id) VALUES (3)", "CREATE TABLE notes2 (n INT)"]
    with pytest.raises(psycopg.errors.NotNullViolation) as failure:
        send_as_one_batch(shop, *batch, "INSERT INTO orders (id) VALUES (NULL)")
    assert "committed" not in str(failure.value)
    assert state() == (2, 0)
    send_as_one_batch(shop, *batch, "BEGIN", "ROLLBACK")
    assert state() == (2, 0)
    send_as_one_batch(shop, *batch)
    assert state() == (3, 2)


def test_an_error_tells_if_earlier_statements_are_committed(shop):
    good, bad = "INSERT INTO orders (id) VALUES (3)", "INSERT INTO orders (id) VALUES (NULL)"
    with pytest.raises(psycopg.errors.NotNullViolation, match="sent with this one are committed"):
        send_as_one_batch(shop, good, "REFRESH DYNAMIC TABLE gold.spend", good, bad)
    with pytest.raises(psycopg.errors.NotNullViolation, match="sent with this one are committed"):
        shop.execute(f"{good}; CHECKPOINT; {bad}")
    assert shop.execute("SELECT count(*) FROM orders WHERE id = 3").fetchone() == (2,)


@pytest.fixture
def warnings(db):
    said = []
    db.add_notice_handler(lambda notice: said.append(notice.message_primary))
    return said


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
def test_a_decimal_parameter_keeps_its_digits(db, warnings, placeholder):
    for text in ("-4.5678901234567890123456789E-9", "1234567890123456789012345E+5", "0." + "7" * 38, "0E-50"):
        assert db.execute(f"SELECT {placeholder}", [Decimal(text)]).fetchone() == (Decimal(text),)
    assert warnings == []
    assert db.execute(f"SELECT {placeholder}", [Decimal(0.1)]).fetchone() == (0.1,)
    assert "more than 38 digits" in warnings[0]


@pytest.mark.parametrize("dialect", ["snowflake", "singdata", "duckdb"])
def test_an_untyped_parameter_is_not_rounded_to_its_neighbour(shop, dialect):
    shop.execute(f"SET dialect = '{dialect}'; INSERT INTO orders (id, customer) VALUES (9, '1.50')")
    for condition, value, ids in [
        ("id = %s", "1.6", []),
        ("id > %s", "1.6", [2, 9]),
        ("id IN (9, %s)", "16e-1", [9]),
        ("id BETWEEN 0 AND %s", "1.6", [1]),
        ("id * %s = 3", "1.5", [2]),
        ("greatest(id, %s) < 2", "1.6", [1]),
        ("amount = %s", "10.501", []),
        ("customer = %s", "1.5", []),
        ("customer = %s", "1.50", [9]),
    ]:
        found = shop.execute(f"SELECT id FROM orders WHERE {condition} ORDER BY id", [value])
        assert [row[0] for row in found] == ids, condition
    assert shop.execute("DELETE FROM orders WHERE id = %s", ["1.6"]).rowcount == 0


def test_a_fraction_that_a_bare_numeric_drops_is_told(db, warnings):
    db.execute("CREATE TABLE fees (cents NUMERIC(9, 2), fee NUMERIC)")
    db.execute("INSERT INTO fees VALUES (%s, %s)", [Decimal("1.005"), Decimal("3.00")])
    assert warnings == []
    for statement, value in [
        ("INSERT INTO fees VALUES (1, 1), (1, %s)", Decimal("4.25")),
        ("INSERT INTO fees (fee) SELECT %s", 4.25),
        ("UPDATE fees SET fee = %s", "4.25"),
        ("MERGE INTO fees USING (SELECT 1) ON false WHEN NOT MATCHED THEN INSERT VALUES (1, %s)", 4.25),
    ]:
        db.execute(statement, [value])
    with db.cursor().copy("COPY fees FROM STDIN") as copy:
        copy.write("1.005\t4.25\n1\t5.5\n")
    assert [text.split(". ")[0] for text in warnings] == ["4.25 is rounded, because the column fee is NUMBER(38,0)"] * 5


def test_a_fraction_from_the_source_of_a_merge_is_told(db, warnings):
    db.execute("CREATE TABLE fees (id INT, fee NUMERIC)")
    insert = "ON false WHEN NOT MATCHED THEN INSERT"
    db.execute(f"MERGE INTO fees USING (SELECT 1 AS id, 4.25 AS fee) s {insert} VALUES (s.id, round(s.fee))")
    assert warnings == []
    statements = [
        f"MERGE INTO fees USING (SELECT 1 AS id, 4.25 AS fee) s {insert} VALUES (s.id, s.fee)",
        f"MERGE INTO fees USING (VALUES (1, 2), (2, 4.25)) s (a, b) {insert} (fee, id) VALUES (b, a)",
        f"MERGE INTO fees USING (SELECT 1 AS id, 2 AS fee UNION ALL SELECT 2, 4.25) s {insert} *",
        "WITH s AS (SELECT 4.25 AS v) UPDATE fees SET fee = v FROM s",
    ]
    for statement in statements:
        db.execute(statement)
    assert [text.split(",")[0] for text in warnings] == ["4.25 is rounded"] * len(statements)


def test_a_cast_to_a_bare_numeric_is_told(db, warnings):
    db.execute("SELECT 4.25::numeric(9, 2), 4::numeric, NULL::numeric")
    assert warnings == []
    db.execute("SELECT %s::numeric", [Decimal("4.25")])
    db.execute("SELECT CAST(x AS DECIMAL) FROM (SELECT 4.25 AS x)")
    assert ["rounds to NUMBER(38,0)" in text for text in warnings] == [True, True]


@pytest.mark.parametrize(
    "addition",
    ["version()", "pg_catalog.version()", "pg_backend_pid()", "(SELECT count(*) FROM pg_class)", "'pg_own'::regclass"],
)
def test_the_catalog_does_not_change_the_dialect_of_a_query(db, addition):
    db.execute("CREATE TABLE pg_own AS SELECT 3 AS n")
    assert db.execute(f"SELECT n / 2, NVL(NULL, 'x'), {addition} FROM pg_own").fetchone()[:2] == (1.5, "x")
    assert db.execute("SELECT 3 / 2, version()").fetchone() == (1.5, "PostgreSQL 14.0 (Ingot)")


def test_describing_a_multi_table_insert_writes_nothing(server, db):
    db.execute("CREATE TABLE a (n INT); CREATE TABLE b (n INT)")
    with_asyncpg(server, lambda connection: connection.fetch("INSERT ALL INTO a INTO b SELECT $1::INT", "1"))
    assert db.execute("FROM a UNION ALL FROM b").fetchall() == [(1,), (1,)]


def test_a_week_rule_and_a_refreshs_parameter_are_the_connections_until_it_is_reset(db):
    sunday = "SELECT DAYOFWEEK(DATE '2026-01-04')"
    db.execute("ALTER SESSION SET WEEK_START = 1; SET dt.args.day = 'x'")
    assert db.execute(sunday).fetchone() == (7,)
    db.execute("SET dialect = 'singdata'")
    assert db.execute("SELECT SESSION_CONFIGS()['dt.args.day']").fetchone() == ("x",)
    db.execute("DISCARD ALL")
    assert db.execute(sunday).fetchone() == (0,)
