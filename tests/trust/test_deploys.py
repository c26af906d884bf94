"""Changing a project that is in use: plans, environments, renames, and going back."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import attr
import pytest
from commands import assert_verified, land, refusal, run, sql, succeed, told
from openlineage.client import event_v2, facet_v2
from serving import Server, eventually, ingot

ORDERS = """
version: 1.0.0
info: {title: Orders, target_layer: silver, table_name: orders}
source: {type: landing, path: in/}
primary_key: [id]
model: {fields: [{name: id, type: int}, {name: shop, type: string}, {name: amount, type: int}]}
quality: {row_rules: [{name: positive, sql: amount > 0}]}
materialization: {strategy: merge}
"""
GOLD = """CREATE SCHEMA gold;
CREATE DYNAMIC TABLE gold.revenue TARGET_LAG = '1 hour' AS
SELECT shop, SUM(amount) AS total
FROM silver.orders
GROUP BY shop;
CREATE DYNAMIC TABLE gold.best TARGET_LAG = '1 hour' AS SELECT MAX(total) AS top FROM gold.revenue;
CREATE DYNAMIC TABLE gold.shops TARGET_LAG = '1 hour' AS SELECT DISTINCT shop FROM silver.orders;
"""
FILTERED = GOLD.replace("GROUP BY shop;", "WHERE amount > 5\nGROUP BY shop;")


def revenue(folder, database="ingot"):
    return sql(folder, f"SELECT shop, total FROM {database}.gold.revenue ORDER BY shop")


@pytest.fixture
def shop(tmp_path):
    land(tmp_path / "p/in/a.csv", "id,shop,amount\n1,mill,10\n2,mill,5\n3,pier,7\n4,mill,-2\n5,pier,-1\n")
    land(tmp_path / "p/orders.yaml", ORDERS)
    land(tmp_path / "p/gold.sql", GOLD)
    run(tmp_path)
    return tmp_path


def test_a_plan_names_only_what_an_edit_reaches(shop):
    assert told(run(shop, "--dry-run"), "plan") == told(run(shop, "--dry-run"), "refresh") == []
    land(shop / "p/gold.sql", GOLD.replace("AS total", "AS total, SUM(amount) * 2 AS twice"))
    rows = run(shop, "--dry-run")
    assert [row[1:] for row in told(rows, "diff")] == [
        ("-", "SELECT shop, SUM(amount) AS total"),
        ("+", "SELECT shop, SUM(amount) AS total, SUM(amount) * 2 AS twice"),
    ]
    assert told(rows, "plan") == [
        ("gold.revenue", "CHEAP", "adds twice; it reuses its stages"),
        ("gold.best", "NOTHING", None),
    ]
    land(shop / "p/gold.sql", FILTERED)
    assert [row[:2] for row in told(run(shop, "--dry-run"), "plan")] == [
        ("gold.revenue", "REBUILD"),
        ("gold.best", "CHEAP"),
    ]


def test_diff_shows_the_edits_own_effect_and_changes_nothing(shop):
    land(shop / "p/in/b.csv", "id,shop,amount\n6,pier,100\n")
    sql(shop, "REFRESH ALL PIPES; REFRESH DYNAMIC TABLE silver.orders")
    land(shop / "p/gold.sql", FILTERED)
    rows = run(shop, "--diff")
    assert ("gold.revenue", "DIFFERENT", "total") in told(rows, "column")
    assert [row[1:] for row in told(rows, "sample") if row[0] == "gold.revenue"] == [
        ("-", "shop=mill, total=15"),
        ("+", "shop=mill, total=10"),
    ]
    assert revenue(shop) == [["mill", 15], ["pier", 7]]


def test_downstream_switches_with_it_and_the_earlier_project_comes_back_from_its_standby(shop):
    land(shop / "p/gold.sql", FILTERED.replace("AS total", "AS total, MIN(id) AS first"))
    assert [row[0] for row in told(run(shop), "refresh")][:2] == ["gold.revenue", "gold.best"]
    land(shop / "p/in/b.csv", "id,shop,amount\n6,pier,1\n")
    run(shop)
    land(shop / "p/gold.sql", GOLD)
    assert "earlier build's rows" in told(run(shop), "refresh")[0][2]
    assert revenue(shop) == [["mill", 15], ["pier", 8]]
    assert sql(shop, "SELECT count(*) FROM sys.objects WHERE name = 'revenue'") == [[1]]
    assert_verified(shop)


def test_a_failure_downstream_keeps_every_old_table(shop):
    land(shop / "p/gold.sql", GOLD.replace("MAX(total)", "MAX(100 / (total - 10))"))
    run(shop)
    land(shop / "p/gold.sql", FILTERED.replace("MAX(total)", "MAX(100 / (total - 10))"))
    assert "the rebuild of gold.best failed" in ingot(shop, "run", "p").stderr
    assert revenue(shop) == [["mill", 15], ["pier", 7]]


def test_under_a_server_the_old_table_is_refreshed_while_the_new_one_is_built(tmp_path):
    project = """CREATE TABLE t AS SELECT range AS x FROM range(2000);
    CREATE DYNAMIC TABLE total TARGET_LAG = '100 milliseconds' AS SELECT count(*) AS n FROM {};"""
    land(tmp_path / "p/a.sql", project.format("t"))
    run(tmp_path)
    land(tmp_path / "p/a.sql", project.format("t a JOIN t b ON a.x = b.x OR length(sha256(a.x || '-' || b.x)) = 0"))
    server = Server(tmp_path)
    rows = []
    deploy = threading.Thread(target=lambda: rows.extend(run(tmp_path)))
    with server.connect(autocommit=True) as client:
        deploy.start()
        added = 0
        while deploy.is_alive() and added < 5:
            added += 1
            client.execute("INSERT INTO t VALUES (%s)", [-added])
            eventually(lambda n=2000 + added: client.execute("SELECT n FROM total").fetchone() == (n,))
        assert deploy.is_alive()
        deploy.join()
        assert client.execute("SELECT n FROM total").fetchone() == (2005,)
    assert server.stop() == 0
    assert "built aside" in told(rows, "refresh")[0][2]
    assert_verified(tmp_path)


def test_a_deploy_that_waits_for_a_quiet_file_holds_up_no_table_that_it_only_reads(tmp_path):
    project = """CREATE TABLE t AS SELECT 0 AS id;
    CREATE DYNAMIC TABLE ids TARGET_LAG = '100 milliseconds' AS SELECT id FROM t;
    CREATE TABLE notes (id INT) ENABLE_SCHEMA_EVOLUTION = TRUE;
    CREATE PIPE arrivals AS COPY INTO notes FROM 'in/' QUIET_PERIOD = '10 seconds';
    CREATE DYNAMIC TABLE report TARGET_LAG = '1 hour' AS SELECT {} FROM ids JOIN notes USING (id);"""
    land(tmp_path / "p/in/1.csv", "id\n0\n")
    land(tmp_path / "p/a.sql", project.format("id"))
    run(tmp_path)
    land(tmp_path / "p/a.sql", project.format("id, note"))
    server = Server(tmp_path)
    (tmp_path / "p/in/2.csv").write_text("id,note\n1,new\n")
    with server.connect() as client, ThreadPoolExecutor() as pool:
        deploy = pool.submit(run, tmp_path)
        for added in range(1, 21):
            client.execute("INSERT INTO t VALUES (%s)", [added])
            eventually(lambda n=added: client.execute("SELECT max(id) FROM ids").fetchone() == (n,))
        assert client.execute("SELECT count(*) FROM notes").fetchone() == (1,)
        deploy.result()
        assert client.execute("SELECT * FROM report ORDER BY id").fetchall() == [(0, None), (1, "new")]
    assert server.stop() == 0


def test_an_environment_is_a_clone_with_the_changed_definitions(shop):
    sql(shop, "CREATE DATABASE dev CLONE ingot")
    rows = run(shop, "--database", "dev")
    assert {action for _, action, _ in told(rows, "apply") + told(rows, "refresh")} == {"UNCHANGED", "NO_DATA"}
    assert "NOT_IN_PROJECT" not in {row["action"] for row in run(shop)}
    land(shop / "p/gold.sql", FILTERED)
    land(shop / "p/in/b.csv", "id,shop,amount\n3,pier,70\n")
    sql(shop, "ALTER PIPE dev.bronze.orders_raw SET PIPE_EXECUTION_PAUSED = FALSE")
    run(shop, "--database", "dev")
    assert revenue(shop, "dev") == [["mill", 10], ["pier", 70]]
    assert revenue(shop) == [["mill", 15], ["pier", 7]]
    assert sql(shop, "SELECT count(*) FROM dev.bronze.orders_raw") == [[6]]
    assert_verified(shop)


def test_erase_on_the_original_leaves_a_clone_whole_and_purges_standbys(shop):
    land(shop / "p/gold.sql", FILTERED)
    run(shop)
    sql(shop, "CREATE DATABASE dev CLONE ingot")
    sql(shop, "ERASE FROM bronze.orders_raw WHERE shop = 'pier'")
    assert revenue(shop, "dev") == [["mill", 10], ["pier", 7]]
    sql(shop, "ERASE FROM dev.bronze.orders_raw WHERE shop = 'pier'")
    assert b"pier" not in (shop / "warehouse.ingot").read_bytes()
    land(shop / "p/gold.sql", GOLD)
    run(shop)
    assert revenue(shop) == [["mill", 15]]


def test_a_contract_names_its_database(shop):
    land(shop / "p/other.yaml", ORDERS.replace("title: Orders", "title: Orders, database: sales"))
    run(shop)
    assert sql(shop, "SELECT count(*) FROM sales.silver.orders") == [[3]]
    assert {row[1] for row in told(run(shop), "apply")} == {"UNCHANGED"}


def test_renames_keep_rows_history_and_load_records(shop):
    land(shop / "p/notes.sql", "CREATE TABLE notes (id INT, txt TEXT); CREATE PIPE n AS COPY INTO notes FROM 'notes/';")
    land(shop / "p/notes/a.csv", "id,txt\n1,hello\n")
    run(shop)
    land(
        shop / "p/notes.sql",
        "CREATE TABLE memos (id INT, body TEXT RENAMED_FROM txt) RENAMED_FROM = notes;"
        "CREATE PIPE n AS COPY INTO memos FROM 'notes/';",
    )
    renamed = ORDERS.replace("table_name: orders", "table_name: sales, renamed_from: orders")
    land(shop / "p/orders.yaml", renamed.replace("name: shop,", "name: store, renamed_from: shop,"))
    land(shop / "p/gold.sql", GOLD.replace("silver.orders", "(SELECT store AS shop, amount FROM silver.sales)"))
    land(shop / "p/in/b.csv", "id,store,amount\n6,quay,1\n")
    run(shop)
    assert sql(shop, "SELECT body FROM memos AT(VERSION => 1)") == sql(shop, "SELECT body FROM memos") == [["hello"]]
    assert sql(shop, "SELECT count(*) FROM sys.load_history WHERE table_name IN ('memos', 'sales_raw')") == [[3]]
    assert sql(shop, "SELECT store FROM silver.sales AT(VERSION => 1) WHERE id = 3") == [["pier"]]
    assert revenue(shop) == [["mill", 15], ["pier", 7], ["quay", 1]]
    assert {row[1] for row in told(run(shop), "apply")} == {"UNCHANGED"}


HISTORY = """
version: 1.0.0
info: {title: Shops, target_layer: silver, table_name: shops}
source: SOURCE
primary_key: [id]
model: {fields: [{name: id, type: int}, {name: shop, type: string}]}
materialization: {strategy: scd2}
"""


def with_store(contract):
    return contract.replace("{name: shop, type: string}", "{name: store, type: string, renamed_from: shop}")


def test_a_field_is_renamed_after_its_new_name_has_arrived(tmp_path):
    contract = HISTORY.replace("SOURCE", "{type: landing, path: in/}")
    land(tmp_path / "p/shops.yaml", contract)
    for name, text in {"a": "id,shop\n1,a\n2,x\n", "b": "id,shop\n1,b\n", "c": "id,store\n3,new\n"}.items():
        land(tmp_path / f"p/in/{name}.csv", text)
        run(tmp_path)
    land(tmp_path / "p/shops.yaml", with_store(contract))
    assert ("silver.shops", "RENAMED", "its column store was shop") in told(run(tmp_path), "apply")
    assert sql(tmp_path, "SELECT id, store FROM silver.shops ORDER BY ALL") == [
        [1, "a"],
        [1, "b"],
        [2, "x"],
        [3, "new"],
    ]
    assert_verified(tmp_path)


def test_the_earlier_project_undoes_a_fields_rename(tmp_path):
    contract = HISTORY.replace("SOURCE", "{type: table, table: src}")
    land(tmp_path / "p/src.sql", "CREATE TABLE src (id INT, shop TEXT); INSERT INTO src VALUES (1, 'a'), (2, 'x');")
    land(tmp_path / "p/shops.yaml", contract)
    run(tmp_path)
    sql(tmp_path, "UPDATE src SET shop = 'b' WHERE id = 1; DELETE FROM src WHERE id = 2")
    run(tmp_path)
    history = sql(tmp_path, "SELECT * FROM silver.shops ORDER BY ALL")
    for text in (with_store(contract), contract):
        land(tmp_path / "p/shops.yaml", text)
        run(tmp_path)
    assert sql(tmp_path, "SELECT * FROM silver.shops ORDER BY ALL") == history


def test_the_earlier_project_undoes_a_tables_rename_and_another_one_is_refused(tmp_path):
    earlier = "CREATE TABLE t (id INT, a INT);"
    later = "CREATE TABLE u (id INT, b INT RENAMED_FROM a) RENAMED_FROM = t;"
    for text in (earlier, later, "CREATE TABLE v (id INT, b INT) RENAMED_FROM = u;", earlier):
        land(tmp_path / "p/t.sql", text)
        run(tmp_path)
        if text == later:
            sql(tmp_path, "INSERT INTO u VALUES (1, 10)")
    assert sql(tmp_path, "SELECT id, a FROM t") == [[1, 10]]
    land(tmp_path / "p/t.sql", later)
    run(tmp_path)
    land(tmp_path / "p/t.sql", "CREATE TABLE t (other TEXT);")
    assert "t was renamed to u" in refusal(tmp_path, "run", "p")
    land(tmp_path / "p/t.sql", "CREATE TABLE u (b INT RENAMED_FROM id, id INT RENAMED_FROM b);")
    assert "cannot take the name b" in refusal(tmp_path, "run", "p")


def test_a_plan_names_the_readers_that_a_rename_breaks(shop):
    sql(shop, "CREATE DYNAMIC TABLE outside TARGET_LAG = '1 hour' AS SELECT * FROM gold.shops")
    sql(shop, "CREATE VIEW seen AS SELECT * FROM gold.shops")
    land(shop / "p/gold.sql", GOLD.replace("gold.shops", "gold.stores RENAMED_FROM = shops"))
    plan = told(run(shop, "--dry-run"), "plan")
    assert {name for name, action, _ in plan if action == "FAILS"} == {"outside", "seen"}


def test_a_merge_contract_switches_with_its_readers(shop):
    ratio = "CREATE DYNAMIC TABLE g TARGET_LAG = '1 hour' AS SELECT 10 / (COUNT(*) - 2) AS x FROM silver.orders;"
    land(shop / "p/ratio.sql", ratio)
    run(shop)
    land(shop / "p/orders.yaml", ORDERS.replace("amount > 0", "amount > 5"))
    assert "keeps its old definition" in refusal(shop, "run", "p")
    assert sql(shop, "SELECT COUNT(*) FROM silver.orders") == [[3]]


def test_an_environment_never_changes_production(shop):
    assert "CREATE DATABASE dev CLONE ingot" in refusal(shop, "run", "p", "--database", "dev")
    sql(shop, "CREATE DATABASE dev CLONE ingot")
    for text in (
        "USE DATABASE ingot;\n" + FILTERED,
        "CREATE TABLE taken (id INT) RENAMED_FROM = ingot.bronze.orders_raw;",
        "CREATE TASK t SCHEDULE = '1 minute' AS DELETE FROM ingot.bronze.orders_raw;",
        "CREATE PIPE more AS COPY INTO ingot.bronze.orders_raw FROM 'in/';",
    ):
        land(shop / "p/gold.sql", text)
        assert "could still change the database ingot" in refusal(shop, "run", "p", "--database", "dev")
    assert revenue(shop) == [["mill", 15], ["pier", 7]]


def test_a_schemas_clone_has_its_own_contracts(shop):
    sql(shop, "CREATE SCHEMA copy CLONE silver; DROP SCHEMA gold CASCADE; DROP SCHEMA silver CASCADE")
    sql(shop, "INSERT INTO bronze.orders_raw (id, shop, amount) VALUES (9, 'quay', 1)")
    assert sql(shop, "ALTER DYNAMIC TABLE copy.orders REFRESH; SELECT COUNT(*) FROM copy.orders") == [[4]]


def test_a_trace_reaches_the_files_lines_and_the_quarantine(shop):
    traced = "TRACE gold.revenue WHERE shop = 'mill'"
    assert [(row[0], row[-1]) for row in sql(shop, traced + " TO bronze.orders_raw")] == [("1", 2), ("2", 3)]
    assert [row[0] for row in sql(shop, traced + " TO silver.orders_quarantine")] == ["4"]
    assert {row[1]: row[2] for row in sql(shop, traced)} == {"orders": 2, "orders_quarantine": 1, "orders_raw": 2}
    assert sql(
        shop, "SELECT name, source_name, source_kind FROM sys.column_lineage WHERE column_name = 'id' ORDER BY 1"
    ) == [
        ["orders", "orders_raw", "TABLE"],
        ["orders_quarantine", "orders_raw", "TABLE"],
        ["orders_raw", "orders_raw", "PIPE"],
    ]


def test_a_run_tells_new_findings_from_old_ones(shop):
    assert "already in quarantine: 2 by positive" in ingot(shop, "run", "p").stderr
    land(shop / "p/in/b.csv", "id,shop,amount\n6,pier,-3\n")
    done = ingot(shop, "run", "p")
    assert "1 more row quarantined by positive" in done.stderr and "1 newly quarantined" in done.stdout


def test_a_mask_follows_a_computed_value_unless_it_is_declared_harmless(tmp_path):
    land(tmp_path / "p/in/a.csv", "email\nann@x.io\n")
    land(
        tmp_path / "p/people.yaml",
        """version: 1.0.0
info: {table_name: people}
source: {type: landing, path: in/}
model: {fields: [{name: email, type: string, masking: redact}, {name: size, type: int, pii: false}]}
transformations: [{derive: {field: loud, sql: upper(email)}}, {derive: {field: size, sql: length(email)}}]
""",
    )
    run(tmp_path)
    assert sql(tmp_path, "SELECT loud, size FROM people") == [["***REDACTED***", 8]]


def test_a_new_project_leaves_out_the_fields_of_changes(tmp_path):
    succeed(tmp_path, "init", "p")
    event = {"op": "c", "ts_ms": 1, "source": {"lsn": 1}, "before": None, "after": {"id": 1}}
    land(tmp_path / "p/in/a.jsonl", json.dumps(event))
    land(
        tmp_path / "p/c.yaml",
        """version: 1.0.0
info: {table_name: c}
source: {type: landing, path: in/, load_mode: cdc, cdc_op_field: op, cdc_timestamp_field: ts_ms, cdc_sequence_field: source.lsn}
primary_key: [id]
model: {fields: [{name: id, type: int}]}
""",
    )
    run(tmp_path)
    assert [row[0] for row in sql(tmp_path, "DESCRIBE c") if not row[0].startswith("_lakelogic")] == ["id"]


def members_of(kind):
    return {field.name for field in attr.fields(kind)}


def test_open_lineage_events_are_those_of_its_client(shop, monkeypatch):
    events = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/api/v1/lineage"
            events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(201)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        monkeypatch.setenv("OPENLINEAGE_URL", f"http://127.0.0.1:{receiver.server_port}")
        land(shop / "p/in/b.csv", "id,shop,amount\n6,pier,1\n")
        run(shop)
        receiver.shutdown()
    for event in events:
        # The client's classes check the time, the run's id and the state.
        event_v2.RunEvent(
            eventType=event_v2.RunState(event["eventType"]),
            eventTime=event["eventTime"],
            producer=event["producer"],
            run=event_v2.Run(**event["run"]),
            job=event_v2.Job(**event["job"]),
            inputs=[event_v2.InputDataset(**dataset) for dataset in event["inputs"]],
            outputs=[event_v2.OutputDataset(**dataset) for dataset in event["outputs"]],
        )
        assert set(event) <= members_of(event_v2.RunEvent)
    ends = [event for event in events if event["eventType"] == "COMPLETE"]
    lineage = next(e for e in ends if e["job"]["name"] == "ingot.gold.revenue")["outputs"][0]["facets"]["columnLineage"]
    assert set(lineage) <= members_of(facet_v2.column_lineage_dataset.ColumnLineageDatasetFacet)
    (source,) = (
        facet_v2.column_lineage_dataset.InputField(**field) for field in lineage["fields"]["total"]["inputFields"]
    )
    assert (source.name, source.field) == ("ingot.silver.orders", "amount")
    (checked,) = (dataset["inputFacets"] for event in ends for dataset in event["inputs"] if "inputFacets" in dataset)
    assertions = checked["dataQualityAssertions"]["assertions"]
    found = [facet_v2.data_quality_assertions_dataset.Assertion(**assertion) for assertion in assertions]
    assert ("positive", False) in [(assertion.assertion, assertion.success) for assertion in found]

    land(shop / "p/in/c.csv", "id,shop,amount\n7,pier,1\n")
    done = ingot(shop, "run", "p")
    assert done.returncode == 0 and done.stderr.count("OpenLineage events are being lost") == 1


def test_the_earlier_project_undoes_the_rename_of_a_querys_column(tmp_path):
    project = "CREATE TABLE t (email TEXT); CREATE DYNAMIC TABLE d {} TARGET_LAG = '1 hour' AS SELECT email FROM t"
    land(tmp_path / "p/a.sql", project.format(""))
    run(tmp_path)
    sql(
        tmp_path,
        """INSERT INTO t VALUES ('a@x'); CREATE MASKING POLICY hide AS (v TEXT) RETURNS TEXT -> '***';
        ALTER TABLE d MODIFY COLUMN email SET MASKING POLICY hide; CREATE ROLE r; GRANT SELECT ON d TO ROLE r;
        GRANT USAGE ON SCHEMA public TO ROLE r""",
    )
    for columns in ("(mail RENAMED_FROM email)", ""):
        land(tmp_path / "p/a.sql", project.format(columns))
        run(tmp_path)
        assert sql(tmp_path, "USE ROLE r; FROM d") == [["***"]]


def test_an_environment_leaves_production_healthy(shop):
    sql(shop, "CREATE DATABASE dev CLONE ingot")
    run(shop, "--database", "dev")
    succeed(shop, "status", "--check")
    sql(shop, "ALTER DYNAMIC TABLE gold.best SUSPEND")
    assert "gold.best" in refusal(shop, "status", "--check")


def test_links_to_folders_are_followed_once(tmp_path):
    land(tmp_path / "elsewhere/a.csv", "id\n1\n")
    land(tmp_path / "shared/d.sql", "CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' AS SELECT SUM(id) AS n FROM t")
    land(tmp_path / "p/in/january/b.csv", "id\n10\n")
    land(tmp_path / "p/a.sql", "CREATE PIPE p AS COPY INTO t FROM 'in/'")
    links = {"p/in/more": "elsewhere", "p/in/latest": "p/in/january", "p/in/up": "p", "p/shared": "shared"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    run(tmp_path)
    assert sql(tmp_path, "FROM d") == [[11]]
