"""The manual's SQL, YAML and commands run as written, but for the stand-ins below."""

import re
import subprocess

import pytest
from commands import ingot, land, sql, succeed
from serving import ROOT, Server
from test_tutorial import COMMAND, output_of, without_timings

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


def test_the_formats_contracts_run(folder):
    page = ROOT / "docs" / "formats.md"
    xml, fixed_width = examples(page, "yaml")
    land(folder / "xml" / "landing" / "a.xml", f"<orders>{examples(page, 'xml')[0]}</orders>")
    land(folder / "xml" / "orders.yaml", "version: 1.0.0\n" + xml)
    land(folder / "payments.dat", "20157500001050".encode("cp037"))
    land(folder / "payments.yaml", "version: 1.0.0\n" + fixed_width)
    succeed(folder, "run", "xml")
    assert sql(folder, "SELECT id, customer_name, items[0]::STRING FROM orders") == [[7, "Ann", "A"]]
    succeed(folder, "run", "payments.yaml")
    assert sql(folder, "SELECT code, pence FROM payments") == [["201575", 1050]]


def test_a_personal_field_is_masked_outside_its_groups(folder):
    [field] = examples(ROOT / "docs" / "policies.md", "yaml")
    land(folder / "people.csv", "email\nann@example.com\n")
    source = "source: {type: landing, path: people.csv}"
    land(folder / "people.yaml", f"version: 1.0.0\n{source}\nmodel:\n  fields:\n    {field}")
    succeed(folder, "run", "people.yaml")
    for role, seen in {"support": "ann@example.com", "sales": "***REDACTED***"}.items():
        assert sql(folder, f"CREATE ROLE {role}; USE ROLE {role}; SELECT email FROM people") == [[seen]]


def test_environments_share_a_database(folder):
    [contract] = examples(ROOT / "docs" / "projects.md", "yaml")
    land(folder / "orders.yaml", "version: 1.0.0\n" + contract)
    for order, environment in enumerate(["dev", "prod"]):
        land(folder / "landing" / environment / "a.csv", f"order_id,amount\n{order},5\n")
        succeed(folder, "run", "orders.yaml", "--env", environment)
    assert sql(folder, "SELECT d.order_id, p.order_id FROM silver_dev.orders d, silver_prod.orders p") == [[0, 1]]


def test_renames_keep_the_rows(folder):
    before = """
        CREATE TABLE notes (id INT, txt TEXT);
        INSERT INTO notes VALUES (1, 'kept');
        CREATE DYNAMIC TABLE sums AS SELECT id, COUNT(*) AS total FROM notes GROUP BY id;"""
    for script in [before, examples(ROOT / "docs" / "deploying.md", "sql")[0]]:
        land(folder / "memos.sql", script)
        succeed(folder, "run", "memos.sql")
    assert sql(folder, "SELECT body, memo_count FROM memos JOIN totals USING (id)") == [["kept", 1]]


# With a longer lag, a slow machine does not make the table stale.
SHOP = "ingot init shop && sed -i 's/5 seconds/1 hour/' shop/gold.sql && ingot run shop"
# What each page's commands take for granted.
BEFORE_COMMANDS = {
    "README.md": "true",
    "checks.md": "true",
    "command-line.md": "true",
    "contracts.md": "cp landing/orders/a.csv orders.csv",
    "deploying.md": SHOP + " && ingot sql -c 'CREATE DATABASE dev CLONE ingot'",
    "moving.md": "ingot init pipeline",
    "operations.md": SHOP,
    "projects.md": "ingot init shop",
    "readers.md": "true",
}
COMMAND_PAGES = [page for page in PAGES if page.name in BEFORE_COMMANDS]


@pytest.mark.parametrize("page", COMMAND_PAGES, ids=lambda page: page.name)
def test_commands_run(folder, page):
    """Runs the `ingot` lines of the sh blocks, and then the console blocks, where `cat` shows a file to save."""
    land(folder / "orders.yaml", examples(ROOT / "docs" / "contracts.md", "yaml")[0])
    output_of(BEFORE_COMMANDS[page.name], folder)
    commands = re.findall(r"^ingot .*", "".join(examples(page, "sh")), re.MULTILINE)
    session = COMMAND.findall("".join(examples(page, "console")))
    assert commands or session
    for command in commands:
        output_of(command, folder)
    for command, shown in session:
        if command.startswith("cat "):
            land(folder / command.removeprefix("cat "), shown)
        assert without_timings(output_of(command, folder)) == without_timings(shown), command


def test_a_client_reads_the_server(folder, capsys):
    output_of(SHOP, folder)
    [example] = examples(ROOT / "docs" / "clients.md", "python")
    server = Server(folder, ["shop"])
    try:
        exec(example.replace(":5439/", f":{server.port}/"), {})
    finally:
        assert server.stop() == 0
    assert capsys.readouterr().out == "[('North Shop', 2, Decimal('37.25'))]\n"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(page.name for page in PAGES[1:])


@pytest.mark.parametrize("page", ["architecture.md", "internals.md"])
def test_named_sources_exist(page):
    paths = re.findall(r"`(\w+/[\w/]+\.(?:cpp|h))`", (ROOT / "docs" / page).read_text())
    assert paths and [path for path in paths if not (ROOT / "src" / path).exists() and not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
