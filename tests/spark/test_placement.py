"""Tables whose rows are partly in Delta and partly in the warehouse's file."""

import json
import random
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import psycopg
import pytest
from engines import ClosedWarehouse, Pair, Warehouse
from serving import clock_set_back, eventually

FEW = "--spark-conf=spark.ingot.localRows=20"
TOTALS = (
    "CREATE DYNAMIC TABLE {0}_totals TARGET_LAG = DOWNSTREAM AS SELECT k % 30 AS g, sum(n) AS n FROM {0} GROUP BY 1"
)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    both = Pair(
        Warehouse(tmp_path_factory.mktemp("mixed"), "--engine", "spark", FEW),
        Warehouse(tmp_path_factory.mktemp("plain")),
    )
    yield both
    assert (both.spark.server.stop(), both.embedded.server.stop()) == (0, 0)


def commits(warehouse):
    return set(warehouse.folder.glob("warehouse.ingot.tables/*/_delta_log/*.json"))


def test_a_small_change_of_a_large_table_needs_no_spark(tmp_path, mixed):
    mixed.run(
        "CREATE TABLE large AS SELECT range AS k, 1 AS n FROM range(100); CREATE DYNAMIC TABLE doubled TARGET_LAG = DOWNSTREAM AS SELECT k, 2 * n AS n FROM large"
    )
    mixed.spark.sql(f"BACKUP TO '{tmp_path}/warehouse.ingot'")
    script = "INSERT INTO large VALUES (100, 5), (101, 6); DELETE FROM large WHERE k = 101; REFRESH DYNAMIC TABLE doubled; FROM doubled WHERE k > 99"
    line = ["sql", "--dialect", "duckdb", "--spark-conf=spark.master=nowhere", "-c"]
    copy = ClosedWarehouse(tmp_path)
    assert copy.ingot(*line, script) == [{"k": 100, "n": 10}]
    assert "Spark did not start" in copy.command(*line, "FROM doubled WHERE k = 99").stderr


def test_erase_leaves_no_trace_in_any_file(mixed):
    mixed.run("""CREATE TABLE people AS SELECT range AS id, 'zz' || md5(range::TEXT) AS name FROM range(50);
                 CREATE DYNAMIC TABLE names TARGET_LAG = DOWNSTREAM AS SELECT name FROM people; UPDATE people SET id = id + 1""")
    name = mixed.agreed("SELECT max(name) AS name FROM people")[0]["name"]
    tables = mixed.spark.folder / "warehouse.ingot.tables"

    def traces():
        logs = [path for path in tables.rglob("*.json") if name[:30] in path.read_text()]
        return logs + [
            path for path in tables.rglob("*.parquet") if name in str(duckdb.read_parquet(str(path)).fetchall())
        ]

    assert traces()
    mixed.run(f"ERASE FROM people WHERE name = '{name}'")
    assert not traces()
    assert (
        len(mixed.agreed("FROM names ORDER BY 1"))
        == len(mixed.agreed("FROM people AT (VERSION => 1) ORDER BY 1"))
        == 49
    )


def test_a_delete_conflicts_with_an_erase_that_has_moved_its_rows(mixed):
    mixed.run("CREATE TABLE moved AS SELECT range AS k FROM range(50)")
    tables = mixed.spark.folder / "warehouse.ingot.tables"
    before = set(tables.iterdir())
    with ThreadPoolExecutor() as pool, mixed.spark.server.connect() as db:
        erase = pool.submit(mixed.spark.sql, "ERASE FROM moved WHERE k = 0")
        eventually(lambda: set(tables.glob("t*")) - before, 120)
        db.execute("BEGIN; SELECT 1 FROM moved WHERE k = 99")
        with pytest.raises(psycopg.errors.SerializationFailure):
            db.execute("DELETE FROM moved WHERE k = 1")
        db.execute("ROLLBACK")
        erase.result()
    assert mixed.spark.sql("SELECT count(*) AS n FROM moved") == [{"n": 49}]


def test_random_writes_agree_wherever_their_rows_are(mixed):
    dice = random.Random(1)
    mixed.run("CREATE TABLE r AS SELECT range AS k, 0 AS n FROM range(60); " + TOTALS.format("r"))
    for step in range(8):
        size = dice.choice([3, 15, 40])
        some = f"k BETWEEN {(start := dice.randrange(60))} AND {start + size}"
        insert = f"INSERT INTO r SELECT range + {start}, {step} FROM range({size})"
        mixed.run(
            dice.choice(
                [
                    insert,
                    f"UPDATE r SET n = n + 1 WHERE {some}",
                    f"BEGIN; {insert}; DELETE FROM r WHERE {some} AND k % 2 = 0; COMMIT",
                ]
            )
        )
        if step % 4 == 3:
            assert mixed.refresh("r_totals") == {"INCREMENTAL"}
            mixed.agreed("FROM r_totals ORDER BY ALL")
    mixed.run("ALTER TABLE r ADD COLUMN c INT DEFAULT 7")
    for rows in ("r", "r WHERE k >= 59", "r AT (VERSION => 3)"):
        assert mixed.agreed(f"SELECT k, n, c FROM {rows} ORDER BY ALL")


def test_small_files_are_compacted(mixed):
    before = commits(mixed.spark)
    mixed.run("CREATE TABLE days (n INT);" + "INSERT INTO days FROM range(21);" * 17)
    actions = [json.loads(line) for log in commits(mixed.spark) - before for line in log.open()]
    assert sum("add" in action for action in actions) - sum("remove" in action for action in actions) == 1
    assert mixed.agreed("SELECT count(*) AS n FROM days") == [{"n": 17 * 21}]


def test_compaction_clusters_by_the_key_that_a_refresh_probes(mixed):
    before = commits(mixed.spark)
    mixed.run("""CREATE TABLE visits (n INT, shop INT); INSERT INTO visits SELECT range, range % 5 FROM range(21);
                 CREATE DYNAMIC TABLE middles TARGET_LAG = DOWNSTREAM AS SELECT shop, median(n) AS n FROM visits GROUP BY 1""")
    mixed.run("INSERT INTO visits SELECT range, range % 5 FROM range(21);" * 17 + "DELETE FROM visits WHERE n < 2")
    actions = [json.loads(line) for log in commits(mixed.spark) - before for line in log.open()]
    commands = [action["commitInfo"] for action in actions if "commitInfo" in action]
    assert [each["operationParameters"]["clusterBy"] for each in commands if each["operation"] == "OPTIMIZE"] == [
        '["f2"]'
    ]
    mixed.refresh("middles")
    assert len(mixed.agreed("FROM middles ORDER BY shop")) == 5


def test_a_warehouse_moves_to_spark_and_back_with_its_history(tmp_path):
    warehouse = ClosedWarehouse(tmp_path)
    warehouse.sql(
        "CREATE TABLE m AS SELECT range AS k, 1 AS n FROM range(50); CREATE TABLE odd (t TIME); " + TOTALS.format("m")
    )
    assert "odd" in warehouse.command("move", "spark", FEW).stderr
    warehouse.sql(
        "ALTER TABLE odd SET DATA_RETENTION_TIME_IN_DAYS = 0; DROP TABLE odd; CHECKPOINT; DELETE FROM m WHERE k < 10; CREATE STREAM s ON TABLE m"
    )
    assert "whole number" in warehouse.command("move", "spark", "--spark-conf=spark.ingot.localRows=few").stderr
    assert warehouse.ingot("sql", "--engine", "duckdb", "-c", "SELECT count(*) AS n FROM m") == [{"n": 40}]
    warehouse.ingot("move", "spark", FEW)
    assert commits(warehouse)
    warehouse.sql("UPDATE m SET n = 2 WHERE k = 49; REFRESH DYNAMIC TABLE m_totals")
    warehouse.ingot("move", "duckdb")
    shutil.rmtree(tmp_path / "warehouse.ingot.tables")
    assert (
        warehouse.sql("""INSERT INTO m VALUES (0, 100); REFRESH DYNAMIC TABLE m_totals;
        SELECT (SELECT sum(n) FROM m_totals) AS now, (SELECT count(*) FROM m AT (VERSION => 1)) AS first, (SELECT count(*) FROM s) AS changes""")
        == [{"now": 141, "first": 50, "changes": 3}]
    )
    with duckdb.connect(tmp_path / "warehouse.ingot", read_only=True) as plain:
        assert plain.sql("SELECT count(*) FROM m").fetchall() == [(41,)]


def test_a_warehouse_of_format_2_is_migrated(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-2.tar.xz"), tmp_path)
    # Spark keeps the real clock.
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec env -u LD_PRELOAD {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    environment = clock_set_back("2027-01-02 10:30+00:00") | {"INGOT_PYTHON": str(python)}
    [found] = ClosedWarehouse(tmp_path, environment).sql(
        """CREATE TABLE seen AS SELECT (SELECT count(*) FROM pending) AS pending, (SELECT sum(total) FROM spend) AS before;
        REFRESH ALL DYNAMIC TABLES; UPDATE orders SET amount = 40 WHERE id = 1; REFRESH DYNAMIC TABLE spend;
        SELECT *, (SELECT sum(total * place) FROM spend) AS after, (SELECT sum(id) FROM log) AS logged,
          (SELECT sum(amount) FROM copy) AS copied, (SELECT sum(amount) FROM orders AT(VERSION => 1)) AS first,
          (SELECT count(*) FROM sys.refresh_history WHERE name = 'spend' AND refresh_action = 'INCREMENTAL') AS increments
        FROM seen"""
    )
    assert found == {"pending": 4, "before": 22, "after": 124, "logged": 10, "copied": 22, "first": 22, "increments": 2}


def test_a_long_query_holds_no_other_up_and_is_cancelled_alone(mixed):
    mixed.run("CREATE TABLE wide AS SELECT range AS k FROM range(3000)")
    endless = "SELECT count(*) FROM wide a, wide b, wide c WHERE md5((a.k + b.k + c.k)::TEXT) = 'x'"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(mixed.spark.command, "sql", "--dialect", "duckdb", "-c", endless)
        listed = eventually(
            lambda: mixed.spark.sql("SELECT id FROM sys.activity WHERE starts_with(query_text, 'SELECT count')")
        )
        assert mixed.agreed("SELECT sum(k) AS n FROM wide") and not running.done()
        mixed.spark.sql(f"SELECT SYSTEM$CANCEL_QUERY({listed[0]['id']})", "snowflake")
        assert "cancel" in running.result().stderr
    assert mixed.agreed("SELECT max(k) AS n FROM wide") == [{"n": 2999}]
