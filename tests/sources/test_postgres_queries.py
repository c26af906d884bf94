"""QUERY pipes, contracts and projects that read a real PostgreSQL."""

import subprocess

import pytest
from commands import refusal, sql, succeed
from replicas import ORDERS, replicate
from serving import ROOT, eventually


def test_a_query_is_mirrored_or_read_by_its_watermark(tmp_path, shop):
    shop("CREATE TABLE e (id int, at date); INSERT INTO e VALUES (1, '2026-01-01'), (2, '2026-01-02'), (3, NULL)")
    sql(
        tmp_path,
        shop.connection
        + """
        CREATE PIPE whole AS COPY INTO whole FROM CONNECTION shop QUERY = 'SELECT * FROM e;';
        CREATE PIPE new AS COPY INTO new FROM CONNECTION shop QUERY = 'SELECT * FROM e' WATERMARK = at""",
    )
    shop("DELETE FROM e WHERE id = 1; INSERT INTO e VALUES (2, '2026-01-02'), (4, '2026-01-03'), (5, NULL)")
    assert [row[3] for row in sql(tmp_path, "REFRESH ALL PIPES")] == [3, 3]
    assert sql(tmp_path, "REFRESH ALL PIPES") == []
    assert sql(tmp_path, "SELECT id FROM whole ORDER BY 1") == [[2], [2], [3], [4], [5]]
    assert sql(tmp_path, "SELECT id FROM new ORDER BY 1") == [[1], [2], [2], [3], [4], [5]]
    shop("INSERT INTO e VALUES (6, '2025-01-01')")
    wider = (
        "CREATE OR REPLACE PIPE new AS COPY INTO new FROM CONNECTION shop QUERY = 'SELECT id, at FROM e' WATERMARK = at"
    )
    assert sql(tmp_path, wider + "; REFRESH PIPE new; SELECT id FROM new ORDER BY 1") == [
        [1],
        [2],
        [2],
        [3],
        [4],
        [5],
        [6],
    ]
    shop("DELETE FROM e WHERE id = 6")
    writing = "CREATE PIPE w AS COPY INTO w FROM CONNECTION shop QUERY = 'DELETE FROM e RETURNING id'"
    refusal(tmp_path, "sql", "-c", writing)
    assert shop("SELECT COUNT(*) FROM e") == [[5]]


def test_a_new_column_doubles_no_row_at_the_watermark(tmp_path, shop):
    shop("CREATE TABLE e (id int, at int); INSERT INTO e VALUES (1, 1), (2, 2), (3, NULL)")
    sql(
        tmp_path, shop.connection + "CREATE PIPE p AS COPY INTO e FROM CONNECTION shop QUERY = 'TABLE e' WATERMARK = at"
    )
    shop("ALTER TABLE e ADD z int DEFAULT 7")
    assert sql(tmp_path, "REFRESH PIPE p; REFRESH PIPE p; SELECT id, z FROM e ORDER BY id") == [
        [1, None],
        [2, 7],
        [3, 7],
    ]


def test_a_contracts_query_runs_only_in_the_database(tmp_path, shop):
    shop(ORDERS)
    query = "SELECT id, amount * 2 AS amount FROM public.orders"
    (tmp_path / "c.yaml").write_text(contract(f"{{type: database, path: '{shop.url}', query: '{query}'}}"))
    succeed(tmp_path, "run", "c.yaml")
    assert sql(tmp_path, "SELECT id, amount FROM silver.orders ORDER BY 1") == [[1, 21], [2, 6]]


def test_json_that_only_postgres_takes_becomes_text(tmp_path, shop):
    shop("CREATE TABLE t (id int PRIMARY KEY, j json)")
    replicate(tmp_path, shop, "t")
    shop(r"""INSERT INTO t VALUES (1, '"\ud800"')""")
    assert sql(tmp_path, "REFRESH PIPE shop_in; SELECT j FROM bronze.t") == [[r'"\ud800"']]


def test_a_query_rounds_no_stored_decimal(tmp_path, shop):
    shop("CREATE TABLE e (id int, n numeric(10, 5)); INSERT INTO e VALUES (1, 1.23456)")
    sql(
        tmp_path, shop.connection + "CREATE PIPE p AS COPY INTO e FROM CONNECTION shop QUERY = 'TABLE e' WATERMARK = id"
    )
    shop("DELETE FROM e; ALTER TABLE e ALTER n TYPE numeric(12, 2); INSERT INTO e VALUES (2, 1234567890.12)")
    assert sql(tmp_path, "REFRESH PIPE p; SELECT n FROM e ORDER BY id") == [[1.23456], [1234567890.12]]


def contract(source, more=""):
    return f"""
version: 1.0.0
info: {{title: Orders, target_layer: silver, table_name: orders}}
dataset: orders
source: {source}
model: {{fields: [{{name: id, type: int}}, {{name: amount, type: "decimal(9,2)"}}]}}
quality: {{row_rules: [{{name: positive, sql: amount > 0}}]}}
{more}"""


@pytest.mark.parametrize(
    ("source", "good"),
    [
        ("{type: stream, path: 'env:SHOP_URL', options: {kind: postgres, table: public.orders}}", [2, 4]),
        ("{type: database, path: '${ENV:SHOP_URL}', query: 'SELECT * FROM orders WHERE id < 4'}", [2]),
        ("{type: database, options: {connection: shop}, load_mode: incremental, watermark_field: id}", [1, 2, 4]),
    ],
)
def test_a_contract_reads_postgres(tmp_path, shop, monkeypatch, source, good):
    shop(ORDERS)
    monkeypatch.setenv("SHOP_URL", shop.url)
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / "orders.yaml").write_text(contract(source))
    (tmp_path / "p" / "shop.sql").write_text(shop.connection)
    succeed(tmp_path, "check", "p")
    succeed(tmp_path, "run", "--dry-run", "p")
    assert shop.slots() == []
    succeed(tmp_path, "run", "p")
    shop("INSERT INTO orders VALUES (3, 'cy', -1), (4, 'di', 1); DELETE FROM orders WHERE id = 1")
    succeed(tmp_path, "run", "p")
    assert sql(tmp_path, "SELECT id FROM silver.orders ORDER BY 1") == [[key] for key in good]
    assert sql(tmp_path, "SELECT id FROM silver.orders_quarantine") == [[3]]


def test_one_run_of_a_database_contract_keeps_its_watermark(tmp_path, shop):
    shop(ORDERS)
    source = f"{{type: database, path: '{shop.url}', load_mode: incremental, watermark_field: id}}"
    more = "metadata: {run_log_dir: logs}\nmaterialization: {strategy: append, target_path: out.csv, format: csv}"
    (tmp_path / "c.yaml").write_text(contract(source, more))
    for change in (
        "SELECT",
        "INSERT INTO orders VALUES (3, 'cy', -1), (4, 'di', 1)",
        "SELECT",
        "INSERT INTO orders VALUES (5, 'e', 1)",
    ):
        shop(change)
        succeed(tmp_path, "run", "--contract", "c.yaml", "--materialize")
    assert sql(tmp_path, "SELECT id FROM read_csv('out.csv') ORDER BY 1") == [[1], [2], [4], [5]]
    (tmp_path / "c.yaml").write_text(contract(source.replace("ingot@", "ingot:hunter2@")))
    assert "hunter2" not in refusal(tmp_path, "run", "--contract", "c.yaml")


def test_a_project_is_ordered_checked_tested_and_rebuilt(tmp_path, shop):
    shop(ORDERS)
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / "a.sql").write_text(
        "CREATE DYNAMIC TABLE total AS SELECT SUM(amount) AS total FROM bronze.orders;"
    )
    (tmp_path / "p" / "b.sql").write_text(
        "CREATE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop TABLES = (public.*);"
    )
    (tmp_path / "p" / "c.sql").write_text(shop.connection)
    succeed(tmp_path, "check", "p")
    assert "from public.orders" in succeed(tmp_path, "run", "p")
    shop("ALTER TABLE orders ADD tip int DEFAULT 1")
    (tmp_path / "p" / "a.sql").write_text(
        "CREATE DYNAMIC TABLE total AS SELECT SUM(amount + tip) AS total FROM bronze.orders;"
    )
    (tmp_path / "p" / "b.sql").write_text(
        "CREATE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop TABLES = (orders);"
    )
    succeed(tmp_path, "run", "p")
    assert sql(tmp_path, "FROM total") == [[15.5]]
    succeed(tmp_path, "run", "p", "--rebuild", "bronze.orders")
    assert sql(tmp_path, "FROM total") == [[15.5]] and len(shop.slots()) == 1


def test_readers_await_the_new_snapshot_of_a_rebuilt_table(tmp_path, shop):
    shop(ORDERS)
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / "a.sql").write_text(
        f"""{shop.connection};
        CREATE PIPE shop_in AS REPLICATE INTO bronze FROM CONNECTION shop TABLES = (orders);
        CREATE DYNAMIC TABLE ids AS SELECT id FROM bronze.orders;
        CREATE DYNAMIC TABLE arrivals (id INT) TARGET_LAG = '1 hour'
        REFRESH USING (INSERT INTO SELF SELECT id FROM ids CHANGES(INFORMATION => DEFAULT) WHERE METADATA$ACTION = 'INSERT');"""
    )
    succeed(tmp_path, "run", "p")
    ids = sql(tmp_path, "FROM ids ORDER BY id")
    sql(tmp_path, "ALTER PIPE shop_in SET PIPE_EXECUTION_PAUSED = TRUE")
    assert "its load has not ended" in refusal(tmp_path, "run", "p", "--rebuild", "bronze.orders")
    assert sql(tmp_path, "FROM ids ORDER BY id") == ids != []
    sql(tmp_path, "ALTER PIPE shop_in SET PIPE_EXECUTION_PAUSED = FALSE")
    succeed(tmp_path, "run", "p")
    assert sql(tmp_path, "FROM arrivals ORDER BY id") == ids


def test_the_example_goes_from_a_url_to_a_live_gold_table(tmp_path, shop, serve):
    subprocess.run(["pgbench", "--quiet", "--initialize", shop.url], check=True, capture_output=True)
    with serve(str(ROOT / "examples" / "bank"), BANK_URL=shop.url).connect() as db:
        subprocess.run(["pgbench", "--transactions=50", shop.url], check=True, capture_output=True)
        ((total,),) = shop("SELECT SUM(abalance) FROM pgbench_accounts")
        eventually(lambda: db.execute("SELECT accounts, tellers, branches FROM gold.totals").fetchone() == (total,) * 3)


def test_the_manuals_examples(tmp_path, shop, run_page, monkeypatch):
    shop(ORDERS + "ALTER TABLE orders ADD updated_at date; CREATE TABLE customers (region text PRIMARY KEY)")
    monkeypatch.setenv("SHOP_PASSWORD", "unused")
    monkeypatch.setenv("SHOP_URL", shop.url)
    run_page("replication.md", {"postgresql://app@db.example.com/shop": shop.url})
    assert sql(tmp_path, "SELECT id FROM silver.orders JOIN bronze.new_orders USING (id) ORDER BY 1") == [[1], [2]]
