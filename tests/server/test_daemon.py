import http.server
import json
import signal
import threading

import pytest
from commands import sql
from serving import eventually, ingot
from soak import deploy, soak, subscribe


def total(db):
    return db.execute("SELECT sum(total) FROM gold.spend").fetchone()[0]


@pytest.fixture
def webhook():
    """Its address, and the events that it has been sent."""
    events = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["event"])
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as receiver:
        threading.Thread(target=receiver.serve_forever).start()
        yield f"http://127.0.0.1:{receiver.server_port}/", events
        receiver.shutdown()


def test_tables_refresh_by_themselves(server, shop):
    shop.execute("INSERT INTO orders VALUES (3, 'ann', 1.5, NULL)")
    eventually(lambda: total(shop) == 15)
    eventually(lambda: "refresh gold.spend INCREMENTAL +1 -1" in server.log())
    status, metrics = server.http("/metrics")
    assert status == 200
    assert 'ingot_target_lag_seconds{table="gold.spend"} 1\n' in metrics
    assert 'ingot_refresh_failures_total{table="gold.spend"} 0\n' in metrics


def test_a_project_is_applied_and_its_pipes_run(serve, tmp_path):
    ingot(tmp_path, "init", "shop")
    with serve("shop").connect() as db:
        db.execute("CREATE DYNAMIC TABLE n TARGET_LAG = '1 second' AS SELECT count(*) AS n FROM bronze.orders")
        [(before,)] = db.execute("FROM n")
        first = next((tmp_path / "shop/landing/orders").iterdir())
        first.with_name("more.csv").write_text("".join(first.read_text().splitlines(True)[:2]))
        eventually(lambda: db.execute("FROM n").fetchone() == (before + 1,))


def test_a_project_is_run_while_its_pipes_load(serve, tmp_path):
    contract = "version: 1.0.0\ninfo: {{title: {0}, table_name: {0}, target_layer: silver}}\nsource: {{type: landing, path: {0}/}}\n"
    contract += "model: {{fields: [{{name: id, type: long, required: true}}]}}\n"
    with serve().connect() as db:
        for turn in range(5):
            for name in "abcdef":
                (tmp_path / "p" / name).mkdir(parents=True, exist_ok=True)
                (tmp_path / "p" / f"{name}.yaml").write_text(contract.format(name))
                (tmp_path / "p" / name / f"{turn}.csv").write_text(f"id\n{turn}\n")
            done = ingot(tmp_path, "run", "p")
            assert done.returncode == 0, done.stderr
        assert db.execute("SELECT count(*) FROM silver.f").fetchone() == (5,)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_it_rolls_back_when_stopped_and_catches_up_after(serve, server, shop, how):
    shop.execute("INSERT INTO orders VALUES (3, 'ann', 1.5, NULL)")
    unfinished = server.connect(autocommit=False)
    unfinished.execute("DELETE FROM orders")
    assert server.stop(how) == (0 if how == signal.SIGTERM else -how)
    assert ingot(server.folder, "sql", "-c", "INSERT INTO orders VALUES (4, 'cy', 5, NULL)").returncode == 0
    with serve().connect() as db:
        eventually(lambda: total(db) == 20)


def test_other_commands_go_through_it(server, shop, tmp_path):
    done = ingot(
        tmp_path,
        "sql",
        "--format",
        "csv",
        input="INSERT INTO orders (id) VALUES (3);\nSELECT count(*) AS n FROM orders;\nSELECT nope;",
    )
    assert (done.returncode, done.stdout) == (1, "n\n3\n")
    assert done.stderr.startswith("Error:") and "SELECT nope" in done.stderr
    ingot(tmp_path, "init", "shop")
    assert ingot(tmp_path / "shop", "run", ".", "--db", "../warehouse.ingot").returncode == 0
    assert "gold.revenue" in ingot(tmp_path, "status").stdout
    assert "another server" in ingot(tmp_path, "serve", "--port", "0", "--http-port", "0").stderr


@pytest.mark.parametrize(
    ("script", "events"),
    [
        ("CREATE PIPE p MAX_SILENCE = '1 second' AS COPY INTO t FROM 'empty/'", {"silent"}),
        ("CREATE TABLE t (n INT); CREATE PIPE p AS COPY INTO t FROM 'in/'", {"rejected_file"}),
        (
            "CREATE TABLE t (s TEXT); CREATE DYNAMIC TABLE d TARGET_LAG = '1 second' AS SELECT s::INT AS n FROM t; INSERT INTO t VALUES ('x')",
            {"failed", "suspended"},
        ),
        (
            "CREATE TABLE t (n BIGINT); CREATE DYNAMIC TABLE d TARGET_LAG = '1 second' AS SELECT max(hash(range + n)) AS h FROM t, range(1000000000000); INSERT INTO t VALUES (1)",
            {"stale"},
        ),
        (
            "CREATE TASK k SCHEDULE = '1 SECOND' AS SELECT 1 / 0; ALTER TASK k RESUME",
            {"failed"},
        ),
    ],
    ids=["silence", "file", "failure", "lag", "task"],
)
def test_a_problem_fires_the_webhook_and_fails_the_check(serve, tmp_path, webhook, script, events):
    address, received = webhook
    for folder in ("empty", "in"):
        (tmp_path / folder).mkdir()
    (tmp_path / "in" / "a.csv").write_text("n\nx\n")
    serve("--webhook", address, no_proxy="127.0.0.1")
    ingot(tmp_path, "sql", "-c", script)
    eventually(lambda: events <= set(received))
    assert ingot(tmp_path, "status", "--check").returncode == 1


def test_a_namesake_does_not_hide_a_silent_pipe(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        pipe = f"CREATE PIPE {folder}.p MAX_SILENCE = '4 seconds' AS COPY INTO {folder}.t FROM '{folder}/'"
        ingot(tmp_path, "sql", "-c", f"CREATE SCHEMA {folder}; {pipe}")
    eventually(lambda: ingot(tmp_path, "status", "--check").returncode == 1)
    (tmp_path / "b" / "one.csv").write_text("n\n1\n")
    ingot(tmp_path, "sql", "-c", "ALTER PIPE b.p SET MAX_SILENCE = '1 hour'; REFRESH ALL PIPES")
    assert ingot(tmp_path, "status", "--check").returncode == 1


def test_writers_and_readers_lose_nothing(server):
    outcome = soak(server, seconds=6, others=[subscribe, deploy])
    assert outcome.writes > 0 and outcome.lags
    assert (outcome.lost_rows, outcome.unverified, outcome.torn_reads) == (0, [], 0)


def test_deleted_rows_are_reclaimed_after_a_checkpoint_that_had_to_keep_them(server, db):
    def stored_rows():
        query = "SELECT estimated_size FROM duckdb_tables() WHERE table_name ~ 't[0-9]+'"
        return sql(server.folder, query, "--dialect", "duckdb")[0][0]

    db.execute("CREATE TABLE t (n INT, text TEXT) DATA_RETENTION_TIME_IN_DAYS = 0")
    with server.connect(autocommit=False) as reader:
        reader.execute("SELECT count(*) FROM t")
        for _ in range(4):
            db.execute("INSERT INTO t SELECT range, md5(range::TEXT) FROM range(100000)")
            db.execute("DELETE FROM t WHERE n > 0")
        assert stored_rows() > 390_000

    def is_reclaimed():
        # Little is written, so no checkpoint of DuckDB's own comes.
        db.execute("UPDATE t SET text = 'kept'")
        # DuckDB reclaims rows by merging row groups, so it may leave one group as it is.
        return stored_rows() < 130_000

    eventually(is_reclaimed)
    assert db.execute("SELECT * FROM t").fetchall() == [(0, "kept")] * 4
