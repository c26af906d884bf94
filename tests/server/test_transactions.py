"""Savepoints, temporary tables, sequences, materialized views and DDL, beside other sessions."""

import random
import signal
import threading

import psycopg
import pytest
from psycopg import errors
from serving import eventually, ingot

CHANGES = [
    "INSERT INTO t VALUES ({n}, {k})",
    "INSERT INTO t SELECT id + {n}, v FROM t WHERE id % 5 = {k} AND id < 3000",
    "UPDATE t SET v = v + 1 WHERE id % 3 = {k}",
    "UPDATE t SET v = {k} WHERE id = {k}",
    "DELETE FROM t WHERE id % 7 = {k}",
    "DELETE FROM t WHERE id = {k}",
    "UPDATE t SET v = CASE WHEN id % 2 = 0 THEN v END",
    "INSERT INTO t SELECT id, 1 / (v - v) FROM t",
]


def rows(db, query):
    return db.execute(query).fetchall()


def succeeds(db, statement):
    try:
        db.execute(statement)
    except (psycopg.DataError, psycopg.IntegrityError):
        return False
    return True


@pytest.mark.parametrize("executor", ["native", "sql"])
def test_random_savepoints_give_the_rows_of_postgres(real_postgres, serve, executor):
    server = serve("--dialect", "postgres", INGOT_EXECUTOR=executor)
    with real_postgres.connect() as oracle, server.connect() as db:

        def both(statement):
            outcome = succeeds(oracle, statement)
            assert succeeds(db, statement) == outcome, statement
            return outcome

        both("DROP TABLE IF EXISTS t; CREATE TABLE t (id bigint, v bigint NOT NULL)")
        both("INSERT INTO t SELECT n, n FROM generate_series(0, 20) AS s (n)")
        db.execute("CREATE DYNAMIC TABLE totals AS SELECT v, count(*) AS n, max(id) AS last FROM t GROUP BY v")
        chance = random.Random(1)
        for _ in range(25):
            both("BEGIN; SAVEPOINT s0")
            depth = 0
            for _ in range(12):
                change = chance.choice(CHANGES).format(n=chance.randrange(1000), k=chance.randrange(3))
                if not both(change) or chance.random() < 0.25:
                    depth = chance.randint(0, depth)
                    both(f"ROLLBACK TO s{depth}")
                elif chance.random() < 0.6:
                    depth += 1
                    both(f"SAVEPOINT s{depth}")
            both("COMMIT")
            assert rows(db, "SELECT * FROM t ORDER BY 1, 2") == rows(oracle, "SELECT * FROM t ORDER BY 1, 2")
            assert rows(db, "SELECT n_live_tup FROM pg_stat_user_tables WHERE relname = 't'") == rows(
                oracle, "SELECT count(*) FROM t"
            )
            db.execute("REFRESH DYNAMIC TABLE totals")
            assert rows(db, "VERIFY DYNAMIC TABLE totals")[0][2] is True
        assert rows(db, "SELECT reason FROM sys.refresh_history WHERE reason LIKE '%failed%'") == []


def test_what_a_savepoint_undoes_reaches_no_stream(shop):
    shop.execute("CREATE STREAM every ON TABLE orders; CREATE STREAM added ON TABLE orders APPEND_ONLY = TRUE")
    with shop.transaction():
        shop.execute("INSERT INTO orders (id) VALUES (3)")
        with shop.transaction():
            shop.execute("INSERT INTO orders (id) VALUES (4); UPDATE orders SET amount = 0; DELETE FROM orders")
            raise psycopg.Rollback
    assert rows(shop, "SELECT id, METADATA$ACTION, METADATA$ISUPDATE FROM every") == [(3, "INSERT", False)]
    assert rows(shop, "SELECT id FROM added") == [(3,)]


def test_a_large_insert_that_fails_is_undone(shop):
    with shop.transaction():
        shop.execute("INSERT INTO orders (id) SELECT range FROM range(3, 300003)")
        with pytest.raises(errors.NotNullViolation), shop.transaction():
            shop.execute("DELETE FROM orders WHERE id % 2 = 0")
            shop.execute("INSERT INTO orders (id) SELECT nullif(range, 599999) FROM range(600000)")
    assert rows(shop, "SELECT count(*), count(DISTINCT id) FROM orders") == [(300002, 300002)]


def test_what_cannot_be_undone_is_refused(shop):
    shop.execute("BEGIN; DELETE FROM orders; SAVEPOINT a; ALTER TABLE orders ALTER COLUMN amount TYPE DOUBLE")
    with pytest.raises(errors.FeatureNotSupported, match="changed the type of amount"):
        shop.execute("ROLLBACK TO a")
    assert shop.execute("COMMIT").statusmessage == "ROLLBACK"
    assert rows(shop, "SELECT count(*) FROM orders") == [(2,)]


def test_a_conflict_is_met_again_after_a_savepoint(server, shop):
    with server.connect() as other:
        other.execute("BEGIN; SELECT * FROM orders; SAVEPOINT a")
        shop.execute("DELETE FROM orders WHERE id = 1")
        for _ in range(2):
            with pytest.raises(errors.SerializationFailure):
                other.execute("UPDATE orders SET amount = 0")
            other.execute("ROLLBACK TO a")


def test_for_update_holds_other_writers_back(server, shop):
    with server.connect() as other:
        shop.execute("BEGIN; SELECT * FROM orders WHERE id = 1 FOR UPDATE")
        other.execute("SET statement_timeout = 200")
        with pytest.raises(errors.QueryCanceled):
            other.execute("DELETE FROM orders")
        shop.execute("UPDATE orders SET amount = 0; COMMIT")
        assert other.execute("DELETE FROM orders").rowcount == 2


def test_temporary_tables_belong_to_their_session(server, shop):
    with server.connect() as other:
        other.execute("CREATE TEMPORARY TABLE public.orders AS SELECT 9 AS id; CREATE TEMP TABLE own (id INT)")
        assert rows(other, "SELECT id FROM ingot.public.orders") == [(9,)]
        assert rows(shop, "SELECT count(*) FROM orders") == [(2,)]
        assert [table[0] for table in rows(shop, "SHOW TABLES")] == ["spend", "orders"]
        shop.execute("INSERT INTO orders VALUES (3, 'cy', 1, NULL)")
        other.execute("REFRESH DYNAMIC TABLE gold.spend")
        assert rows(other, "SELECT count(*) FROM gold.spend") == [(3,)]
        for definition in ["VIEW v AS SELECT * FROM orders", "DYNAMIC TABLE d AS FROM own", "STREAM s ON TABLE own"]:
            with pytest.raises(psycopg.Error, match="would outlast the temporary table"):
                other.execute(f"CREATE {definition}")
        with pytest.raises(errors.UndefinedTable):
            shop.execute("SELECT * FROM own")


def test_a_crash_takes_temporary_tables_and_repeats_no_number(serve, tmp_path):
    server = serve()
    with server.connect() as db:
        db.execute("CREATE TEMP TABLE own AS SELECT 'secret' AS word; CREATE SEQUENCE s")
        assert rows(db, "SELECT s.nextval FROM range(3)") == [(1,), (2,), (3,)]
        server.stop(signal.SIGKILL)
    assert ingot(tmp_path, "sql", "--format", "csv", "-c", "SELECT nextval('s') AS n").stdout == "n\n4\n"
    assert "does not exist" in ingot(tmp_path, "sql", "-c", "SELECT * FROM own").stderr
    ingot(tmp_path, "sql", "-c", "CREATE SCHEMA later")
    stored = "SELECT count(*) AS n FROM duckdb_tables() WHERE regexp_matches(table_name, '^t[0-9]+$')"
    assert ingot(tmp_path, "sql", "--dialect", "duckdb", "--format", "csv", "-c", stored).stdout == "n\n0\n"


def test_ddl_on_different_objects_does_not_conflict(server, db):
    db.execute("CREATE SCHEMA models")
    with server.connect() as other:
        for schema in ("public", "models"):
            for session, name in ((db, "a"), (other, "b")):
                session.execute(f"BEGIN; CREATE TABLE {schema}.{name}_new AS SELECT 1 AS n")
                session.execute(f"ALTER TABLE {schema}.{name}_new RENAME TO {name}")
            db.execute("COMMIT")
            other.execute("COMMIT")
            assert rows(db, f"SELECT * FROM {schema}.a, {schema}.b") == [(1, 1)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("CREATE TABLE s.t (n INT)", "CREATE VIEW s.t AS SELECT 1"),
        ("CREATE TABLE s.t (n INT)", "DROP SCHEMA s RESTRICT"),
        ("DROP SCHEMA s", "CREATE TABLE s.t (n INT)"),
        ("CREATE SCHEMA new", "ALTER SCHEMA s RENAME TO new"),
    ],
)
def test_ddl_on_the_same_names_conflicts(server, db, first, second):
    db.execute("CREATE SCHEMA s")
    with server.connect() as other:
        other.execute(f"BEGIN; {second}")
        db.execute(first)
        with pytest.raises(errors.SerializationFailure):
            other.execute("COMMIT")


def test_two_transactions_cannot_make_a_cycle(server, db):
    db.execute("CREATE VIEW a AS SELECT 1 AS n; CREATE VIEW b AS SELECT 1 AS n; CREATE DYNAMIC TABLE d AS FROM a")
    with server.connect() as other:
        other.execute("BEGIN; CREATE OR REPLACE VIEW a AS FROM b")
        db.execute("CREATE OR REPLACE VIEW b AS FROM d")
        with pytest.raises(psycopg.Error, match="cycle"):
            other.execute("COMMIT")


def test_a_materialized_view_is_never_stale(shop):
    shop.execute("CREATE VIEW large AS SELECT * FROM orders WHERE amount > 5")
    shop.execute("CREATE MATERIALIZED VIEW m (n) AS SELECT count(*) FROM large")
    shop.execute("CREATE MATERIALIZED VIEW twice AS SELECT 2 * n AS n FROM m")
    shop.execute("INSERT INTO orders VALUES (3, 'cy', 9, NULL)")
    assert rows(shop, "SELECT n FROM twice") == [(4,)]
    actions = "SELECT refresh_action FROM sys.refresh_history WHERE name = 'm' AND rows_inserted > 0 ORDER BY refresh_id"
    assert rows(shop, actions) == [("FULL",), ("INCREMENTAL",)]
    with shop.transaction():
        shop.execute("DELETE FROM orders WHERE id = 1")
        assert rows(shop, "SELECT n FROM twice") == [(2,)]
        raise psycopg.Rollback
    shop.execute("CREATE OR REPLACE VIEW large AS SELECT * FROM orders")
    assert rows(shop, "SELECT n FROM twice") == [(6,)]
    shop.execute("CREATE MATERIALIZED VIEW clock AS SELECT CURRENT_TIMESTAMP AS moment")
    assert rows(shop, "FROM clock") < rows(shop, "FROM clock")


def test_a_materialized_view_agrees_with_its_table_beside_a_writer(server, shop):
    shop.execute("CREATE MATERIALIZED VIEW m AS SELECT count(*) AS n FROM orders")
    is_over = threading.Event()

    def write():
        with server.connect() as writer:
            while not is_over.is_set():
                writer.execute("INSERT INTO orders (id) VALUES (0)")

    writer = threading.Thread(target=write)
    writer.start()
    try:
        eventually(lambda: rows(shop, "FROM m")[0][0] > 10)
        for _ in range(50):
            ((before,),) = rows(shop, "SELECT count(*) FROM orders")
            ((viewed, stored),) = rows(shop, "SELECT n, (SELECT count(*) FROM orders) FROM m")
            assert before <= viewed == stored
    finally:
        is_over.set()
        writer.join()


def test_a_password_is_normalized_as_clients_do(serve):
    server = serve(INGOT_PASSWORD="I\u00adX\u00a0\u2168")
    for password in ("IX IX", "I\u00adX\u00a0\u2168"):
        server.connect(password=password).close()
    with pytest.raises(psycopg.OperationalError):
        server.connect(password="IX")
