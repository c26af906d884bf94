import os
import resource
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from commands import assert_verified, land, refusal, sql, succeed
from kills import survive
from serving import INGOT, Server, eventually

SHOP = "CREATE TABLE t AS SELECT 'a' AS s; CREATE DYNAMIC TABLE d AS SELECT s, count(*) AS n FROM t GROUP BY s"
NOISE = "md5(random()::VARCHAR) || md5(random()::VARCHAR)"


@pytest.mark.parametrize("executors", [["native"], ["sql"], ["native", "sql"]])
def test_ten_kills_lose_and_double_nothing(executors):
    assert survive(len(executors[0]) + len(executors), 10, executors).total() == 10


def test_a_real_disk_that_fills_at_each_kind_of_write_loses_and_doubles_nothing():
    if subprocess.run(["unshare", "-rm", "true"]).returncode and "CI" not in os.environ:
        pytest.skip("this user cannot mount a small disk")
    script = Path(__file__).with_name("full_disk.py")
    subprocess.run(["unshare", "-rm", sys.executable, script, "10000"], check=True)


def test_a_full_disk_is_named_and_the_next_run_works(tmp_path):
    sql(tmp_path, SHOP)
    room = (tmp_path / "warehouse.ingot").stat().st_size + 300_000
    for rows in (60_000, 600_000):  # The log overflows, and then the file itself.
        said = refusal(
            tmp_path,
            "sql",
            input=f"INSERT INTO t SELECT md5(range::VARCHAR) || md5(range || 'x') FROM range({rows})",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        assert "no room on the disk" in said and "Free some space" in said
        assert sql(tmp_path, "SELECT count(*) FROM t") == [[1]]
    sql(tmp_path, "INSERT INTO t VALUES ('b')")
    assert_verified(tmp_path)


def fill_disk(server, room):
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))


@pytest.fixture
def cramped(tmp_path):
    """A server whose log has room to pass the size that starts a checkpoint, and whose file has none."""
    sql(tmp_path, SHOP + f"; CREATE TABLE ballast AS SELECT {NOISE} AS s FROM range(800000)")
    server = Server(tmp_path)
    fill_disk(server, (tmp_path / "warehouse.ingot").stat().st_size)
    yield server
    server.stop()


def test_a_commit_stands_when_its_checkpoint_fails_and_the_server_recovers(cramped):
    with cramped.connect() as client:
        stored = 1
        with pytest.raises(psycopg.Error, match="no room on the disk"):
            for _ in range(100):
                stored += client.execute(f"INSERT INTO t SELECT {NOISE} FROM range(50000)").rowcount
        assert (cramped.folder / "warehouse.ingot.wal").stat().st_size > 2**24
        assert client.execute("SELECT count(*) FROM t").fetchall() == [(stored,)]
        assert cramped.http("/healthz") == (200, "ok\n")
        fill_disk(cramped, resource.RLIM_INFINITY)
        client.execute("INSERT INTO t VALUES ('b')")
    assert cramped.stop() == 0
    assert sql(cramped.folder, "SELECT count(*) FROM t") == [[stored + 1]]


def test_a_server_that_cannot_open_its_file_again_says_so_and_exits(cramped):
    with cramped.connect() as client, cramped.connect() as idle:
        idle.execute("BEGIN; SELECT count(*) FROM ballast")
        with pytest.raises(psycopg.Error, match="an open transaction keeps it from being opened again"):
            for _ in range(100):
                client.execute(f"INSERT INTO t SELECT {NOISE} FROM range(50000)")
        assert cramped.http("/healthz")[0] == 503
        assert cramped.process.wait(60) == 1
        idle.close()
    assert "storage error" in cramped.log()


def test_a_memory_limit_is_named_and_the_next_run_works(tmp_path):
    sql(tmp_path, "CREATE TABLE t (s TEXT); CREATE DYNAMIC TABLE d AS SELECT len(list(s ORDER BY s)) AS n FROM t")
    sql(tmp_path, "INSERT INTO t SELECT md5(range::VARCHAR) FROM range(1000000)")
    said = refusal(tmp_path, "sql", "--memory-limit", "20MB", "-c", "REFRESH DYNAMIC TABLE d")
    assert "not enough memory" in said and "--memory-limit" in said
    assert sql(tmp_path, "REFRESH DYNAMIC TABLE d; SELECT n FROM d") == [[1_000_000]]


def test_an_unwritable_target_is_named_and_the_next_run_works(tmp_path):
    land(tmp_path / "in" / "a.csv", "id\n1\n")
    land(
        tmp_path / "c.yaml",
        "version: 1.0.0\nsource: {type: landing, path: in, load_mode: incremental}\nmetadata: {run_log_dir: runs}\n"
        "materialization: {strategy: append, target_path: out/rows.parquet, format: parquet}\n",
    )
    (tmp_path / "out").write_text("a file, where a folder must be")
    assert "out" in refusal(tmp_path, "run", "--contract", "c.yaml", "--materialize")
    assert "out/w.ingot" in refusal(tmp_path, "sql", "--db", "out/w.ingot", "-c", "SELECT 1")
    (tmp_path / "out").unlink()
    succeed(tmp_path, "run", "--contract", "c.yaml", "--materialize")
    assert sql(tmp_path, "SELECT id FROM 'out/rows.parquet'") == [[1]]


def test_commands_wait_their_turn_or_say_who_holds_the_file(tmp_path):
    sql(tmp_path, SHOP)
    options = {"cwd": tmp_path, "text": True, "stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    holder = subprocess.Popen([INGOT, "sql"], **options)
    lock = tmp_path / "warehouse.ingot.lock"
    eventually(lambda: lock.exists() and lock.read_text())
    assert f"process {holder.pid} (ingot sql)" in refusal(tmp_path, "status", "--wait", "0")
    waiters = [
        subprocess.Popen([INGOT, "sql", "--wait", "100", "-c", "INSERT INTO t VALUES ('w')"], **options)
        for _ in range(3)
    ]
    assert f"waiting for process {holder.pid}" in waiters[0].stderr.readline()
    holder.communicate("INSERT INTO t VALUES ('h');")
    assert [waiter.wait(100) for waiter in waiters] == [0, 0, 0]
    assert sql(tmp_path, "SELECT count(*) FROM t") == [[5]]
    assert not lock.exists()


def test_a_command_that_is_killed_leaves_its_server_running(tmp_path):
    server = Server(tmp_path)
    try:
        slow = "CREATE TABLE t AS SELECT 1 AS x; SELECT count(*) FROM range(100000000000) WHERE range % 7 = 8"
        command = subprocess.Popen([INGOT, "sql", "-c", slow], cwd=tmp_path, stdout=subprocess.PIPE)
        eventually(lambda: sql(tmp_path, "SHOW TABLES"))
        command.kill()
        command.communicate()
        assert sql(tmp_path, "SELECT x FROM t") == [[1]]
    finally:
        assert server.stop() == 0
