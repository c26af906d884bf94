"""A deploy that gives existing tables a source which has yet to be loaded."""

import itertools
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import assert_verified, land, refusal, run, sql, told
from serving import INGOT, Server, eventually, ingot

RELOADED = """CREATE PIPE arrivals AS COPY INTO bronze FROM 'in/' QUIET_PERIOD = '2 seconds';
CREATE DYNAMIC TABLE silver TARGET_LAG = '100 milliseconds' AS SELECT id FROM bronze;
CREATE DYNAMIC TABLE share TARGET_LAG = '100 milliseconds' AS SELECT {share} / count(*) AS part FROM silver;"""
JOURNAL = """
version: 1.0.0
info: {title: Journal, target_layer: gold, table_name: journal}
source: {type: table, path: public.silver}
model: {fields: [{name: id, type: long}]}
materialization: {strategy: append}
"""


@pytest.fixture
def reloaded(tmp_path):
    land(tmp_path / "p/in/1.csv", "id\n1\n2\n")
    land(tmp_path / "p/a.sql", RELOADED.format(share=100))
    land(tmp_path / "p/journal.yaml", JOURNAL)
    run(tmp_path)
    return tmp_path


@pytest.mark.parametrize("share", [100, 60])
def test_the_readers_of_a_table_that_is_loaded_again_never_find_it_empty(reloaded, share):
    land(reloaded / "p/a.sql", RELOADED.format(share=share))
    assert {row[:2] for row in told(run(reloaded, "--rebuild", "bronze", "--diff"), "rows")} == {
        (name, "UNKNOWN") for name in ("silver", "share", "gold.journal", "gold.journal_quarantine")
    }
    run(reloaded, "--rebuild", "bronze")
    assert sql(reloaded, "SELECT id FROM gold.journal ORDER BY id") == [[1], [2]]
    assert sql(reloaded, "SELECT part FROM share") == [[share // 2]]
    assert_verified(reloaded)


def test_a_server_does_not_refresh_from_a_table_that_is_being_loaded_again(reloaded):
    server = Server(reloaded)
    (reloaded / "p/in/2.csv").write_text("id\n3\n")
    with server.connect() as client, ThreadPoolExecutor() as pool:
        deploy = pool.submit(run, reloaded, "--rebuild", "bronze")
        for later in itertools.count(3):
            assert client.execute("SELECT count(*) FROM silver").fetchone()[0] >= 2
            if deploy.done():
                break
            (reloaded / f"p/in/{later}.csv").write_text(f"id\n{later + 1}\n")
            time.sleep(0.1)
        deploy.result()
        assert client.execute("SELECT count(*) FROM gold.journal WHERE id < 3").fetchone() == (2,)
    assert server.stop() == 0


def assert_awaits_reload(folder):
    message = "its source bronze is new or made again, and its load has not ended"
    assert message in refusal(folder, "run", "p", "--rebuild", "bronze")
    assert message in refusal(folder, "sql", "-c", "REFRESH DYNAMIC TABLE gold.journal")
    assert message in refusal(folder, "run", "p")


def assert_reloads_once(folder, ids=(1, 2)):
    run(folder)
    for table in ("silver", "gold.journal"):
        assert sql(folder, f"SELECT id FROM {table} ORDER BY id") == [[id] for id in ids]
    assert_verified(folder)


def test_a_reload_that_a_paused_pipe_puts_off_holds_back_every_refresh(reloaded):
    sql(reloaded, "ALTER PIPE arrivals SET PIPE_EXECUTION_PAUSED = TRUE")
    assert_awaits_reload(reloaded)
    server = Server(reloaded)
    with server.connect() as client:
        client.execute("CREATE TABLE ticks (n INT)")
        client.execute("CREATE DYNAMIC TABLE clock TARGET_LAG = '100 milliseconds' AS SELECT n FROM ticks")
        client.execute("INSERT INTO ticks VALUES (1)")
        eventually(lambda: client.execute("SELECT n FROM clock").fetchall() == [(1,)])
        assert client.execute("SELECT count(*) FROM silver").fetchone() == (2,)
    assert server.stop() == 0
    scheduled = "SELECT count(*) FROM sys.refresh_history WHERE name = 'silver' AND refresh_trigger = 'SCHEDULED'"
    assert sql(reloaded, scheduled) == [[0]]
    sql(reloaded, "ALTER PIPE arrivals SET PIPE_EXECUTION_PAUSED = FALSE")
    assert_reloads_once(reloaded)


def test_a_reload_awaits_an_open_file_only_if_the_table_had_its_rows(reloaded):
    land(reloaded / "p/in/3.csv", "id\n3\n")
    land(reloaded / "p/in/9.csv", "id\n9\n")
    with (reloaded / "p/in/9.csv").open("a"):
        with (reloaded / "p/in/1.csv").open("a"):
            assert_awaits_reload(reloaded)
        assert_reloads_once(reloaded, (1, 2, 3))


def test_a_table_outside_the_project_awaits_the_reload_too(tmp_path):
    land(tmp_path / "p/in/1.csv", "id\n1\n2\n")
    land(tmp_path / "p/a.sql", RELOADED.splitlines()[0])
    run(tmp_path)
    sql(tmp_path, "CREATE DYNAMIC TABLE silver TARGET_LAG = '1 hour' AS SELECT id FROM bronze")
    sql(tmp_path, "ALTER PIPE arrivals SET PIPE_EXECUTION_PAUSED = TRUE")
    assert "its load has not ended" in refusal(tmp_path, "run", "p", "--rebuild", "bronze")
    assert sql(tmp_path, "SELECT id FROM silver ORDER BY id") == [[1], [2]]


def test_a_column_with_a_new_type_is_not_read_as_null_before_its_refresh(reloaded):
    project = RELOADED.format(share=100).replace("TABLE share", "TABLE share PUBLISH_TO = 'share.parquet'")
    land(reloaded / "p/a.sql", project)
    run(reloaded)
    sql(reloaded, "ALTER PIPE arrivals SET PIPE_EXECUTION_PAUSED = TRUE")
    land(reloaded / "p/a.sql", project.replace("100 / count(*)", "DATE '2026-01-01' + count(*)::INT"))
    assert_awaits_reload(reloaded)
    for read in ("SELECT part FROM share", "SELECT part FROM share AT(OFFSET => 0)", "CREATE TABLE c CLONE share"):
        assert "since its column part got another type" in refusal(reloaded, "sql", "-c", read)
    published = "SELECT part::TEXT FROM 'p/share.parquet'"
    assert sql(reloaded, published) == [["50.000000"]]
    sql(reloaded, "ALTER PIPE arrivals SET PIPE_EXECUTION_PAUSED = FALSE")
    assert_reloads_once(reloaded)
    assert sql(reloaded, "SELECT part FROM share") == sql(reloaded, published) == [["2026-01-03"]]


def test_a_clone_of_the_database_awaits_the_reload_too(reloaded):
    sql(reloaded, "ALTER PIPE arrivals SET PIPE_EXECUTION_PAUSED = TRUE")
    assert_awaits_reload(reloaded)
    sql(reloaded, "CREATE DATABASE dev CLONE ingot")
    assert "its load has not ended" in refusal(reloaded, "run", "p", "--database", "dev")
    sql(reloaded, "ALTER PIPE dev.public.arrivals SET PIPE_EXECUTION_PAUSED = FALSE")
    run(reloaded, "--database", "dev")
    assert sql(reloaded, "SELECT id FROM dev.gold.journal ORDER BY id") == [[1], [2]]


def test_a_reload_reaches_past_a_refresh_boundary(reloaded):
    land(reloaded / "p/b.sql", "CREATE DYNAMIC TABLE far AS SELECT id FROM DYNAMIC_TABLE_REFRESH_BOUNDARY(bronze)")
    run(reloaded)
    run(reloaded, "--rebuild", "bronze")
    assert sql(reloaded, "SELECT id FROM far ORDER BY id") == [[1], [2]]


def test_a_table_whose_pipe_has_left_the_project_awaits_no_reload(tmp_path):
    pipe, silver = RELOADED.splitlines()[:2]
    land(tmp_path / "p/in/1.csv", "id\n1\n2\n")
    land(tmp_path / "p/a.sql", f"CREATE TABLE bronze (id BIGINT); {silver}")
    land(tmp_path / "p/b.sql", pipe)
    run(tmp_path)
    sql(tmp_path, "ALTER PIPE arrivals SET PIPE_EXECUTION_PAUSED = TRUE")
    assert "its load has not ended" in refusal(tmp_path, "run", "p", "--rebuild", "bronze")
    (tmp_path / "p/b.sql").unlink()
    run(tmp_path)
    assert sql(tmp_path, "SELECT id FROM silver") == []


def test_a_dry_run_outlasts_the_servers_load_of_the_file_that_it_waits_for(reloaded):
    server = Server(reloaded)
    land(reloaded / "p/a.sql", RELOADED.format(share=60))
    (reloaded / "p/in/2.csv").write_text("id,note\n3,new\n")
    assert "share" in [row[0] for row in told(run(reloaded, "--dry-run"), "plan")]
    assert server.stop() == 0


TO_RAW = RELOADED.format(share=100).replace("bronze", "raw")


@pytest.mark.parametrize(
    ("project", "flags"),
    [
        (TO_RAW, ()),
        (TO_RAW.replace("arrivals", "landings"), ()),
        (f"CREATE TABLE raw (id BIGINT); {TO_RAW}", ()),
        (TO_RAW.replace("id FROM raw;", "id FROM mid; CREATE DYNAMIC TABLE mid AS SELECT id FROM raw;"), ()),
        (f"CREATE TABLE raw (id BIGINT) RENAMED_FROM = bronze; {TO_RAW}", ("--rebuild", "raw")),
    ],
    ids=["new table", "new pipe", "declared", "further up", "renamed"],
)
def test_a_source_under_a_new_name_is_loaded_before_it_is_read(reloaded, project, flags):
    land(reloaded / "p/a.sql", project)
    done = ingot(reloaded, "run", "p", *flags)
    assert done.returncode == 0 and "--rebuild" not in done.stderr, done.stderr
    assert_reloads_once(reloaded)


@pytest.mark.parametrize(("option", "flags"), [("", ()), ("RENAMED_FROM = bronze", ("--rebuild", "raw"))])
def test_a_source_under_a_new_name_awaits_an_open_file_whose_rows_were_read(reloaded, option, flags):
    land(reloaded / "p/a.sql", f"CREATE TABLE raw (id BIGINT) {option}; {TO_RAW}")
    land(reloaded / "p/in/9.csv", "id\n9\n")
    with (reloaded / "p/in/9.csv").open("a"):
        with (reloaded / "p/in/1.csv").open("a"):
            assert "its load has not ended" in refusal(reloaded, "run", "p", *flags)
        assert_reloads_once(reloaded)


def test_a_source_that_an_earlier_run_declared_is_loaded_before_it_is_read(reloaded):
    land(reloaded / "p/0.sql", "CREATE TABLE raw (id BIGINT)")
    run(reloaded)
    land(reloaded / "p/a.sql", TO_RAW)
    done = ingot(reloaded, "run", "p")
    assert done.returncode == 0 and "--rebuild" not in done.stderr, done.stderr
    assert_reloads_once(reloaded)


def test_going_back_ends_the_wait_for_a_new_source(reloaded):
    earlier = RELOADED.format(share=100)
    land(reloaded / "p/more/1.csv", "id\n7\n")
    paused = "CREATE PIPE later PIPE_EXECUTION_PAUSED = TRUE AS COPY INTO more FROM 'more/';"
    land(reloaded / "p/a.sql", paused + earlier.replace("FROM bronze", "FROM bronze UNION ALL SELECT id FROM more"))
    assert "its load has not ended" in refusal(reloaded, "run", "p")
    land(reloaded / "p/a.sql", earlier)
    assert_reloads_once(reloaded)
    assert sql(reloaded, "CREATE DYNAMIC TABLE tally AS SELECT count(*) AS n FROM more; SELECT n FROM tally") == [[0]]


def test_new_readers_do_not_await_the_load_of_a_new_table(reloaded):
    land(reloaded / "p/more/1.csv", "id\n1\n")
    project = """CREATE PIPE later PIPE_EXECUTION_PAUSED = TRUE AS COPY INTO more FROM 'more/';
    CREATE DYNAMIC TABLE tally TARGET_LAG = '1 hour' AS SELECT count(*) AS n FROM more;
    CREATE MATERIALIZED VIEW seen AS SELECT id FROM more;"""
    land(reloaded / "p/b.sql", project)
    run(reloaded)
    assert sql(reloaded, "SELECT n FROM tally") == [[0]]


def test_kills_during_a_reload_double_no_row(reloaded):
    land(reloaded / "p/in/2.csv", "id\n" + "".join(f"{id}\n" for id in range(3, 20_001)))
    run(reloaded)
    started = time.monotonic()
    run(reloaded, "--rebuild", "bronze")
    seconds, kills = time.monotonic() - started, int(os.environ.get("INGOT_KILLS", "8"))
    for kill in range(kills):
        with subprocess.Popen([INGOT, "run", "p", "--rebuild", "bronze"], cwd=reloaded) as process:
            time.sleep(seconds * kill / kills)
            process.kill()
        ingot(reloaded, "sql", "-c", "REFRESH ALL DYNAMIC TABLES")
        assert sql(reloaded, "SELECT count(*) FROM silver") == [[20_000]]
    assert_reloads_once(reloaded, range(1, 20_001))
