"""Tasks and procedures in a running server, and in a project."""

import json
import random
import signal
import time

import psycopg
import pytest
from serving import eventually, ingot

PIPELINE = """
CREATE TABLE source (id INT);
CREATE TABLE middle (id INT);
CREATE TABLE target (id INT);
CREATE STREAM arrivals ON TABLE source;
CREATE STREAM moved ON TABLE middle;
CREATE PROCEDURE finish() RETURNS INT AS BEGIN INSERT INTO target SELECT id FROM moved; CALL SYSTEM$WAIT(20, 'MILLISECONDS'); END;
CREATE TASK first SCHEDULE = '1 SECOND' SUSPEND_TASK_AFTER_NUM_FAILURES = 0 AS INSERT INTO middle SELECT id FROM arrivals;
CREATE TASK second AFTER first AS CALL finish();
ALTER TASK second RESUME;
ALTER TASK first RESUME;
"""


def value(db, query):
    return db.execute(query).fetchone()[0]


def test_a_stream_is_consumed_once_across_kills(serve):
    server = serve()
    with server.connect() as db:
        db.execute(PIPELINE)
    chance, rows = random.Random(1), 0
    for _ in range(6):
        with server.connect() as db:
            db.execute(f"INSERT INTO source SELECT range FROM range({rows}, {rows + 200_000})")
            rows += 200_000
            eventually(lambda: value(db, "SELECT count(*) FROM sys.activity WHERE kind = 'TASK'"))
        time.sleep(chance.random() / 10)
        server.stop(signal.SIGKILL)
        server = serve()
    with server.connect() as db:
        eventually(lambda: value(db, "SELECT count(*) FROM target") >= rows)
        assert db.execute("SELECT count(*), count(DISTINCT id) FROM target").fetchone() == (rows, rows)


def test_a_task_is_triggered_by_a_dynamic_table(db):
    db.execute("""
        CREATE TABLE t (n INT);
        CREATE DYNAMIC TABLE d TARGET_LAG = '1 second' AS SELECT sum(n) AS n FROM t HAVING count(*) > 0;
        CREATE STREAM s ON DYNAMIC TABLE d;
        CREATE TABLE seen (n INT);
        CREATE TASK watch WHEN SYSTEM$STREAM_HAS_DATA('s') AS INSERT INTO seen SELECT n FROM s;
        ALTER TASK watch RESUME;
        INSERT INTO t VALUES (2), (3)""")
    assert eventually(lambda: db.execute("SELECT n FROM seen").fetchall()) == [(5,)]


def test_a_failing_task_is_in_the_metrics_and_the_status(server, db):
    db.execute("""
        CREATE TASK broken SCHEDULE = '1 SECOND' SUSPEND_TASK_AFTER_NUM_FAILURES = 1 AS SELECT 1 / 0;
        ALTER TASK broken RESUME""")
    eventually(lambda: 'ingot_task_problems{task="broken"} 1' in server.http("/metrics")[1])
    assert 'ingot_task_failures_total{task="broken"} 1' in server.http("/metrics")[1]
    assert "task broken FAILED" in server.log()
    status = ingot(server.folder, "status", "--check")
    assert status.returncode != 0 and "broken" in status.stdout + status.stderr


def test_a_procedure_is_called_with_parameters_and_in_the_callers_transaction(server, db):
    db.execute("CREATE TABLE t (s TEXT)")
    db.execute("CREATE PROCEDURE put(s TEXT) RETURNS INT AS $$ BEGIN INSERT INTO t VALUES (:s); RETURN 1; END $$")
    for _ in range(2):
        assert db.execute("CALL put(%s)", ["it's"], prepare=True).fetchall() == [(1,)]
    with server.connect(autocommit=False) as other:
        other.execute("CALL put('undone')")
        other.rollback()
    assert db.execute("SELECT s FROM t").fetchall() == [("it's",)] * 2


def test_a_client_cannot_run_python_or_loop_past_its_timeout(db):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        db.execute("CREATE FUNCTION f() RETURNS INT LANGUAGE PYTHON HANDLER = 'f' AS 'def f(): return 1'")
    db.execute("SET statement_timeout = 100")
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute("BEGIN LOOP BEGIN SELECT 1; EXCEPTION WHEN OTHER THEN NULL; END; END LOOP; END")


def test_a_project_declares_tasks_and_procedures(tmp_path):
    def run(*arguments):
        done = ingot(tmp_path, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def rows(query):
        return [tuple(row.values()) for row in json.loads(run("sql", "--format", "json", "-c", query))]

    (tmp_path / "pipeline.sql").write_text(PIPELINE)
    run("run", ".")
    run("sql", "-c", "INSERT INTO source VALUES (1)")
    eventually(lambda: run("run", ".") and rows("SELECT id FROM target") == [(1,)])
    (tmp_path / "pipeline.sql").write_text(PIPELINE.replace("id FROM arrivals", "id * 10 FROM arrivals"))
    run("run", ".")
    run("sql", "-c", "INSERT INTO source VALUES (2)")
    eventually(lambda: run("run", ".") and rows("SELECT id FROM target ORDER BY id") == [(1,), (20,)])
    assert rows("SELECT DISTINCT state FROM sys.tasks") == [("started",)]
