import datetime as dt
import threading
import uuid
from decimal import Decimal

import psycopg
import pytest
from psycopg import errors

VALUES = [
    ("BOOLEAN", True), ("SMALLINT", -7), ("BIGINT", -(2**63)), ("DOUBLE", 0.1), ("DOUBLE", float("inf")),
    ("DECIMAL(38, 10)", Decimal("-1234567890123456789.0000000001")), ("DECIMAL(9, 4)", Decimal("0.0007")),
    ("TEXT", "it's \\ $1 ; -- \"é\" 雪\n"), ("TEXT", ""), ("TEXT", None), ("BINARY", b"\x00\\'\xff"),
    ("DATE", dt.date(1999, 12, 31)), ("TIME", dt.time(1, 2, 3, 4)), ("TIMESTAMP", dt.datetime(1969, 7, 20, 20, 17, 1, 999999)),
    ("TIMESTAMPTZ", dt.datetime(2026, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=5, minutes=30)))),
    ("INTERVAL", dt.timedelta(days=-3, seconds=5, microseconds=7)), ("UUID", uuid.UUID(int=2**127 + 5)),
]  # fmt: skip


@pytest.mark.parametrize("dialect", ["snowflake", "singdata", "duckdb", "postgres"])
def test_values_come_back_as_they_went_in_text_and_in_binary(db, dialect):
    db.execute(f"SET dialect = '{dialect}'")
    for kind, value in VALUES:
        db.execute(
            f"CREATE OR REPLACE TABLE t (v {kind})".replace(
                "TIMESTAMP)", "TIMESTAMP_NTZ)" if dialect == "singdata" else "TIMESTAMP)"
            )
        )
        db.execute("INSERT INTO t VALUES (%t), (%b)", [value, value])
        psycopg.ClientCursor(db).execute("INSERT INTO t VALUES (%s)", [value])
        for binary in (False, True):
            assert db.execute("SELECT v FROM t", binary=binary).fetchall() == [(value,)] * 3, kind


def test_nested_values_are_json(db):
    assert db.execute("SELECT [1, 2], OBJECT_CONSTRUCT('a', 1)").fetchone() == ([1, 2], {"a": 1})


def test_statements_tell_how_many_rows_they_changed(shop):
    assert shop.execute("UPDATE orders SET amount = %s", [1]).statusmessage == "UPDATE 2"
    assert shop.execute("DELETE FROM orders WHERE id = 1").rowcount == 1
    cursor = shop.cursor()
    cursor.executemany("INSERT INTO orders (id) VALUES (%s)", [[n] for n in range(10, 20)])
    assert cursor.rowcount == 10


def test_a_prepared_statement_sees_later_rows(shop):
    for count in range(2, 5):
        assert shop.execute("SELECT count(*) FROM orders WHERE id > %s", [0], prepare=True).fetchone() == (count,)
        shop.execute("INSERT INTO orders (id) VALUES (99)")


def test_a_transaction_is_all_or_nothing(server, shop):
    with server.connect(autocommit=False) as other:
        other.execute("DELETE FROM orders")
        assert shop.execute("SELECT count(*) FROM orders").fetchone() == (2,)
        with pytest.raises(errors.UndefinedTable):
            other.execute("SELECT * FROM nowhere")
        with pytest.raises(errors.InFailedSqlTransaction):
            other.execute("SELECT 1")
        other.commit()
        other.execute("INSERT INTO orders (id) VALUES (3)")
    assert shop.execute("SELECT count(*) FROM orders").fetchone() == (3,)


def test_a_savepoint_undoes_the_writes_that_follow_it(shop):
    shop.execute("BEGIN; SAVEPOINT a; DELETE FROM orders; ROLLBACK TO a; DELETE FROM orders WHERE id = 1; SAVEPOINT b")
    assert shop.execute("SELECT count(*) FROM orders; ROLLBACK TO SAVEPOINT b; DELETE FROM orders").fetchone() == (1,)
    shop.execute("ROLLBACK TO b; COMMIT")
    assert shop.execute("SELECT id FROM orders").fetchall() == [(2,)]


@pytest.mark.parametrize("dialect", ["snowflake", "singdata", "duckdb", "postgres"])
def test_a_driver_names_savepoints_and_cursors_in_every_dialect(shop, dialect):
    shop.execute(f"SET dialect = '{dialect}'")
    with shop.transaction(), shop.transaction(), shop.cursor("Mine") as cursor:
        assert cursor.execute("SELECT id FROM orders ORDER BY id").fetchmany(1) == [(1,)]
        assert cursor.fetchall() == [(2,)]


def test_a_savepoint_hides_an_earlier_one_of_its_name_until_it_is_released(shop):
    shop.execute("BEGIN; SAVEPOINT a; DELETE FROM orders; SAVEPOINT a; RELEASE a; ROLLBACK TO a; COMMIT")
    assert shop.execute("SELECT count(*) FROM orders").fetchone() == (2,)


@pytest.mark.parametrize("statement", ["ROLLBACK WORK TO a", "COMMIT AND CHAIN", "ROLLBACK TRANSACTION AND CHAIN"])
def test_a_transaction_is_open_after(shop, statement):
    shop.execute(f"BEGIN; SAVEPOINT a; {statement}; DELETE FROM orders; ROLLBACK")
    assert shop.execute("SELECT count(*) FROM orders").fetchone() == (2,)


def test_a_failed_transaction_can_only_be_ended_or_rolled_back(db):
    with pytest.raises(errors.UndefinedTable):
        db.execute("BEGIN; SAVEPOINT a; SELECT * FROM nowhere")
    for statement in ("BEGIN", "SAVEPOINT b", "RELEASE a"):
        with pytest.raises(errors.InFailedSqlTransaction):
            db.execute(statement)
    db.execute("ROLLBACK TO a; SELECT 1; COMMIT")


@pytest.mark.parametrize(
    ("statement", "state"),
    [
        ("SELEC 1", "42601"),
        ("SELECT nope FROM orders", "42703"),
        ("SELECT 'x'::INT", "22P02"),
        ("SELECT 1 / 0", "22012"),
        ("INSERT INTO orders (id) VALUES (NULL)", "23502"),
        ("CREATE TABLE orders (i INT)", "42P07"),
        ("DROP TABLE nowhere", "42P01"),
        ("SAVEPOINT a", "25P01"),
        ("COMMIT AND CHAIN", "25P01"),
        ("BEGIN; SAVEPOINT a; RELEASE a; ROLLBACK TO a", "3B001"),
        ("BEGIN READ ONLY; DELETE FROM orders", "25006"),
    ],
)
def test_errors_have_their_sqlstate(shop, statement, state):
    with pytest.raises(psycopg.Error) as caught:
        shop.execute(statement)
    assert caught.value.sqlstate == state


def test_copy_goes_in_and_out(db):
    rows = [(1, "tab\tand\\slash\nline"), (2, None), (3, ""), (4, "\\N")]
    db.execute("CREATE TABLE t (n INT, s TEXT)")
    with db.cursor().copy("COPY t FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    with db.cursor().copy("COPY (SELECT * FROM t ORDER BY n) TO STDOUT (FORMAT csv, HEADER)") as copy:
        text = b"".join(copy)
    assert text == b'n,s\n1,"tab\tand\\slash\nline"\n2,\n3,""\n4,\\N\n'
    with db.cursor().copy("COPY t (n, s) FROM STDIN WITH CSV HEADER") as copy:
        for byte in text:
            copy.write(bytes([byte]))
    assert db.execute("SELECT * FROM t ORDER BY n").fetchall() == sorted(rows * 2, key=lambda row: row[0])


def test_a_copy_that_fails_loads_nothing(db):
    db.execute("CREATE TABLE t (n INT)")
    with pytest.raises(psycopg.DataError), db.cursor().copy("COPY t FROM STDIN") as copy:
        copy.write("1\n" * 50_000 + "x\n")
    assert db.execute("SELECT count(*) FROM t").fetchone() == (0,)


def test_copy_reads_escapes_by_number(db):
    db.execute("CREATE TABLE t (s TEXT)")
    with db.cursor().copy("COPY t FROM STDIN (HEADER 0)") as copy:
        copy.write(rb"\x414\x9\xz\1011\8" + b"\n")
    assert db.execute("SELECT s FROM t").fetchall() == [("A4\txzA18",)]


def copied(db, columns, options, data):
    db.execute(f"CREATE OR REPLACE TABLE t ({columns})")
    with db.cursor().copy(f"COPY t FROM STDIN {options}") as copy:
        copy.write(data)
    with db.cursor().copy("COPY t TO STDOUT (NULL 'none')") as copy:
        return b"".join(copy).decode().splitlines()


@pytest.mark.parametrize("marker", [r"'\N'", r"'\\N'", r"E'\\N'"])
def test_copy_takes_the_null_marker_however_the_client_quotes_it(db, marker):
    assert copied(db, "s TEXT", f"(FORMAT csv, NULL {marker})", 'N\n\\N\n"\\N"\n') == ["N", "none", r"\\N"]


def test_copy_ends_at_the_end_marker(db):
    said = []
    db.add_notice_handler(lambda notice: said.append(notice.message_primary))
    assert copied(db, "s TEXT", "CSV", 'a\r\n"\\."\r\n\\.\r\nb\r\n') == ["a", r"\\."]
    assert copied(db, "s TEXT", "", "a\n\\.\nb\n") == copied(db, "s TEXT", "", "a\n\\.\n") == ["a"]
    assert ["is not loaded" in text for text in said] == [True, True]
    for data in ("a\\.b\n", "a\nb\rc\n"):
        with pytest.raises(psycopg.DataError):
            copied(db, "s TEXT", "", data)


def test_copy_and_parameters_keep_the_era_and_escaped_bytes(db):
    line = "0753-04-21 BC\t0753-04-21 06:00:00 BC\t0753-04-21 06:00:00+00 BC\t0753-04-21 BC"
    columns = "d DATE, t TIMESTAMP, z TIMESTAMPTZ, s TEXT"
    assert copied(db, columns, "", line) == [line]
    db.execute("INSERT INTO t VALUES (%s, %s, %s, %s)", line.split("\t"))
    query = "SELECT count(*) FROM t WHERE d = %s AND t = %s AND z = %s AND s = %s AND year(t) < 0"
    assert db.execute(query, line.split("\t")).fetchone() == (2,)
    assert copied(db, "b BINARY", "CSV", r"a\001\\") == [r"\\x61015c"]


def test_a_copy_row_of_the_wrong_width_is_a_data_error(db):
    db.execute("CREATE TABLE t (n INT)")
    with pytest.raises(psycopg.DataError, match="row 1 has 2 values"), db.cursor().copy("COPY t FROM STDIN") as copy:
        copy.write("1\t2\n")


def test_a_query_can_be_cancelled(db):
    is_over = threading.Event()

    def cancel():
        while not is_over.wait(0.2):
            db.cancel()

    canceller = threading.Thread(target=cancel)
    canceller.start()
    with pytest.raises(errors.QueryCanceled):
        db.execute("SELECT max(hash(range)) FROM range(1000000000000)")
    is_over.set()
    canceller.join()
    assert db.execute("SELECT 1").fetchone() == (1,)


def test_rows_are_streamed_and_a_stalled_reader_blocks_nobody(server, shop):
    with server.connect() as stalled:
        rows = stalled.cursor().stream("SELECT range FROM orders, range(1000000000000)")
        assert next(rows) == (0,)
        shop.execute("DELETE FROM orders; REFRESH DYNAMIC TABLE gold.spend")
        assert shop.execute("SELECT count(*) FROM gold.spend").fetchone() == (0,)
        rows.close()


def test_an_idle_transaction_gives_way_to_another_writer(server, shop):
    idle = server.connect(autocommit=False)
    idle.execute("DELETE FROM orders")
    shop.execute("INSERT INTO orders (id) VALUES (3)")
    assert shop.execute("SELECT count(*) FROM orders").fetchone() == (3,)
    with pytest.raises(psycopg.Error):
        idle.commit()


def test_a_session_can_be_made_read_only(shop):
    for setting in ("SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY", "SET default_transaction_read_only = on"):
        shop.execute(setting)
        with pytest.raises(psycopg.Error, match="READ ONLY"):
            shop.execute("DELETE FROM orders")
        shop.execute("SET default_transaction_read_only = off")
