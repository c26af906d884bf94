"""The manual's SQL and YAML run as written, but for the stand-ins below."""

import re
import subprocess

import pytest
from commands import ingot, land, sql, succeed
from serving import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STAND_INS = {
    "s3://lake/": "lake/",
    "OFFSET => -600": "OFFSET => 0",
    "'2026-01-31 12:00'": "CURRENT_TIMESTAMP()",
    "from_time, to_time": "3, 7",
    "PUBLISH_FORMAT = DELTA": "PUBLISH_FORMAT = PARQUET",
    # tests/python/test_lake.py has the library that reads Delta.
    "CREATE EXTERNAL TABLE bronze.orders USING DELTA LOCATION 'lake/orders'": "ALTER DYNAMIC TABLE gold.revenue SET",
}
WORLD = """
    CREATE SCHEMA bronze; CREATE SCHEMA silver; CREATE SCHEMA gold;
    CREATE TABLE orders AS SELECT 1 AS id, 'mill' AS customer, 'ann@example.com' AS email, 10 AS amount;
    CREATE DYNAMIC TABLE gold.revenue AS SELECT SUM(amount) AS revenue FROM orders;
    CREATE TABLE t (id INT, name TEXT, file TEXT);"""
FILES = {
    "landing/orders/a.csv": "order_id,customer,amount\n1,mill,10\n",
    "landing/sales/a.csv": "id,cents,test\n1,100,false\n",
    "payments.dat": "20157500001050\n",
    "lake/orders/2026/a.csv": "id;name\n1;ann\n",
    "events/a.json": '{"op": "c", "ts_ms": 1, "before": null, "source": {"lsn": 1}, "after": {"order_id": 1, "amount": 2}}\n',
}


def examples(page, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    for written, stand_in in STAND_INS.items():
        blocks = [block.replace(written, stand_in) for block in blocks]
    return blocks


@pytest.fixture
def folder(tmp_path):
    for name, content in FILES.items():
        land(tmp_path / name, content)
    return tmp_path


# The tutorial's SQL is files of a project, which test_tutorial.py runs. tests/sources runs the pages that need servers.
RUN_ELSEWHERE = ("tutorial.md", "replication.md", "kafka.md", "subscriptions.md")
SQL_PAGES = [page for page in PAGES if examples(page, "sql") and page.name not in RUN_ELSEWHERE]


@pytest.mark.parametrize("page", SQL_PAGES, ids=lambda page: page.name)
def test_sql_runs(folder, page):
    script = "\n".join(examples(page, "sql"))
    refused = re.compile(r"^(.*;) +-- error: (.*)\n", re.MULTILINE)
    for statement, message in refused.findall(script):
        settings = "".join(re.findall(r"^SET .*?;", script[: script.index(statement)], re.MULTILINE))
        assert message in ingot(folder, "sql", input=settings + statement).stderr
    script = refused.sub("", script)
    if "EXPECT " in script:
        succeed(folder, "init", "shop")
        land(folder / "shop" / "tests" / "manual.sql", script)
        assert "FAILED" not in succeed(folder, "test", "shop")
    else:
        sql(folder, WORLD + "INSERT INTO t VALUES (1, 'a', '');" * 7 + script)


def test_the_list_of_functions_is_current():
    listed = subprocess.run([ROOT / "scripts" / "list-functions"], check=True, capture_output=True, text=True).stdout
    assert listed == (ROOT / "docs" / "functions.md").read_text(), "run scripts/list-functions > docs/functions.md"


def test_contract_keys_run(folder):
    land(folder / "customers.csv", "name,region\nmill,north\n")
    land(folder / "dated" / "a.csv", "order_id,customer,amount,updated_at\n1,mill,10,2026-01-01\n")
    whole = examples(ROOT / "docs" / "contracts.md", "yaml")[0].replace("landing/orders/", "dated/")
    land(folder / "orders.yaml", whole + "".join(examples(ROOT / "docs" / "contract-keys.md", "yaml")))
    succeed(folder, "run", "orders.yaml")
    found = sql(folder, "SELECT region, cents, effective_from::DATE, is_current, _change_reason FROM silver.orders")
    assert found == [["north", 1000, "1900-01-01", True, "initial_load"]]


def test_contracts_run(folder):
    [whole] = examples(ROOT / "docs" / "contracts.md", "yaml")
    [captured] = examples(ROOT / "docs" / "debezium.md", "yaml")
    for index, contract in enumerate([whole, captured]):
        land(folder / "orders.yaml", contract)
        succeed(folder, "run", "orders.yaml", "--db", f"{index}.ingot")
        assert sql(folder, "SELECT order_id FROM silver.orders", "--db", f"{index}.ingot") == [[1]]


@pytest.mark.parametrize("page", ["snapshots.md", "odcs.md"])
def test_a_pages_contract_runs(folder, page):
    land(folder / "orders.yaml", examples(ROOT / "docs" / page, "yaml")[0])
    succeed(folder, "run", "orders.yaml")
    assert sql(folder, "SELECT order_id FROM orders") == [[1]]


@pytest.mark.parametrize("engine", ["snowflake", "bigquery"])
def test_the_warehouses_contract_gives_a_script(folder, engine):
    land(folder / "orders.yaml", examples(ROOT / "docs" / "warehouses.md", "yaml")[0])
    assert "COMMIT" in succeed(folder, "run", "-c", "orders.yaml", "--engine", engine, "--materialize", "--dry-run")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
