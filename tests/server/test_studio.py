"""The Studio's pipeline, tables and contracts."""

import re
import signal

import pytest
from browsing import MARKUP, accessibility_faults, card, cells, click, follow, grid, open_table, run_sql, studio
from playwright.sync_api import expect
from serving import eventually, free_port, ingot

CONTRACT = """version: 1
info: {target_layer: silver, table_name: orders}
source: {type: landing, path: in}
model: {fields: [{name: id, type: int}, {name: amount, type: int}]}
quality: {row_rules: [{range: {field: amount, min: 0}}]}
"""
GOLD = """CREATE SCHEMA gold;
CREATE DYNAMIC TABLE gold.total TARGET_LAG = '1 hour' AS
SELECT SUM(amount) AS total FROM silver.orders;"""


@pytest.fixture
def server(serve, tmp_path):
    (tmp_path / "p/in").mkdir(parents=True)
    (tmp_path / "p/in/a.csv").write_text(f"id,amount\n1,5\n2,-1\n3,{MARKUP}\n")
    (tmp_path / "p/orders.yaml").write_text(CONTRACT)
    (tmp_path / "p/gold.sql").write_text(GOLD)
    return serve("p")


def test_the_graph_follows_the_warehouse_and_highlights_lineage(page, db):
    lefts = [card(page, name).last.bounding_box()["x"] for name in ("bronze.orders_raw", "silver.orders", "gold.total")]
    assert lefts == sorted(lefts)
    db.execute(f"""
        ALTER DYNAMIC TABLE gold.total SUSPEND; CREATE TABLE "{MARKUP}" (i INT); CREATE TABLE log (n INT);
        CREATE TASK note SCHEDULE = '1 minute' AS INSERT INTO log SELECT total FROM gold.total""")
    expect(page.locator(".card.suspended")).to_contain_text("gold.total")
    page.reload()
    click(page, "Highlight the silver contract silver.orders")
    expect(page.locator(".card.unrelated")).to_contain_text([MARKUP])
    related = ["bronze table", "bronze table", "gold dynamic table", "pipe", "task", "source"]
    expect(page.locator(".card.related button")).to_have_text(related)
    page.get_by_label("Filter by name").fill("GOLD")
    page.reload()
    expect(page.locator(".card")).to_contain_text(["gold.total"])


def test_a_running_refresh_is_shown_and_cancelled(page, db):
    db.execute("""
        CREATE TABLE n (i BIGINT);
        CREATE DYNAMIC TABLE slow TARGET_LAG = '1 hour' AS
        SELECT COUNT(*) AS c FROM n a, n b, n c WHERE (a.i * b.i + c.i) % 7 = 0;
        INSERT INTO n FROM range(20000)""")
    expect(card(page, "slow")).to_contain_text("20,000 pending")
    page.reload()
    click(page, "Highlight the dynamic table slow")
    click(page, "Refresh")
    expect(card(page, "slow")).to_contain_text("running")
    click(page, "Cancel")
    expect(card(page, "slow")).not_to_contain_text("running")


def test_a_table_has_a_page_with_its_actions(page, db):
    db.execute(GOLD.split(";")[1].replace("CREATE", "CREATE OR ALTER").replace("SUM", "2 * SUM"))
    open_table(page, "gold.total", "Refreshes")
    click(page, "Refresh")
    # Suspending would cancel the refresh.
    eventually(lambda: db.execute("SELECT total FROM gold.total").fetchone()[0] == 10)
    expect(page.locator("canvas")).to_have_count(3)
    click(page, "Suspend")
    click(page, "Resume")
    expect(page.get_by_role("button", name="Suspend")).to_be_visible()
    click(page, "Rows")
    page.reload()
    expect(cells(page, "Rows")).to_have_text(["10"])
    click(page, "Stages")
    expect(page.locator("pre")).to_contain_text("INCREMENTAL")
    click(page, "Versions")
    expect(page.locator("ins")).to_contain_text("2 * SUM")
    click(page, "Changes")
    expect(grid(page, "Changed rows").locator("tbody tr")).to_contain_text(["5DELETE", "10INSERT"])
    click(page, "Lineage")
    follow(page, "silver.orders.amount")
    expect(page.locator("h1")).to_contain_text("silver.orders")


def test_rows_are_paged_sorted_filtered_and_profiled(page, db):
    db.execute("CREATE TABLE n AS SELECT i, CASE WHEN i % 2 = 0 THEN 'even' END AS kind FROM range(250) r(i)")
    open_table(page, "n", "Rows")
    expect(page.get_by_text("Rows 1 to 100 of 250")).to_be_visible()
    click(page, "Next")
    expect(cells(page, "Rows").first).to_have_text("100")
    for _ in range(2):
        page.get_by_role("button", name="BIGINT").click()
    expect(cells(page, "Rows").first).to_have_text("249")
    page.get_by_label("Filter i").fill("> abc")
    expect(page.get_by_role("alert")).to_contain_text("abc")
    page.get_by_label("Filter kind").fill("EV")
    page.get_by_label("Filter i").fill("> 245.6")
    expect(cells(page, "Rows")).to_have_text(["248", "even", "246", "even"])
    expect(page.get_by_role("alert")).to_have_count(0)
    click(page, "Profile")
    expect(cells(page, "Profile")).to_contain_text(["i", "100%", "0", "250", "0", "249", "124.5", "kind", "50%", "125"])


def test_a_row_is_traced_to_its_line(page):
    open_table(page, "gold.total", "Rows")
    click(page, "Trace")
    click(page, "bronze.orders_raw")
    expect(grid(page, "Traced rows")).to_contain_text("a.csv")


def test_a_row_is_traced_by_a_nested_value(page, db):
    db.execute("""
        CREATE TABLE n AS SELECT i FROM range(5) r(i);
        CREATE DYNAMIC TABLE lists TARGET_LAG = DOWNSTREAM AS SELECT list(i ORDER BY i) AS l FROM n GROUP BY i % 2""")
    open_table(page, "lists", "Rows")
    page.locator("tr", has_text="[1,3]").get_by_role("button").click()
    click(page, "public.n")
    expect(cells(page, "Traced rows")).to_have_text(["1", "3"])


def test_a_contract_shows_its_text_its_rules_and_its_quarantine(page):
    open_table(page, "silver.orders")
    expect(page.locator("pre")).to_have_text(CONTRACT)
    click(page, "Quality")
    expect(grid(page, "Rules").locator("tr", has_text="amount_type")).to_contain_text("66.6%")
    click(page, "Quarantine")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("button", name="Type Mismatch").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody")).to_contain_text(MARKUP)
    expect(page.locator("tbody")).to_contain_text("a.csv, line 4")


def test_a_failing_step_is_told_as_its_contracts_and_resumed_with_it(page, db, tmp_path):
    (tmp_path / "p/codes.sql").write_text("CREATE TABLE codes (code TEXT);")
    (tmp_path / "p/codes.yaml").write_text(
        "version: 1\ninfo: {target_layer: silver, table_name: coded}\nsource: {type: table, table: codes}\n"
        "transformations: [{filter: {sql: 'CAST(code AS INTEGER) > 0'}}]\ntarget_lag: 1 second\n"
    )
    assert ingot(tmp_path, "run", "p").returncode == 0
    db.execute("INSERT INTO codes VALUES ('abc')")
    open_table(page, "silver.coded")
    expect(page.get_by_role("alert")).to_contain_text("abc")
    click(page, "Refreshes")
    expect(grid(page, "Refreshes").locator("tbody tr").first).to_contain_text("abc")
    status = ingot(tmp_path, "status", "--check")
    assert "abc" in status.stderr and "_checked" not in status.stdout + status.stderr + page.inner_text("main")
    expect(page.get_by_role("button", name="Resume")).to_be_visible(timeout=90_000)
    db.execute("UPDATE codes SET code = '7'")
    click(page, "Resume")
    expect(page.locator("h1 .chip")).to_have_text("ok")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert db.execute("SELECT code FROM silver.coded").fetchall() == [("7",)]


def test_resume_says_when_the_suspension_is_upstream(page, db):
    db.execute("ALTER DYNAMIC TABLE silver.orders SUSPEND")
    open_table(page, "gold.total", "Resume")
    expect(page.locator(".actions .notice")).to_contain_text("silver.orders")


def test_the_graph_has_the_health_of_ingot_status(page, db, tmp_path):
    (tmp_path / "q").mkdir()
    db.execute("""
        CREATE TABLE t (n INT); CREATE DYNAMIC TABLE reader TARGET_LAG = '1 hour' AS SELECT * FROM t; DROP TABLE t;
        CREATE TABLE u (n INT)""")
    assert ingot(tmp_path, "sql", "-c", "CREATE PIPE feed AS COPY INTO u FROM 'q/'").returncode == 0
    (tmp_path / "q/a.csv").write_text("n\nabc\n")
    click(page, "2 failed")
    told = ingot(tmp_path, "status", "--check").stderr
    names = page.locator(".card.failed > :is(a, strong)").all_inner_texts()
    assert len(names) == 2 and all(f"{name}: " in told for name in names), (names, told)


def test_a_pipe_that_cannot_reach_its_bucket_has_failed(browser, serve, tmp_path):
    bucket = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}",
        "AWS_ACCESS_KEY_ID": "a",
        "AWS_SECRET_ACCESS_KEY": "b",
    }
    server = serve(**bucket)
    ingot(tmp_path, "sql", "-c", "CREATE TABLE t (n INT); CREATE PIPE feed AS COPY INTO t FROM 's3://lake/in/'")
    with studio(browser, server) as page:
        expect(card(page, "feed")).to_have_class(re.compile("failed"))
        click(page, "Highlight the pipe feed")
        expect(page.get_by_role("alert").first).to_contain_text("cannot reach s3://lake")


def test_a_hung_server_is_shown_until_it_answers_again(page, server):
    expect(card(page, "gold.total")).to_be_visible()
    server.process.send_signal(signal.SIGSTOP)
    try:
        expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
        expect(card(page, "gold.total")).to_have_css("border-left-style", "dashed")
    finally:
        server.process.send_signal(signal.SIGCONT)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_an_open_tab_follows_its_table_and_keeps_the_focus(page, db, tmp_path):
    open_table(page, "silver.orders")
    for tab, line, rows in [("Rows", "4,7", 2), ("Quarantine", "5,-2", 3)]:
        click(page, tab)
        expect(page.locator("tbody tr")).to_have_count(rows - 1)
        page.evaluate("getSelection().selectAllChildren(document.querySelector('h1'))")
        (tmp_path / f"p/in/{tab}.csv").write_text(f"id,amount\n{line}\n")
        eventually(lambda: db.execute("SELECT 1 FROM bronze.orders_raw WHERE id::TEXT = %s", [line[0]]).fetchone())  # noqa: B023
        db.execute("REFRESH ALL DYNAMIC TABLES")
        expect(page.locator("tbody tr")).to_have_count(rows)
        expect(page.get_by_role("button", name=tab, exact=True)).to_be_focused()
        assert "silver.orders" in page.evaluate("String(getSelection())")


def test_a_page_follows_its_table_through_a_replacement_a_rename_and_a_drop(page, db):
    db.execute("CREATE TABLE stock AS SELECT 1 AS n")
    open_table(page, "stock", "Rows")
    address = page.url
    for number, statement in [(2, "UPDATE stock SET n = 2"), (3, "CREATE OR REPLACE TABLE stock AS SELECT 3 AS n")]:
        db.execute(statement)
        expect(cells(page, "Rows")).to_have_text([str(number)])
    page.goto("about:blank")
    page.goto(address)
    expect(cells(page, "Rows")).to_have_text(["3"])
    click(page, "Overview")
    db.execute(f"ALTER TABLE stock RENAME TO store; COMMENT ON TABLE store IS '{MARKUP}'")
    expect(page.locator("pre")).to_contain_text("store")
    expect(page.locator(".heading")).to_contain_text(MARKUP)
    db.execute("DROP TABLE store")
    expect(page.get_by_role("alert")).to_contain_text("does not exist")


def test_a_thousand_tables_are_drawn_and_filtered(page, db):
    db.execute("BEGIN; CREATE TABLE t0 (n INT)")
    for i in range(1, 1000):
        db.execute(f"CREATE DYNAMIC TABLE t{i} TARGET_LAG = DOWNSTREAM INITIALIZE = ON_SCHEDULE AS FROM t{i // 3}")
    db.execute("COMMIT")
    page.get_by_label("Filter by name").fill("t999")
    click(page, "Highlight the dynamic table t999")
    click(page, "Hide the rest")
    expect(page.locator(".card")).to_have_count(8)
    click(page, "Close")
    page.get_by_label("Filter by name").fill("")
    expect(page.locator(".react-flow__minimap-node")).to_have_count(1005)


@pytest.mark.parametrize(("width", "colours"), [(1280, "light"), (360, "dark")])
def test_every_page_is_accessible(browser, server, db, width, colours):
    db.execute("ALTER DYNAMIC TABLE gold.total SUSPEND")
    found = []

    def check(page):
        expect(page.get_by_text("Loading…")).to_have_count(0)
        found.extend(accessibility_faults(page))

    with studio(browser, server, viewport={"width": width, "height": 800}, color_scheme=colours) as page:
        click(page, "Graph")
        page.get_by_label("Filter by name").fill("silver")
        click(page, "Highlight the silver contract silver.orders")
        check(page)
        click(page, "List")
        check(page)
        follow(page, "silver.orders")
        for tab in "Overview Profile Quality Quarantine Lineage Refreshes Stages Versions Rows Trace".split():
            click(page, tab)
            check(page)
        click(page, "Close")
        run_sql(page, "SELECT 'a' AS x, 1 AS y; SELECT nope")
        check(page)
        for link in ("Compare", "Upload", "Activity"):
            follow(page, link)
            check(page)
        page.get_by_label("Search definitions").fill("amount")
        check(page)
        click(page, "Sign in")
        check(page)
    assert found == []
