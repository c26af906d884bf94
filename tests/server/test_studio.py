import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import eventually

MARKUP = "<img src=x onerror=alert(1)>"
CONTRACT = """version: 1
info: {target_layer: silver, table_name: orders}
source: {type: landing, path: in}
model: {fields: [{name: id, type: int}, {name: amount, type: int}]}
quality: {row_rules: [{range: {field: amount, min: 0}}]}
"""
GOLD = "CREATE SCHEMA gold; CREATE DYNAMIC TABLE gold.total TARGET_LAG = '1 hour' AS\nSELECT SUM(amount) AS total FROM silver.orders;"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"), args=quiet
        )


@pytest.fixture
def server(serve, tmp_path):
    (tmp_path / "p/in").mkdir(parents=True)
    (tmp_path / "p/in/a.csv").write_text(f"id,amount\n1,5\n2,-1\n3,{MARKUP}\n")
    (tmp_path / "p/orders.yaml").write_text(CONTRACT)
    (tmp_path / "p/gold.sql").write_text(GOLD)
    return serve("p")


@pytest.fixture
def page(browser, server):
    """Fails on a script error, a dialog, markup from data, and a request to another address."""
    faults = []
    page = browser.new_page()
    expect.set_options(timeout=20_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
    page.goto(server.url)
    yield page
    assert (faults, page.locator("main img[src=x]").count()) == ([], 0)
    page.close()


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_the_graph_is_laid_out_by_layer_and_follows_the_warehouse(page, db):
    cards = [
        page.locator(".card", has_text=name).first for name in ("bronze.orders_raw", "silver.orders", "gold.total")
    ]
    lefts = [card.bounding_box()["x"] for card in cards]
    assert lefts[0] < lefts[1] < lefts[2]
    db.execute(f'ALTER DYNAMIC TABLE gold.total SUSPEND; CREATE TABLE "{MARKUP}" (i INT)')
    expect(page.locator(".card.suspended")).to_contain_text("gold.total")
    expect(page.locator(".card", has_text=MARKUP)).to_be_visible()


def test_a_table_has_a_page_with_its_actions(page, db):
    db.execute(
        "CREATE OR ALTER DYNAMIC TABLE gold.total TARGET_LAG = '1 hour' AS\nSELECT 2 * SUM(amount) AS total FROM silver.orders"
    )
    page.locator(".card", has_text="gold.total").click()
    click(page, "Refresh")
    # Suspending would cancel the refresh.
    eventually(lambda: db.execute("SELECT total FROM gold.total").fetchone()[0] == 10)
    expect(page.locator("canvas")).to_have_count(3)
    click(page, "Suspend")
    click(page, "Resume")
    expect(page.get_by_role("button", name="Suspend")).to_be_visible()
    page.reload()
    click(page, "Rows")
    expect(page.locator("td")).to_have_text(["10"])
    click(page, "Stages")
    expect(page.locator("pre")).to_contain_text("INCREMENTAL")
    click(page, "Versions")
    expect(page.locator("ins")).to_contain_text("2 * SUM")


def test_the_quarantine_is_shown_by_rule(page):
    page.locator(".card", has_text="silver.orders").first.click()
    click(page, "Quarantine")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("button", name="Type Mismatch").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody")).to_contain_text(MARKUP)


def test_the_editor_runs_sql_and_search_finds_definitions(page):
    page.fill("#search", "sum(amount")
    expect(page.locator("article")).to_contain_text(["gold.total"])
    page.get_by_role("link", name="SQL", exact=True).click()
    page.locator(".cm-content").fill(f"SELECT '{MARKUP}' AS x; SELECT nope")
    click(page, "Run")
    expect(page.locator("td")).to_have_text([MARKUP])
    expect(page.locator(".error")).to_contain_text("nope")


def test_an_open_tab_follows_its_table(page, db, tmp_path):
    page.locator(".card", has_text="silver.orders").first.click()
    click(page, "Rows")
    expect(page.locator("tbody tr")).to_have_count(1)
    for tab, line, rows in [("Rows", "4,7", 2), ("Quarantine", "5,-2", 3)]:
        click(page, tab)
        expect(page.locator("tbody tr")).to_have_count(rows - 1)
        page.locator("tbody").hover()
        (tmp_path / f"p/in/{tab}.csv").write_text(f"id,amount\n{line}\n")
        eventually(lambda: db.execute("SELECT 1 FROM bronze.orders_raw WHERE id::TEXT = %s", [line[0]]).fetchone())  # noqa: B023
        db.execute("REFRESH ALL DYNAMIC TABLES")
        expect(page.locator("tbody tr")).to_have_count(rows)


def test_rows_follow_an_update_and_go_with_their_table(page, db):
    db.execute("CREATE TABLE stock AS SELECT 1 AS n")
    page.locator(".card", has_text="stock").click()
    click(page, "Rows")
    expect(page.locator("td")).to_have_text(["1"])
    db.execute("UPDATE stock SET n = 2")
    expect(page.locator("td")).to_have_text(["2"])
    db.execute("DROP TABLE stock")
    expect(page.locator("td")).to_have_count(0)


def test_an_address_outlasts_the_replacement_of_its_table(page, db):
    db.execute("CREATE TABLE stock AS SELECT 1 AS n")
    page.locator(".card", has_text="stock").click()
    click(page, "Rows")
    expect(page.locator("td")).to_have_text(["1"])
    address = page.url
    db.execute("CREATE OR REPLACE TABLE stock AS SELECT 2 AS n")
    expect(page.locator("td")).to_have_text(["2"])
    page.goto("about:blank")
    page.goto(address)
    click(page, "Rows")
    expect(page.locator("td")).to_have_text(["2"])


def editor(page, text):
    page.get_by_role("link", name="SQL", exact=True).click()
    page.locator(".cm-content").fill(text)


def test_a_double_click_or_a_held_key_runs_once(page, db):
    db.execute("CREATE TABLE log (n INT)")
    editor(page, "INSERT INTO log VALUES (1); SELECT count(*) FROM log")
    sent = []
    page.on("request", lambda request: request.url.endswith("api/sql") and sent.append(request))
    page.get_by_role("button", name="Run").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("td")).to_have_text(["1"])
    page.locator(".cm-content").focus()
    page.keyboard.down("Control")
    for _ in range(2):
        page.keyboard.down("Enter")
        expect(page.locator("td")).to_have_text(["2"])
    assert (len(sent), db.execute("SELECT count(*) FROM log").fetchone()) == (2, (2,))


def test_a_slow_run_does_not_replace_a_later_result(page):
    delayed = []
    page.route(
        "**/api/sql", lambda route: route.continue_() if "later" in route.request.post_data else delayed.append(route)
    )
    editor(page, "SELECT 'earlier'; SELECT nope")
    click(page, "Run")
    click(page, "Run")
    editor(page, "SELECT 'later'")
    click(page, "Run")
    expect(page.locator("td")).to_have_text(["later"])
    (earlier,) = delayed
    earlier.continue_()
    expect(page.locator(".error")).to_contain_text("An earlier run has failed")
    expect(page.locator("td")).to_have_text(["later"])


def test_enter_starts_a_line_and_tab_completes(page):
    editor(page, "")
    for word, key in [("SELECT id", "Enter"), ("FRO", "Tab")]:
        page.keyboard.type(word)
        expect(page.locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)")).to_be_visible()
        page.wait_for_timeout(200)  # The editor ignores keys in a list that has just opened.
        page.keyboard.press(key)
    expect(page.locator(".cm-line")).to_have_text(["SELECT id", "FROM"])
