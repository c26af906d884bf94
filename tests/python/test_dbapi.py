import datetime as dt
import os
import re
import signal
import threading
from decimal import Decimal

import duckdb
import ingot
import pandas
import polars
import pyarrow.parquet
import pytest
from serving import ROOT

VALUES = [True, -7, 2**63 - 1, 0.1, float("-inf"), Decimal("-1.50"), "it's \\ ? $1 -- 雪\n", "", None, b"\0\xff", dt.date(1999, 12, 31), dt.time(1, 2, 3, 4),
          dt.datetime(1969, 7, 20, 20, 17, 1, 9), dt.datetime(2026, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=2))), [1, None], {"a b": 1}]  # fmt: skip


@pytest.mark.parametrize("dialect", ["snowflake", "singdata", "duckdb"])
def test_parameters_come_back_as_they_went_in(dialect):
    db = ingot.connect(":memory:", dialect=dialect)
    for value in VALUES:
        assert db.execute("SELECT ?, '?' -- ?", [value]).fetchall() == [(value, "?")]


def test_a_cursor_follows_the_standard(db):
    cursor = db.cursor()
    cursor.execute("CREATE TABLE t (n INT, s TEXT)")
    assert (
        cursor.description,
        cursor.executemany("INSERT INTO t VALUES (?, ?)", [(n, "x") for n in range(5)]).rowcount,
    ) == (None, 5)
    cursor.execute("SELECT SUM(n) AS total, s FROM t GROUP BY n, s ORDER BY n")
    assert [column[:2] for column in cursor.description] == [("total", ingot.NUMBER), ("s", ingot.STRING)]
    assert (cursor.fetchone(), cursor.fetchmany(2), cursor.fetchall(), cursor.fetchone()) == (
        (0, "x"),
        [(1, "x"), (2, "x")],
        [(3, "x"), (4, "x")],
        None,
    )
    with pytest.raises(ingot.DataError):
        cursor.executemany("INSERT INTO t (n) VALUES (?)", [[1], ["x"]])
    with pytest.raises(ingot.ProgrammingError, match="nope"):
        cursor.execute("SELECT nope FROM t")
    with pytest.raises(ingot.ProgrammingError, match="one for each"):
        cursor.execute("SELECT ?", [])
    assert cursor.execute("DELETE FROM t").rowcount == 5


def test_connections_to_one_file_share_it(db):
    db.execute("CREATE TABLE t (n INT)")
    other = ingot.connect("./warehouse.ingot", autocommit=False)
    for end, count in [(other.rollback, 0), (other.commit, 1), (other.close, 1)]:
        other.execute("INSERT INTO t VALUES (1)")
        end()
        assert db.execute("SELECT count(*) FROM t").fetchone() == (count,)
    with pytest.raises(ingot.InterfaceError):
        other.cursor()


@pytest.mark.parametrize("make", [pyarrow.table, pandas.DataFrame, polars.DataFrame, polars.LazyFrame])
def test_frames_go_in_and_out(db, make):
    data = {"n": [2**60 + 1, 2], 'odd "name': ["a", None]}
    db.write("t", make(data))
    db.execute("INSERT INTO t SELECT NULL, 'b' FROM ? WHERE n = ?", [make(data), 2])
    cursor = db.execute("SELECT * FROM t ORDER BY n DESC NULLS LAST")
    expected = {"n": [2**60 + 1, 2, None], 'odd "name': ["a", None, "b"]}
    assert cursor.to_arrow().to_pydict() == cursor.to_polars().to_dict(as_series=False) == expected
    assert cursor.to_pandas()["n"][0] == 2**60 + 1


def test_it_lives_beside_duckdb(db):
    rows = db.execute("SELECT range AS n FROM range(100000)").to_arrow()
    db.write("t", duckdb.from_arrow(rows).filter("n < 10"))
    assert db.execute("SELECT SUM(n) FROM t").fetchall() == duckdb.sql("SELECT 45").fetchall()


# The timer is a Python thread, so it could not run if the query held the GIL.
def test_ctrl_c_stops_a_query(db):
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        db.execute("SELECT max(hash(range)) FROM range(1000000000000)")
    assert db.execute("SELECT 1").fetchone() == (1,)


def test_frames_keep_their_values_or_are_refused(tmp_path):
    with ingot.connect(":memory:") as db:
        times = [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1, 12, 30)]
        frame = pandas.DataFrame(
            {"t": times, "p": pandas.period_range("2020-01", periods=2, freq="M"), "n": [1, 2**70]}
        )
        assert db.execute("SELECT * FROM ?", [frame]).fetchall()[1] == (times[1], "2020-02", str(2**70))
        wide = pyarrow.table({"d": pyarrow.array([Decimal("-2.25")], pyarrow.decimal256(40, 2))})
        assert db.execute("SELECT * FROM ?", [wide]).fetchall() == [(Decimal("-2.25"),)]
        pyarrow.parquet.write_table(wide, tmp_path / "wide.parquet")
        with pytest.raises(ingot.Error, match="more than 38 digits"):
            db.execute(f"COPY INTO wide FROM '{tmp_path}/wide.parquet'")
        with pytest.raises(ingot.ProgrammingError, match="no columns"):
            db.write("nothing", pandas.DataFrame())
        endless = "SELECT t::DATE, t::TIMESTAMP, t::TIMESTAMPTZ FROM (VALUES ('infinity'), ('-infinity'), (NULL)) v(t)"
        db.execute("SET dialect = 'duckdb'")
        assert db.execute(endless).fetchall() == [
            (end.date(), end, end.replace(tzinfo=dt.timezone.utc)) for end in (dt.datetime.max, dt.datetime.min)
        ] + [(None, None, None)]
        with pytest.raises(ingot.DataError, match="9999"):
            db.execute("SELECT DATE '12000-01-01'").fetchall()
        db.execute("SET dialect = 'snowflake'")
        assert db.execute("SELECT 'infinity'::DATE").fetchall() == [(dt.date.max,)]


def test_write_tells_of_rounding_and_takes_nulls_for_text():
    with ingot.connect(":memory:") as db:
        db.write("t", pandas.DataFrame({"n": [1], "s": [None]}))
        with pytest.warns(ingot.Warning, match="n are rounded"):
            db.write("t", pandas.DataFrame({"n": [2.6], "s": ["x"]}), mode="overwrite")
        assert db.execute("SELECT * FROM t").fetchall() == [(3, "x")]


def test_executemany_keeps_nothing_after_a_bad_set_in_a_transaction():
    with ingot.connect(":memory:", autocommit=False) as db:
        db.execute("CREATE TABLE t (n INT); CREATE DYNAMIC TABLE d AS SELECT * FROM t")
        db.commit()
        db.execute("ALTER DYNAMIC TABLE d REFRESH")
        with pytest.raises(ingot.ProgrammingError):
            db.executemany("INSERT INTO t VALUES (?)", [[1], [2, 3]])
        with pytest.raises(ingot.Error):
            db.execute("SELECT * FROM t")
        db.rollback()
        assert db.execute("SELECT * FROM t").fetchall() == []


def test_the_manuals_subscription_prints_each_change(db):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/subscriptions.md").read_text(), re.DOTALL)
    db.execute("CREATE SCHEMA gold; CREATE TABLE gold.revenue (revenue INT); INSERT INTO gold.revenue VALUES (5)")
    printed = []

    def answer(*values):
        printed.append(values)
        if len(printed) == 1:
            db.execute("UPDATE gold.revenue SET revenue = 7")
        if len(printed) == 3:
            names["changes"].close()

    names = {"db": db, "print": answer}
    exec(example, names)
    assert printed == [(1, 1, 5), (2, -1, 5), (2, 1, 7)]


def test_a_subscription_gives_rows_then_changes_and_resumes(db):
    db.execute("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)")
    with db.subscribe("t") as changes:
        assert changes.poll().to_pylist() == [{"_version": 1, "_diff": 1, "n": 1}]
        assert changes.poll(0.01) is None
        threading.Timer(0.1, db.execute, ["UPDATE t SET n = 2"]).start()
        rows = iter(changes)
        assert [tuple(next(rows).values()) for _ in range(2)] == [(2, -1, 1), (2, 1, 2)]
    assert list(rows) == [] and changes.version == 2
    db.execute("DELETE FROM t; CHECKPOINT")
    assert db.subscribe("t", after=changes.version).poll().to_pylist() == [{"_version": 3, "_diff": -1, "n": 2}]
    with pytest.raises(ingot.Error, match=r"subscribe\(\)"):
        db.execute("SUBSCRIBE TO t")


def test_without_autocommit_a_write_after_a_refresh_is_in_a_transaction():
    with ingot.connect(":memory:", autocommit=False) as db:
        db.execute("CREATE TABLE t AS SELECT 1 AS n; CREATE DYNAMIC TABLE d AS SELECT * FROM t; COMMIT")
        db.execute("REFRESH DYNAMIC TABLE d; DELETE FROM t")
        db.rollback()
        assert db.execute("FROM t").fetchall() == [(1,)]


def test_the_module_mends_duckdbs_bound_on_rows():
    with ingot.connect(":memory:") as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE t AS SELECT range AS k, 1 AS w FROM range(3)")
        assert len(cursor.execute("SELECT k, w FROM t GROUP BY CUBE (k, w) LIMIT 4").fetchall()) == 4
