"""Delta and Iceberg in a folder, in a bucket and in a REST catalog; and the external tables that follow them."""

import json
import shutil
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from deltalake import DeltaTable, write_deltalake
from ingot_worker import buckets
from ingot_worker.open_tables import publish
from object_store import KEY, SECRET, running_object_store
from pyiceberg.catalog import load_catalog
from pyiceberg.table import StaticTable


@pytest.fixture(scope="module")
def store():
    with running_object_store() as running:
        yield running


@pytest.fixture(autouse=True)
def environment(store, monkeypatch):
    for name, value in store.environment.items():
        monkeypatch.setenv(name, value)


class Table:
    """A table as its format's own library sees it."""

    def __init__(self, store, kind, place):
        self.kind, self.place, self.name = kind, place, "t" + uuid.uuid4().hex[:8]
        self.path = {
            "folder": str(Path(self.name).absolute()),
            "bucket": f"s3://lake/{self.name}",
            "catalog": f"iceberg://rest/sales.{self.name}",
        }[place]
        self.options = {"AWS_ALLOW_HTTP": "true"} if place == "bucket" else None
        self.properties = {"s3.endpoint": store.endpoint, "s3.region": "us-east-1"}
        self.catalog = load_catalog(
            "own", uri=store.catalog, warehouse="s3://tables", prefix="tables", **self.properties
        )

    def open(self):
        if self.kind == "delta":
            return DeltaTable(self.path, storage_options=self.options)
        return (
            self.catalog.load_table(f"sales.{self.name}")
            if self.place == "catalog"
            else StaticTable.from_metadata(self.path, self.properties)
        )

    def rows(self, *columns):
        rows = self.open().to_pyarrow_table() if self.kind == "delta" else self.open().scan().to_arrow()
        return sorted(tuple(row.values()) for row in rows.select(columns).to_pylist())

    def files(self):
        return set(
            self.open().file_uris()
            if self.kind == "delta"
            else (task.file.file_path for task in self.open().scan().plan_files())
        )

    def append(self, **columns):
        rows = pyarrow.table(columns)
        if self.kind == "delta":
            return write_deltalake(
                self.path,
                rows,
                mode="append",
                schema_mode="merge",
                partition_by=["region"],
                storage_options=self.options,
            )
        self.catalog.create_namespace_if_not_exists("sales")
        name = f"sales.{self.name}"
        table = self.open() if self.catalog.table_exists(name) else self.catalog.create_table(name, rows.schema)
        with table.update_schema() as schema:
            schema.union_by_name(rows.schema)
        table.append(rows)


REMOTE = [("delta", "bucket"), ("iceberg", "bucket"), ("iceberg", "catalog")]


@pytest.mark.parametrize(("kind", "place"), REMOTE)
def test_a_published_copy_follows_its_table_and_is_read_back(folder, store, kind, place):
    table = Table(store, kind, place)
    folder.sql(f"""CREATE TABLE t PUBLISH_TO = '{table.path}' PUBLISH_FORMAT = {kind} AS SELECT range AS id, 0 AS n FROM range(3);
        CREATE EXTERNAL TABLE back USING {kind} LOCATION '{table.path}';
        DELETE FROM t WHERE id = 0; UPDATE t SET n = 5 WHERE id = 1""")
    assert (
        table.rows("id", "n")
        == folder.sql("REFRESH EXTERNAL TABLE back; SELECT id, n FROM back ORDER BY 1")
        == [(1, 5), (2, 0)]
    )


@pytest.mark.parametrize(("kind", "place"), [("delta", "folder"), ("delta", "bucket"), ("iceberg", "catalog")])
def test_dynamic_tables_follow_an_external_table_by_its_changes(folder, store, kind, place):
    table = Table(store, kind, place)
    table.append(region=["a b/%20", "a b/%20", None, "c"], n=[1, 1, 2, 3])
    folder.write(
        "p/a.sql",
        f"""CREATE EXTERNAL TABLE sales USING {kind} LOCATION '{table.path}';
        CREATE DYNAMIC TABLE totals TARGET_LAG = '1 minute' AS SELECT region, SUM(n) AS n FROM sales GROUP BY region;""",
    )

    def totals(action):
        assert folder.run()["sales"] == action
        return folder.sql("FROM totals ORDER BY 1")

    assert totals("FULL") == [("a b/%20", 2), ("c", 3), (None, 2)]
    table.append(region=["a b/%20"], n=[10])
    table.open().delete("n = 2")
    assert totals("INCREMENTAL") == [("a b/%20", 12), ("c", 3)]
    table.open().delete("n = 1")
    assert totals("INCREMENTAL") == [("a b/%20", 10), ("c", 3)]
    assert folder.sql(
        "SELECT rows_inserted, rows_deleted FROM sys.refresh_history WHERE name = 'sales' ORDER BY refresh_id DESC LIMIT 1"
    ) == [(0, 2)]
    assert totals("NO_DATA") == [("a b/%20", 10), ("c", 3)]
    table.append(region=["c"], n=[1], note=["new"])
    assert totals("FULL") == [("a b/%20", 10), ("c", 4)]
    assert folder.sql("SELECT COUNT(note) FROM sales") == [(1,)]


def test_a_source_whose_old_files_are_gone_is_compared_whole(folder, store):
    table = Table(store, "delta", "folder")
    table.append(region=["a", "a"], n=[1, 2])
    ((definition,),) = folder.sql(
        f"CREATE EXTERNAL TABLE e WITH LOCATION = '{table.name}' TABLE_FORMAT = DELTA; SELECT GET_DDL('table', 'e')"
    )
    table.open().delete("n = 1")
    table.open().vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert folder.sql("ALTER EXTERNAL TABLE e REFRESH; SELECT n FROM e") == [(2,)]
    assert (
        "equals its source"
        in folder.ingot("sql", "-c", "ALTER DYNAMIC TABLE e SET FROZEN WHERE (n > 0)", code=1).stderr
    )
    assert folder.sql(f"DROP EXTERNAL TABLE e; {definition} SELECT n FROM e") == [(2,)]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("CREATE EXTERNAL TABLE e USING DELTA LOCATION 's3://lake/absent'", "no Delta table at s3://lake/absent"),
        ("CREATE EXTERNAL TABLE e USING DELTA LOCATION 's3://'", "names no bucket"),
        ("CREATE EXTERNAL TABLE e USING PARQUET LOCATION 'x'", "with a pipe"),
        ("CREATE EXTERNAL TABLE e USING DELTA LOCATION 'gs://lake/x'", "gs:// is no place for DELTA"),
        ("CREATE EXTERNAL TABLE e LOCATION 'iceberg://other/a.b'", "PYICEBERG_CATALOG__OTHER__URI"),
        ("CREATE TABLE t (n INT) PUBLISH_TO = 's3://lake/t.parquet'", "no place for PARQUET"),
    ],
)
def test_a_wrong_place_names_its_remedy(folder, statement, message):
    assert message in folder.ingot("sql", "-c", statement, code=1).stderr


@pytest.mark.parametrize(
    ("kind", "place", "strategy"),
    [
        ("delta", "folder", "scd2"),
        ("delta", "bucket", "merge"),
        ("iceberg", "folder", "merge"),
        ("iceberg", "catalog", "scd2"),
    ],
)
def test_a_keyed_target_rewrites_only_the_files_that_it_touches(folder, store, kind, place, strategy):
    table = Table(store, kind, place)
    history = ", scd2: {timestamp_field: day}" if strategy == "scd2" else ""
    folder.write(
        "c.yaml",
        f"""version: 1
primary_key: [id]
model: {{fields: [{{name: id, type: long}}, {{name: n, type: long}}, {{name: day, type: date}}]}}
materialization: {{strategy: {strategy}, format: {kind}, target_path: '{table.path}'{history}}}""",
    )

    def run(lines):
        folder.write("in.csv", "id,n,day\n" + lines)
        folder.ingot("run", "-c", "c.yaml", "-s", "in.csv", "--materialize")
        return table.files()

    first = run("1,1,2026-01-01\n2,2,2026-01-01")
    second = run("3,3,2026-01-02\n4,4,2026-01-02")
    third = run("3,30,2026-01-03")
    assert first < second and first < third and not second <= third
    assert table.rows("id", "n") == [(1, 1), (2, 2), *([(3, 3)] if history else []), (3, 30), (4, 4)]


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_a_published_copy_is_compacted_and_its_old_files_go(folder, store, kind):
    table = Table(store, kind, "folder")
    for step in range(70):
        pyarrow.parquet.write_table(
            pyarrow.table({"n": [step], "_ingot_row": [step]} | ({"_ingot_weight": [1]} if step else {})),
            "rows.parquet",
        )
        since = str(step - 1) if step else None
        assert publish(
            {"format": kind, "path": table.path, "input": "rows.parquet", "since": since, "mark": str(step)}
        )["is_done"]
        if step == 0 and kind == "delta":
            table.open().alter.set_table_properties({"delta.deletedFileRetentionDuration": "interval 0 seconds"})
        if step == 0 and kind == "iceberg":
            own = load_catalog("ingot", uri=f"sqlite:///{table.path}/catalog.db").load_table("ingot.rows")
            own.transaction().set_properties(
                {"history.expire.max-snapshot-age-ms": "0", "history.expire.min-snapshots-to-keep": "2"}
            ).commit_transaction()
    assert table.rows("n") == [(step,) for step in range(70)]
    assert len(table.files()) <= 33 and len([path for path in Path(table.path).rglob("*.parquet")]) < 50


def test_the_endpoint_may_be_in_the_profile(folder, store, monkeypatch):
    folder.write("config", f"[default]\nservices = own\n[services own]\ns3 =\n  endpoint_url = {store.endpoint}\n")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_CONFIG_FILE", "config")
    assert buckets.endpoint() == store.endpoint


class TokenService(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        action = "AssumeRoleWithWebIdentity" if "WebIdentity" in self.server.requests[-1] else "AssumeRole"
        keys = f"<AccessKeyId>{KEY}</AccessKeyId><SecretAccessKey>{SECRET}</SecretAccessKey><SessionToken/><Expiration>2999-01-01T00:00:00Z</Expiration>"
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            f"<{action}Response><{action}Result><Credentials>{keys}</Credentials></{action}Result></{action}Response>".encode()
        )


@pytest.mark.parametrize("provider", ["process", "role", "web identity"])
def test_a_load_takes_its_keys_from_the_standard_chain(folder, store, monkeypatch, provider):
    with store.files().open_output_stream("lake/landing/a.csv") as file:
        file.write(b"n\n7\n")
    service = HTTPServer(("127.0.0.1", 0), TokenService)
    service.requests = []
    threading.Thread(target=service.serve_forever, daemon=True).start()
    role = "role_arn = arn:aws:iam::000000000000:role/reader"
    folder.write("keys.py", f"print({json.dumps({'Version': 1, 'AccessKeyId': KEY, 'SecretAccessKey': SECRET})!r})")
    folder.write("token", "signed")
    profile = {
        "process": f"credential_process = {sys.executable} {Path('keys.py').absolute()}",
        "role": f"{role}\nsource_profile = base\n[profile base]\naws_access_key_id = weak\naws_secret_access_key = weak",
        "web identity": f"{role}\nweb_identity_token_file = {Path('token').absolute()}",
    }[provider]
    folder.write("config", f"[default]\n{profile}\n")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(Path("config").absolute()))
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", f"http://127.0.0.1:{service.server_port}")
    try:
        assert folder.sql("COPY INTO t FROM 's3://lake/landing/'; SELECT n FROM t") == [(7,)]
    finally:
        service.shutdown()
    assert len(service.requests) == (provider != "process")


@pytest.mark.parametrize("later", [[3], [3, 4]])
def test_a_delta_table_that_is_restored_from_a_copy_is_read_whole(folder, store, later):
    table = Table(store, "delta", "folder")
    table.append(region=["a"], id=[1])
    shutil.copytree(table.path, "copy")
    table.append(region=["a"], id=[2])
    assert folder.ingot("sql", "-c", f"CREATE EXTERNAL TABLE e USING DELTA LOCATION '{table.path}'").stderr == ""
    shutil.rmtree(table.path)
    shutil.copytree("copy", table.path)
    for id in later:
        table.append(region=["a"], id=[id])
    assert folder.sql("REFRESH EXTERNAL TABLE e; SELECT id FROM e ORDER BY 1") == [(id,) for id in [1, *later]]


def test_overwriting_another_warehouses_copy_gives_a_warning(folder):
    create = "CREATE TABLE t PUBLISH_TO = 'copy' PUBLISH_FORMAT = DELTA AS SELECT 1 AS x; INSERT INTO t VALUES (2)"
    assert folder.ingot("sql", "-c", create).stderr == ""
    assert "has been overwritten" in folder.ingot("sql", "--db", "other.ingot", "-c", create).stderr
