"""REPLICATE and QUERY pipes, against a real PostgreSQL."""

import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import psycopg
import pytest
from commands import assert_verified, refusal, sql, succeed
from serving import INGOT, ROOT, eventually, ingot, running_postgres

ORDERS = """
    CREATE TABLE orders (id int PRIMARY KEY, customer text, amount numeric(9, 2));
    INSERT INTO orders VALUES (1, 'ann', 10.5), (2, 'bo', 3);"""
# Random text does not compress, so PostgreSQL stores it out of line.
LARGE = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 3000) i)"
BALANCED = """
    CREATE TABLE accounts (id int PRIMARY KEY, balance bigint);
    CREATE TABLE ledger (amount bigint); ALTER TABLE ledger REPLICA IDENTITY FULL;
    INSERT INTO accounts SELECT i, 0 FROM generate_series(1, 50) i;"""
DIFFERENCE = "SELECT (SELECT SUM(balance) FROM bronze.accounts) - (SELECT COALESCE(SUM(amount), 0) FROM bronze.ledger)"


def replicate(folder, shop, tables="orders", *flags):
    pipe = f"CREATE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop TABLES = ({tables})"
    done = ingot(folder, "sql", *flags, "-c", shop.connection + pipe)
    assert done.returncode == 0, done.stderr
    return done.stderr


def catch_up(folder, *flags):
    done = ingot(folder, "sql", *flags, "-c", "REFRESH PIPE shop_in")
    assert done.returncode == 0, done.stderr
    return done.stderr


def assert_mirrored(folder, shop, *tables):
    def in_order(rows):
        return sorted(json.dumps(row, default=float) for row in rows)

    for table in tables:
        theirs = [[float(v) if isinstance(v, int) else v for v in row] for row in shop(f"SELECT * FROM {table}")]
        ours = [[float(v) if isinstance(v, int) else v for v in row] for row in sql(folder, f"FROM bronze.{table}")]
        assert in_order(ours) == in_order(theirs), table


def last_change(folder, table):
    return sql(folder, f"DESC HISTORY bronze.{table}")[0][4:]


def test_a_snapshot_and_then_changes(tmp_path, shop):
    shop(ORDERS)
    replicate(tmp_path, shop, "public.orders")
    sql(tmp_path, "CREATE DYNAMIC TABLE spend AS SELECT customer, SUM(amount) AS total FROM bronze.orders GROUP BY 1")
    assert_mirrored(tmp_path, shop, "orders")
    shop(
        "INSERT INTO orders VALUES (3, 'ann', 1); UPDATE orders SET amount = 4 WHERE id = 2; DELETE FROM orders WHERE id = 1"
    )
    assert sql(tmp_path, "REFRESH PIPE shop_in") == [
        ["shop_in", "public.orders", "LOADED", 2, 0, None, "2 rows replaced or deleted"]
    ]
    assert sql(tmp_path, "REFRESH DYNAMIC TABLE spend; FROM spend ORDER BY 1") == [["ann", 1], ["bo", 4]]
    changes = (
        "SELECT id, METADATA$ISUPDATE FROM bronze.orders CHANGES(INFORMATION => DEFAULT) AT(VERSION => 1) ORDER BY 1"
    )
    assert sql(tmp_path, changes) == [[1, False], [2, True], [2, True], [3, False]]
    assert sql(tmp_path, "REFRESH PIPE shop_in") == []


@pytest.mark.parametrize("executor", ["native", "sql"])
def test_random_changes_of_keys_large_values_and_keyless_rows(tmp_path, shop, executor, monkeypatch):
    monkeypatch.setenv("INGOT_EXECUTOR", executor)
    shop("""
        CREATE TABLE keyed (a int, b text, n int, body text, PRIMARY KEY (a, b));
        CREATE TABLE whole (a int PRIMARY KEY, b text, n int, body text); ALTER TABLE whole REPLICA IDENTITY FULL;
        CREATE TABLE indexed (a int NOT NULL UNIQUE, b text, n int, body text);
        ALTER TABLE indexed REPLICA IDENTITY USING INDEX indexed_a_key;
        CREATE TABLE keyless (a int, b text, n int, body text); ALTER TABLE keyless REPLICA IDENTITY FULL""")
    tables = ["keyed", "whole", "indexed", "keyless"]
    replicate(tmp_path, shop, ", ".join(tables))
    dice = random.Random(executor)
    for _ in range(6):
        with shop.connect() as db:
            for _ in range(150):
                table, a, other = dice.choice(tables), dice.randrange(12), dice.randrange(12)
                one_row = f"ctid = (SELECT min(ctid) FROM {table} WHERE a = {a})"
                statements = [
                    f"INSERT INTO {table} VALUES ({a}, 'b', 0, {dice.choice([LARGE + f' || {other}', 'NULL', str(a)])})",
                    f"UPDATE {table} SET n = n + 1 WHERE a <= {a}",
                    f"UPDATE {table} SET a = {other} WHERE {one_row}",
                    f"DELETE FROM {table} WHERE {one_row}",
                    f"TRUNCATE {table}",
                ]
                try:
                    db.execute(dice.choices(statements, [50, 15, 20, 14, 1])[0])
                except psycopg.errors.UniqueViolation:
                    continue
        assert catch_up(tmp_path) == "", "no table may need a new snapshot"
        assert_mirrored(tmp_path, shop, *tables)


TYPES = [
    ("boolean", "true", "BOOLEAN", "true"),
    ("smallint", "-32768", "SMALLINT", "-32768"),
    ("bigint", "-9223372036854775808", "BIGINT", "-9223372036854775808"),
    ("real", "0.1", "FLOAT", "0.1"),
    ("float8", "-Infinity", "DOUBLE", "-inf"),
    ("float8", "0.30000000000000004", "DOUBLE", "0.30000000000000004"),
    (
        "numeric(38, 10)",
        "-1234567890123456789012345678.0123456789",
        "DECIMAL(38,10)",
        "-1234567890123456789012345678.0123456789",
    ),
    ("numeric(3, -2)", "12300", "DECIMAL(5,0)", "12300"),
    ("numeric", "12.5", "DECIMAL(38,9)", "12.500000000"),
    ("money", "-1234.5", "DECIMAL(19,2)", "-1234.50"),
    ("text", "tab\t line\n \\N \\ ü", "VARCHAR", "tab\t line\n \\N \\ ü"),
    ("text", "", "VARCHAR", ""),
    ("char(3)", "a", "VARCHAR", "a  "),
    ("bytea", "\\x00ff5c", "BLOB", "\\x00\\xFF\\x5C"),
    ("date", "0044-03-15 BC", "DATE", "0044-03-15 (BC)"),
    ("date", "infinity", "DATE", "infinity"),
    ("time", "24:00:00", "TIME", "24:00:00"),
    ("timetz", "10:00+02", "VARCHAR", "10:00:00+02"),
    ("timestamp", "2026-01-31 12:00:00.123456", "TIMESTAMP", "2026-01-31 12:00:00.123456"),
    ("timestamptz", "2026-01-31 12:00+02", "TIMESTAMP WITH TIME ZONE", "2026-01-31 10:00:00+00"),
    ("timestamptz", "0100-01-31 12:00+00 BC", "TIMESTAMP WITH TIME ZONE", "0100-01-31 (BC) 12:00:00+00"),
    ("timestamptz", "-infinity", "TIMESTAMP WITH TIME ZONE", "-infinity"),
    ("interval", "-14 months 3 days -100:00:01.5", "INTERVAL", "-1 year -2 months 3 days -100:00:01.5"),
    ("interval", "-1 day +2 hours", "INTERVAL", "-1 day 02:00:00"),
    ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "UUID", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("jsonb", '{"a": [1, null]}', "JSON", '{"a": [1, null]}'),
    ("int[]", "{1,NULL}", "INTEGER[]", "[1, NULL]"),
    ("text[]", '{"a,b","NULL"," ",NULL}', "VARCHAR[]", "['a,b', 'NULL', ' ', NULL]"),
    ("numeric(4, 1)[]", "{}", "DECIMAL(4,1)[]", "[]"),
    ("bytea[]", '{"\\\\x41"}', "BLOB[]", "[A]"),
    ("mood", "glad", "VARCHAR", "glad"),
    ("mood[]", "{glad}", "VARCHAR[]", "[glad]"),
    ("price", "1.5", "DECIMAL(6,2)", "1.50"),
    ("inet", "10.0.0.1/8", "VARCHAR", "10.0.0.1/8"),
    ("int4range", "[1,5]", "VARCHAR", "[1,6)"),
    ("point", "(1,2)", "VARCHAR", "(1,2)"),
]


def test_every_usual_type_by_snapshot_and_by_change(tmp_path, shop):
    columns = ", ".join(f"c{i} {case[0]}" for i, case in enumerate(TYPES))
    shop(f"""
        ALTER DATABASE {shop.name} SET DateStyle = German; ALTER DATABASE {shop.name} SET TimeZone = 'Asia/Tokyo';
        ALTER DATABASE {shop.name} SET IntervalStyle = iso_8601; ALTER DATABASE {shop.name} SET bytea_output = escape;
        CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN price AS numeric(6, 2);
        CREATE TABLE t (id int, {columns}); ALTER TABLE t REPLICA IDENTITY FULL""")

    def insert(key):
        with shop.connect() as db:
            db.execute(f"INSERT INTO t VALUES ({key}{', %s' * len(TYPES)})", [case[1] for case in TYPES])

    insert(1)
    replicate(tmp_path, shop, "t")
    insert(2)
    shop("UPDATE t SET id = 3 WHERE id = 1; INSERT INTO t (id) VALUES (4)")
    assert catch_up(tmp_path) == ""
    assert [row[1] for row in sql(tmp_path, "DESC bronze.t")[1:]] == [case[2] for case in TYPES]
    texts = sql(tmp_path, "SELECT COLUMNS(*)::VARCHAR FROM bronze.t ORDER BY id", "--dialect", "duckdb")
    expected = [case[3] for case in TYPES]
    assert texts == [["2", *expected], ["3", *expected], ["4"] + [None] * len(TYPES)]


def test_a_value_that_does_not_fit_widens_its_column(tmp_path, shop):
    shop(
        "CREATE TABLE t (id int PRIMARY KEY, free numeric, fixed numeric(5, 1), grid int[]); INSERT INTO t VALUES (1, 1.5, 'NaN', '{1}')"
    )
    assert "has fixed as VARCHAR" in replicate(tmp_path, shop, "t")
    shop("INSERT INTO t VALUES (2, 1 / 3.0, 2, '{{1,2},{3,4}}')")
    assert "now has free as DECIMAL(38,20)" in catch_up(tmp_path)
    assert sql(tmp_path, "SELECT free::VARCHAR, fixed, grid FROM bronze.t ORDER BY id", "--dialect", "duckdb") == [
        ["1.50000000000000000000", "NaN", "{1}"],
        ["0.33333333333333333333", "2.0", "{{1,2},{3,4}}"],
    ]


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE orders ADD note text; INSERT INTO orders VALUES (3, 'cy', 1, 'new')",
        "ALTER TABLE orders ADD region text NOT NULL DEFAULT 'north'",
        "UPDATE orders SET amount = 1; ALTER TABLE orders DROP customer; UPDATE orders SET amount = 2 WHERE id = 1",
        "ALTER TABLE orders DROP amount; ALTER TABLE orders ADD amount numeric(9, 2); INSERT INTO orders VALUES (3, 'c', 1)",
        "ALTER TABLE orders ADD x int; INSERT INTO orders VALUES (3, 'c', 1, 1); ALTER TABLE orders DROP x",
        "ALTER TABLE orders ALTER customer TYPE int USING length(customer)",
        "ALTER TABLE orders ALTER amount TYPE numeric(9, 2) USING amount * 100",
        "ALTER TABLE orders ALTER id TYPE bigint; UPDATE orders SET id = id + 5000000000",
        "ALTER TABLE orders RENAME customer TO x; ALTER TABLE orders RENAME amount TO customer",
        "DROP TABLE orders; CREATE TABLE orders (code text PRIMARY KEY, id int); INSERT INTO orders VALUES ('a', 7)",
        "ALTER TABLE orders DROP CONSTRAINT orders_pkey, REPLICA IDENTITY FULL; INSERT INTO orders SELECT * FROM orders",
    ],
)
def test_a_change_of_definition_reaches_the_replica(tmp_path, shop, change):
    shop(ORDERS + BALANCED)
    replicate(tmp_path, shop, "orders, accounts")
    sql(tmp_path, "CREATE DYNAMIC TABLE ids AS SELECT COUNT(id) AS n FROM bronze.orders")
    shop(f"UPDATE accounts SET balance = 1 WHERE id = 1; {change}")
    notices = catch_up(tmp_path)
    assert "bronze.orders is compared with a new snapshot" in notices and "accounts" not in notices
    assert_mirrored(tmp_path, shop, "orders", "accounts")
    shop("DELETE FROM orders WHERE id = 2")
    assert catch_up(tmp_path) == ""
    assert_mirrored(tmp_path, shop, "orders")
    assert_verified(tmp_path)


def test_a_mask_follows_a_renamed_column(tmp_path, shop):
    shop(ORDERS)
    replicate(tmp_path, shop)
    sql(
        tmp_path,
        """
        CREATE MASKING POLICY hide AS (v VARCHAR) RETURNS VARCHAR -> '***';
        ALTER TABLE bronze.orders MODIFY COLUMN customer SET MASKING POLICY hide""",
    )
    shop("ALTER TABLE orders RENAME customer TO buyer")
    assert sql(
        tmp_path,
        "REFRESH PIPE shop_in; GRANT SELECT ON bronze.orders TO ROLE sysadmin; GRANT USAGE ON SCHEMA bronze TO ROLE sysadmin; USE ROLE sysadmin; SELECT DISTINCT buyer FROM bronze.orders",
    ) == [["***"]]


def test_tables_are_added_and_removed_later(tmp_path, shop):
    shop(ORDERS + BALANCED)
    replicate(tmp_path, shop)
    redefine = "CREATE OR REPLACE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop TABLES = "
    shop("UPDATE orders SET amount = 7; UPDATE accounts SET balance = id")
    sql(tmp_path, redefine + "(accounts, orders)")
    assert_mirrored(tmp_path, shop, "orders", "accounts")
    sql(tmp_path, redefine + "(accounts); INSERT INTO bronze.orders VALUES (9, 'mine', 0)")
    shop("DELETE FROM orders WHERE id = 1")
    sql(tmp_path, redefine + "(public.*)")
    shop("CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1); CREATE TABLE loose (id int)")
    assert "ALTER TABLE loose REPLICA IDENTITY FULL" in catch_up(tmp_path)
    assert_mirrored(tmp_path, shop, "orders", "accounts", "ledger", "later")
    assert "loose has no primary key" in refusal(tmp_path, "status", "--check")
    shop("INSERT INTO loose VALUES (1); DELETE FROM loose; DROP TABLE loose")
    assert len(shop.slots()) == 1


def test_a_dropped_table_keeps_its_rows_and_holds_no_other_back(tmp_path, shop):
    shop(ORDERS + BALANCED)
    replicate(tmp_path, shop, "orders, accounts")
    shop("DROP TABLE orders; UPDATE accounts SET balance = 2")
    assert "PostgreSQL has no table public.orders" in catch_up(tmp_path)
    assert_mirrored(tmp_path, shop, "accounts")
    assert sql(tmp_path, "SELECT COUNT(*) FROM bronze.orders") == [[2]]


def test_partitions_arrive_as_one_table(tmp_path, shop):
    shop("""
        CREATE TABLE t (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * id) STORED) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
        CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20); INSERT INTO t VALUES (1), (2), (11)""")
    assert "lacks twice" in replicate(tmp_path, shop, "public.*")
    for change, ids in [
        ("UPDATE t SET id = 12 WHERE id = 2", [1, 11, 12]),
        ("TRUNCATE low", [11, 12]),
        ("DROP TABLE high", []),
    ]:
        shop(change)
        assert sql(tmp_path, "REFRESH PIPE shop_in; FROM bronze.t ORDER BY 1") == [[key] for key in ids]


@pytest.mark.parametrize("loss", ["SELECT pg_drop_replication_slot('{}')", "DROP PUBLICATION {}"])
def test_a_lost_slot_gives_a_snapshot_that_is_stored_as_the_difference(tmp_path, shop, loss):
    shop(BALANCED)
    replicate(tmp_path, shop, "accounts")
    eventually(lambda: not shop("SELECT 1 FROM pg_replication_slots WHERE active"))
    shop(loss.format(*shop.slots()))
    shop("UPDATE accounts SET balance = 5 WHERE id = 1; DELETE FROM accounts WHERE id = 2")
    assert "is lost" in catch_up(tmp_path)
    assert last_change(tmp_path, "accounts") == [1, 2]
    shop("DELETE FROM accounts WHERE id = 3")
    assert catch_up(tmp_path) == ""
    assert_mirrored(tmp_path, shop, "accounts")


def test_a_restored_backup_does_not_skip_what_the_slot_has_passed(tmp_path, shop):
    shop(ORDERS)
    replicate(tmp_path, shop)
    shutil.copy(tmp_path / "warehouse.ingot", tmp_path / "backup")
    shop("DELETE FROM orders WHERE id = 1")
    catch_up(tmp_path)
    shutil.copy(tmp_path / "backup", tmp_path / "warehouse.ingot")
    assert "is lost" in catch_up(tmp_path)
    assert_mirrored(tmp_path, shop, "orders")


def test_only_commits_arrive_even_asynchronous_and_prepared_ones(tmp_path, shop):
    shop(ORDERS)
    replicate(tmp_path, shop)
    with shop.connect(autocommit=False) as open_one:
        open_one.execute("INSERT INTO orders VALUES (3, 'open', 0)")
        shop("BEGIN; INSERT INTO orders VALUES (4, 'prepared', 0); PREPARE TRANSACTION 'p'")
        shop(
            "BEGIN; DELETE FROM orders; ROLLBACK; SET synchronous_commit = off; INSERT INTO orders VALUES (5, 'async', 0)"
        )
        assert sql(tmp_path, "REFRESH PIPE shop_in; SELECT id FROM bronze.orders ORDER BY 1") == [[1], [2], [5]]
        shop("COMMIT PREPARED 'p'")
    catch_up(tmp_path)
    assert_mirrored(tmp_path, shop, "orders")


def test_a_large_transaction_is_one_version(tmp_path, shop):
    shop(BALANCED)
    replicate(tmp_path, shop, "accounts, ledger")
    shop("""
        INSERT INTO accounts SELECT i, 1 FROM generate_series(51, 200000) i; INSERT INTO ledger SELECT 1 FROM accounts;
        UPDATE accounts SET balance = 2 WHERE id % 2 = 0; DELETE FROM ledger WHERE ctid < '(100,0)'""")
    assert catch_up(tmp_path) == ""
    for query in ("SELECT COUNT(*), SUM(balance)::int FROM {}accounts", "SELECT COUNT(*) FROM {}ledger"):
        assert sql(tmp_path, query.format("bronze.")) == shop(query.format(""))
    assert [sql(tmp_path, f"DESC HISTORY bronze.{table}")[0][0] for table in ("accounts", "ledger")] == [2, 1]


def test_kills_on_either_side_lose_and_double_nothing(tmp_path, shop, serve):
    shop(BALANCED)
    replicate(tmp_path, shop, "accounts, ledger")
    sql(tmp_path, f"CREATE DYNAMIC TABLE difference TARGET_LAG = '100 milliseconds' AS {DIFFERENCE} AS amount")
    dice, is_done = random.Random(1), threading.Event()

    def write():
        while not is_done.is_set():
            try:
                with shop.connect() as db:
                    while not is_done.wait(0.002):
                        db.execute(
                            f"UPDATE accounts SET balance = balance + 1 WHERE id = {dice.randint(1, 50)}; INSERT INTO ledger VALUES (1)"
                        )
            except psycopg.OperationalError:
                time.sleep(0.05)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for kill in range(int(os.environ.get("INGOT_KILLS", "8"))):
            server = serve()
            with server.connect() as db:
                if kill % 8 in (2, 5):
                    shop.postgres.stop("immediate" if kill % 8 == 2 else "fast")
                    shop.postgres.start()
                if kill == 6:
                    shop("ALTER TABLE accounts ADD note text DEFAULT 'x'")
                (wanted,) = shop("SELECT COUNT(*) FROM ledger")[0]
                rows = 0
                deadline = time.monotonic() + 30
                while rows <= wanted + dice.randrange(300):
                    assert time.monotonic() < deadline, server.log()
                    ours, gold, rows = db.execute(
                        f"{DIFFERENCE}, (FROM difference), (SELECT COUNT(*) FROM bronze.ledger)"
                    ).fetchone()
                    assert (ours, gold) == (0, 0)
            server.stop(signal.SIGKILL)
            assert "publication is lost" not in server.log()
    finally:
        is_done.set()
        writer.join()
    catch_up(tmp_path)
    assert_mirrored(tmp_path, shop, "accounts", "ledger")


def test_a_kill_during_the_snapshot_leaves_one_slot(tmp_path, shop):
    shop(ORDERS)
    with shop.connect(autocommit=False) as blocking:
        blocking.execute("INSERT INTO orders VALUES (3, 'cy', 1)")
        pipe = "CREATE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop"
        process = subprocess.Popen([INGOT, "sql", "-c", shop.connection + pipe], cwd=tmp_path)
        eventually(shop.slots)
        process.kill()
        process.wait()
    catch_up(tmp_path)
    assert_mirrored(tmp_path, shop, "orders")
    assert len(shop.slots()) == 1


@pytest.mark.parametrize("drop", ["DROP PIPE p.shop_in", "DROP SCHEMA p", "BEGIN; DROP PIPE p.shop_in; COMMIT"])
def test_dropping_the_pipe_drops_its_slot_and_publication(tmp_path, shop, serve, drop):
    shop(ORDERS)
    with serve().connect() as db:
        db.execute(
            shop.connection + "CREATE SCHEMA p; CREATE PIPE p.shop_in AS REPLICATE INTO bronze FROM CONNECTION shop"
        )
        shop("DELETE FROM orders WHERE id = 1")
        eventually(lambda: db.execute("SELECT COUNT(*) = 1 FROM bronze.orders").fetchone()[0])
        db.execute("BEGIN; DROP PIPE p.shop_in; ROLLBACK")
        assert len(shop.slots()) == 1
        db.execute(drop)
        assert shop.slots() == [] and shop("SELECT 1 FROM pg_publication") == []
        shop("DELETE FROM orders")
        db.execute("CREATE PIPE again AS REPLICATE INTO bronze FROM CONNECTION shop")
        assert db.execute("FROM bronze.orders").fetchall() == []


def test_a_slot_that_cannot_be_dropped_is_named_and_dropped_later(tmp_path, shop):
    shop(ORDERS)
    replicate(tmp_path, shop)
    (slot,) = shop.slots()
    shop.postgres.stop("fast")
    try:
        assert "failed: PostgreSQL: connection to server" in refusal(tmp_path, "status", "--check")
        assert f"pg_drop_replication_slot('{slot}')" in ingot(tmp_path, "sql", "-c", "DROP PIPE shop_in").stderr
    finally:
        shop.postgres.start()
    sql(tmp_path, "REFRESH ALL PIPES")
    assert shop.slots() == []


def test_only_the_pipe_writes_a_replica(tmp_path, shop):
    shop(ORDERS)
    replicate(tmp_path, shop)
    (tmp_path / "more.csv").write_text("id,customer,amount\n7,x,1\n")
    for write in (
        "INSERT INTO bronze.orders VALUES (7, 'x', 1)",
        "TRUNCATE bronze.orders",
        "COPY INTO bronze.orders FROM 'more.csv'",
        "CREATE PIPE other AS REPLICATE INTO bronze FROM CONNECTION shop",
    ):
        assert "only the pipe shop_in writes" in refusal(tmp_path, "sql", "-c", write)
    sql(
        tmp_path,
        "CREATE TABLE mine CLONE bronze.orders; DELETE FROM mine WHERE id = 1; ALTER TABLE bronze.orders DROP COLUMN amount",
    )
    catch_up(tmp_path)
    assert_mirrored(tmp_path, shop, "orders")
    taking = "CREATE PIPE other AS REPLICATE INTO public FROM CONNECTION shop TABLES = (orders AS mine)"
    assert "has rows of its own" in refusal(tmp_path, "sql", "-c", taking)


@pytest.mark.parametrize(
    ("setup", "clause", "message"),
    [
        ("", "TABLES = (order)", "Did you mean public.orders?"),
        ("CREATE TABLE t (a int)", "TABLES = (t)", "ALTER TABLE t REPLICA IDENTITY FULL;"),
        ("CREATE VIEW v AS SELECT 1", "TABLES = (v)", "is a view"),
        ("CREATE SCHEMA s; CREATE TABLE s.orders (id int PRIMARY KEY)", "", "Write s.orders AS another name"),
        ("CREATE PUBLICATION p FOR TABLE orders WHERE (id > 1)", "PUBLICATION = 'p'", "only some rows or columns"),
        (
            "CREATE PUBLICATION p",
            "TABLES = (orders) PUBLICATION = 'p'",
            'ALTER PUBLICATION "p" ADD TABLE "public"."orders";',
        ),
        ("", "TABLES = (orders) SLOT = 'x'", "has no option SLOT"),
    ],
)
def test_what_cannot_be_replicated_is_refused_with_its_remedy(tmp_path, shop, setup, clause, message):
    shop(ORDERS + setup)
    pipe = f"CREATE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop {clause}"
    assert message in refusal(tmp_path, "sql", "-c", shop.connection + pipe)
    assert shop.slots() == [] and sql(tmp_path, "SHOW PIPES") == []


def test_a_server_that_is_not_set_up_gets_the_exact_settings(tmp_path):
    with running_postgres(max_replication_slots=0) as plain, plain.connect() as db:
        db.execute(ORDERS + "CREATE USER app")
        connection = f"CREATE CONNECTION c TYPE = POSTGRES URL = '{plain.uri.replace('ingot@', 'app@')}';"
        message = refusal(
            tmp_path, "sql", "-c", connection + "CREATE PIPE p AS REPLICATE INTO bronze FROM CONNECTION c"
        )
    assert (
        "and restart the server: ALTER SYSTEM SET wal_level = logical; "
        "ALTER SYSTEM SET max_replication_slots = 10; ALTER ROLE app REPLICATION;"
    ) in message


def test_a_login_that_owns_nothing_uses_a_publication_and_its_password_stays_secret(tmp_path, shop, monkeypatch):
    password, user = "s3cret-Horse", shop.name
    rules = shop.postgres.folder / "data" / "pg_hba.conf"
    rules.write_text(f"host all {user} 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
    shop(
        ORDERS
        + f"CREATE USER {user} REPLICATION PASSWORD '{password}'; GRANT SELECT ON orders TO {user}; SELECT pg_reload_conf()"
    )
    url = shop.url.replace("ingot@", f"{user}@")
    said = [
        refusal(tmp_path, "sql", "-c", f"CREATE CONNECTION c TYPE = POSTGRES {settings}")
        for settings in (
            f"URL = '{url.replace('@', f':{password}@')}'",
            f"URL = '{url}' PASSWORD = '{password}'",
            f"URL = '{url}?password={password}'",
            f"URL = '{url}' PASSWORD_ENV = '{password}'",
        )
    ]
    pipe = "CREATE OR REPLACE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION c"
    sql(tmp_path, f"CREATE CONNECTION c TYPE = POSTGRES URL = '{url}' PASSWORD_ENV = 'SHOP_PASSWORD'")
    assert "SHOP_PASSWORD is not set" in refusal(tmp_path, "sql", "-c", pipe)
    monkeypatch.setenv("SHOP_PASSWORD", password)
    said.append(refusal(tmp_path, "sql", "-c", pipe))
    shop(said[-1].split("to the pipe: ")[1])
    sql(tmp_path, pipe + " PUBLICATION = 'ingot'")
    (tmp_path.parent / "password").write_text(password + "\n")
    monkeypatch.delenv("SHOP_PASSWORD")
    shop("DELETE FROM orders WHERE id = 1")
    sql(tmp_path, f"CREATE OR REPLACE CONNECTION c TYPE = POSTGRES URL = '{url}' PASSWORD_FILE = '../password'")
    assert catch_up(tmp_path) == ""
    assert_mirrored(tmp_path, shop, "orders")
    said.append(
        succeed(tmp_path, "sql", "-c", "SHOW CONNECTIONS; DESC CONNECTION c; FROM sys.query_history; DROP PIPE shop_in")
    )
    assert password not in "".join(said)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and password.encode() in path.read_bytes()]
    assert shop("SELECT pubname FROM pg_publication") == [["ingot"]]


def test_a_connection_takes_usage_and_clients_cannot_name_the_servers_secrets(shop, serve):
    shop(ORDERS)
    server = serve()
    pipe = "CREATE PIPE s.p AS REPLICATE INTO s FROM CONNECTION "
    with server.connect() as db:
        db.execute(
            shop.connection
            + """CREATE SCHEMA s; CREATE ROLE r; CREATE USER ann PASSWORD = 'a' DEFAULT_ROLE = r;
                   GRANT ROLE r TO USER ann; GRANT USAGE ON DATABASE ingot TO ROLE r; GRANT ALL ON SCHEMA s TO ROLE r"""
        )
        for secret in ("PASSWORD_FILE = 'password'", "PASSWORD_ENV = 'INGOT_PASSWORD'"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                db.execute(f"CREATE CONNECTION c TYPE = POSTGRES URL = '{shop.url}' {secret}")
        with server.connect(user="ann", password="a") as ann:
            for statement in (
                pipe + "shop",
                pipe + f"(TYPE = POSTGRES URL = '{shop.url}')",
                shop.connection.replace("shop T", "c T"),
            ):
                with pytest.raises(psycopg.Error, match="permission denied|does not exist"):
                    ann.execute(statement)
            db.execute("GRANT USAGE ON CONNECTION shop TO ROLE r")
            ann.execute(pipe + "shop")
            assert ann.execute("SELECT COUNT(*) FROM s.orders").fetchone() == (2,)
            eventually(
                lambda: shop("SELECT 1 FROM pg_replication_slots WHERE active AND database = current_database()")
            )
            db.execute("REVOKE USAGE ON CONNECTION shop FROM ROLE r")
            eventually(
                lambda: not shop("SELECT 1 FROM pg_replication_slots WHERE active AND database = current_database()")
            )


def test_lag_and_retained_wal_are_in_status_metrics_and_alerts(tmp_path, shop, serve):
    alerts = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            alerts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["event"])
            self.send_response(200)
            self.end_headers()

    hook = HTTPServer(("127.0.0.1", 0), Hook)
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    shop(ORDERS)
    replicate(tmp_path, shop)
    shop("INSERT INTO orders SELECT i, 'x', 0 FROM generate_series(3, 30000) i")
    sql(
        tmp_path, "ALTER PIPE shop_in SET MAX_RETAINED_WAL_IN_MB = 1 MAX_LAG = '2 seconds' PIPE_EXECUTION_PAUSED = TRUE"
    )
    status = ingot(tmp_path, "status", "--check")
    assert status.returncode == 1 and "MB behind" in status.stdout and "MB of WAL retained" in status.stdout
    server = serve("--webhook", f"http://127.0.0.1:{hook.server_port}/")

    def metric(name):
        lines = [line for line in server.http("/metrics")[1].splitlines() if line.startswith(name + '{pipe="shop_in"}')]
        return float(lines[0].split()[1]) if lines else 0

    eventually(lambda: metric("ingot_source_retained_wal_bytes") > 2**20 and "retained_wal" in alerts)
    assert metric("ingot_source_lag_bytes") > 2**20
    with server.connect() as db:
        db.execute("ALTER PIPE shop_in SET PIPE_EXECUTION_PAUSED = FALSE")
    eventually(lambda: metric("ingot_source_lag_seconds") < 1.5 and metric("ingot_source_lag_bytes") < 10_000)
    shop("ALTER PUBLICATION {} SET (publish = 'insert')".format(*shop.slots()))
    eventually(lambda: "failed" in alerts)
    shop("CREATE TABLE bulk AS SELECT i FROM generate_series(1, 300000) i")
    eventually(lambda: metric("ingot_source_lag_bytes") > 2**23)
    shop("ALTER PUBLICATION {} SET (publish = 'insert, update, delete, truncate')".format(*shop.slots()))
    eventually(lambda: ingot(tmp_path, "status", "--check").returncode == 0)
    time.sleep(2)  # A problem alerts again only once the monitor has seen it gone.
    alerts.clear()
    shop.postgres.stop()
    try:
        eventually(lambda: "failed" in alerts and metric("ingot_source_lag_seconds") > 2)
        assert "lagging" in eventually(lambda: ingot(tmp_path, "status").stderr)
    finally:
        shop.postgres.start()
        hook.shutdown()


def test_the_slot_advances_while_only_other_tables_change(tmp_path, shop):
    shop(ORDERS + BALANCED)
    replicate(tmp_path, shop)
    shop("UPDATE accounts SET balance = 1")
    ((end,),) = shop("SELECT pg_current_wal_lsn()")
    catch_up(tmp_path)
    assert shop(
        f"SELECT confirmed_flush_lsn >= '{end}' FROM pg_replication_slots WHERE database = current_database()"
    ) == [[True]]


def test_a_query_is_mirrored_or_read_by_its_watermark(tmp_path, shop):
    shop("CREATE TABLE e (id int, at date); INSERT INTO e VALUES (1, '2026-01-01'), (2, '2026-01-02'), (3, NULL)")
    sql(
        tmp_path,
        shop.connection
        + """
        CREATE PIPE whole AS COPY INTO whole FROM CONNECTION shop QUERY = 'SELECT * FROM e;';
        CREATE PIPE new AS COPY INTO new FROM CONNECTION shop QUERY = 'SELECT * FROM e' WATERMARK = at""",
    )
    shop("DELETE FROM e WHERE id = 1; INSERT INTO e VALUES (2, '2026-01-02'), (4, '2026-01-03'), (5, NULL)")
    assert [row[3] for row in sql(tmp_path, "REFRESH ALL PIPES")] == [3, 3]
    assert sql(tmp_path, "REFRESH ALL PIPES") == []
    assert sql(tmp_path, "SELECT id FROM whole ORDER BY 1") == [[2], [2], [3], [4], [5]]
    assert sql(tmp_path, "SELECT id FROM new ORDER BY 1") == [[1], [2], [2], [3], [4], [5]]
    shop("INSERT INTO e VALUES (6, '2025-01-01')")
    wider = (
        "CREATE OR REPLACE PIPE new AS COPY INTO new FROM CONNECTION shop QUERY = 'SELECT id, at FROM e' WATERMARK = at"
    )
    assert sql(tmp_path, wider + "; REFRESH PIPE new; SELECT id FROM new ORDER BY 1") == [
        [1],
        [2],
        [2],
        [3],
        [4],
        [5],
        [6],
    ]
    shop("DELETE FROM e WHERE id = 6")
    writing = "CREATE PIPE w AS COPY INTO w FROM CONNECTION shop QUERY = 'DELETE FROM e RETURNING id'"
    refusal(tmp_path, "sql", "-c", writing)
    assert shop("SELECT COUNT(*) FROM e") == [[5]]


def test_a_new_column_doubles_no_row_at_the_watermark(tmp_path, shop):
    shop("CREATE TABLE e (id int, at int); INSERT INTO e VALUES (1, 1), (2, 2), (3, NULL)")
    sql(
        tmp_path, shop.connection + "CREATE PIPE p AS COPY INTO e FROM CONNECTION shop QUERY = 'TABLE e' WATERMARK = at"
    )
    shop("ALTER TABLE e ADD z int DEFAULT 7")
    assert sql(tmp_path, "REFRESH PIPE p; REFRESH PIPE p; SELECT id, z FROM e ORDER BY id") == [
        [1, None],
        [2, 7],
        [3, 7],
    ]


def test_a_contracts_query_runs_only_in_the_database(tmp_path, shop):
    shop(ORDERS)
    query = "SELECT id, amount * 2 AS amount FROM public.orders"
    (tmp_path / "c.yaml").write_text(contract(f"{{type: database, path: '{shop.url}', query: '{query}'}}"))
    succeed(tmp_path, "run", "c.yaml")
    assert sql(tmp_path, "SELECT id, amount FROM silver.orders ORDER BY 1") == [[1, 21], [2, 6]]


def test_json_that_only_postgres_takes_becomes_text(tmp_path, shop):
    shop("CREATE TABLE t (id int PRIMARY KEY, j json)")
    replicate(tmp_path, shop, "t")
    shop(r"""INSERT INTO t VALUES (1, '"\ud800"')""")
    assert sql(tmp_path, "REFRESH PIPE shop_in; SELECT j FROM bronze.t") == [[r'"\ud800"']]


def test_a_query_rounds_no_stored_decimal(tmp_path, shop):
    shop("CREATE TABLE e (id int, n numeric(10, 5)); INSERT INTO e VALUES (1, 1.23456)")
    sql(
        tmp_path, shop.connection + "CREATE PIPE p AS COPY INTO e FROM CONNECTION shop QUERY = 'TABLE e' WATERMARK = id"
    )
    shop("DELETE FROM e; ALTER TABLE e ALTER n TYPE numeric(12, 2); INSERT INTO e VALUES (2, 1234567890.12)")
    assert sql(tmp_path, "REFRESH PIPE p; SELECT n FROM e ORDER BY id") == [[1.23456], [1234567890.12]]


def test_a_publication_that_is_made_again_gives_a_snapshot(tmp_path, shop):
    shop(ORDERS + "CREATE PUBLICATION mine FOR TABLE orders")
    sql(
        tmp_path,
        shop.connection + "CREATE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop PUBLICATION = 'mine'",
    )
    for change in (
        "DROP PUBLICATION mine",
        "DELETE FROM orders WHERE id = 1",
        "CREATE PUBLICATION mine FOR TABLE orders",
    ):
        shop(change)
    assert "new snapshot" in catch_up(tmp_path)
    assert_mirrored(tmp_path, shop, "orders")
    publish = "ALTER PUBLICATION mine SET (publish = '{}')"
    for change in (publish.format("insert"), "DELETE FROM orders", publish.format("insert, update, delete, truncate")):
        shop(change)
    catch_up(tmp_path)
    assert_mirrored(tmp_path, shop, "orders")


@pytest.mark.parametrize("password", ["hunt/er2", "12/hunter2", "x@hunter2"])
def test_a_password_that_libpq_would_misread_is_not_shown(tmp_path, password, monkeypatch):
    url = f"postgresql://ann:{password}@127.0.0.1:1/shop"
    monkeypatch.setenv("SHOP_URL", url)
    for setting in (f"URL = '{url}'", "URL_ENV = 'SHOP_URL'"):
        pipe = f"CREATE OR REPLACE PIPE p AS REPLICATE INTO public FROM CONNECTION (TYPE = POSTGRES {setting})"
        message = refusal(tmp_path, "sql", "-c", pipe)
        assert "not one of PostgreSQL" in message and "hunt" not in message


def contract(source, more=""):
    return f"""
version: 1.0.0
info: {{title: Orders, target_layer: silver, table_name: orders}}
dataset: orders
source: {source}
model: {{fields: [{{name: id, type: int}}, {{name: amount, type: "decimal(9,2)"}}]}}
quality: {{row_rules: [{{name: positive, sql: amount > 0}}]}}
{more}"""


@pytest.mark.parametrize(
    ("source", "good"),
    [
        ("{type: stream, path: 'env:SHOP_URL', options: {kind: postgres, table: public.orders}}", [2, 4]),
        ("{type: database, path: '${ENV:SHOP_URL}', query: 'SELECT * FROM orders WHERE id < 4'}", [2]),
        ("{type: database, options: {connection: shop}, load_mode: incremental, watermark_field: id}", [1, 2, 4]),
    ],
)
def test_a_contract_reads_postgres(tmp_path, shop, monkeypatch, source, good):
    shop(ORDERS)
    monkeypatch.setenv("SHOP_URL", shop.url)
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / "orders.yaml").write_text(contract(source))
    (tmp_path / "p" / "shop.sql").write_text(shop.connection)
    succeed(tmp_path, "check", "p")
    succeed(tmp_path, "run", "--dry-run", "p")
    assert shop.slots() == []
    succeed(tmp_path, "run", "p")
    shop("INSERT INTO orders VALUES (3, 'cy', -1), (4, 'di', 1); DELETE FROM orders WHERE id = 1")
    succeed(tmp_path, "run", "p")
    assert sql(tmp_path, "SELECT id FROM silver.orders ORDER BY 1") == [[key] for key in good]
    assert sql(tmp_path, "SELECT id FROM silver.orders_quarantine") == [[3]]


def test_one_run_of_a_database_contract_keeps_its_watermark(tmp_path, shop):
    shop(ORDERS)
    source = f"{{type: database, path: '{shop.url}', load_mode: incremental, watermark_field: id}}"
    more = "metadata: {run_log_dir: logs}\nmaterialization: {strategy: append, target_path: out.csv, format: csv}"
    (tmp_path / "c.yaml").write_text(contract(source, more))
    for change in (
        "SELECT",
        "INSERT INTO orders VALUES (3, 'cy', -1), (4, 'di', 1)",
        "SELECT",
        "INSERT INTO orders VALUES (5, 'e', 1)",
    ):
        shop(change)
        succeed(tmp_path, "run", "--contract", "c.yaml", "--materialize")
    assert sql(tmp_path, "SELECT id FROM read_csv('out.csv') ORDER BY 1") == [[1], [2], [4], [5]]
    (tmp_path / "c.yaml").write_text(contract(source.replace("ingot@", "ingot:hunter2@")))
    assert "hunter2" not in refusal(tmp_path, "run", "--contract", "c.yaml")


def test_a_project_is_ordered_checked_tested_and_rebuilt(tmp_path, shop):
    shop(ORDERS)
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / "a.sql").write_text(
        "CREATE DYNAMIC TABLE total AS SELECT SUM(amount) AS total FROM bronze.orders;"
    )
    (tmp_path / "p" / "b.sql").write_text(
        "CREATE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop TABLES = (public.*);"
    )
    (tmp_path / "p" / "c.sql").write_text(shop.connection)
    succeed(tmp_path, "check", "p")
    assert "from public.orders" in succeed(tmp_path, "run", "p")
    shop("ALTER TABLE orders ADD tip int DEFAULT 1")
    (tmp_path / "p" / "a.sql").write_text(
        "CREATE DYNAMIC TABLE total AS SELECT SUM(amount + tip) AS total FROM bronze.orders;"
    )
    (tmp_path / "p" / "b.sql").write_text(
        "CREATE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop TABLES = (orders);"
    )
    succeed(tmp_path, "run", "p")
    assert sql(tmp_path, "FROM total") == [[15.5]]
    succeed(tmp_path, "run", "p", "--rebuild", "bronze.orders")
    assert sql(tmp_path, "FROM total") == [[15.5]] and len(shop.slots()) == 1


def test_the_example_goes_from_a_url_to_a_live_gold_table(tmp_path, shop, serve):
    subprocess.run(["pgbench", "--quiet", "--initialize", shop.url], check=True, capture_output=True)
    with serve(str(ROOT / "examples" / "bank"), BANK_URL=shop.url).connect() as db:
        subprocess.run(["pgbench", "--transactions=50", shop.url], check=True, capture_output=True)
        ((total,),) = shop("SELECT SUM(abalance) FROM pgbench_accounts")
        eventually(lambda: db.execute("SELECT accounts, tellers, branches FROM gold.totals").fetchone() == (total,) * 3)


def test_the_manuals_examples(tmp_path, shop, run_page, monkeypatch):
    shop(ORDERS + "ALTER TABLE orders ADD updated_at date; CREATE TABLE customers (region text PRIMARY KEY)")
    monkeypatch.setenv("SHOP_PASSWORD", "unused")
    monkeypatch.setenv("SHOP_URL", shop.url)
    run_page("replication.md", {"postgresql://app@db.example.com/shop": shop.url})
    assert sql(tmp_path, "SELECT id FROM silver.orders JOIN bronze.new_orders USING (id) ORDER BY 1") == [[1], [2]]
