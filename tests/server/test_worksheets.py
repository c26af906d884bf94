"""The Studio's worksheets, search, uploads and sign-in."""

import base64
import json
import subprocess

from browsing import MARKUP, card, cells, click, follow, grid, open_table, run_sql, sign_in, studio, write_sql
from playwright.sync_api import expect
from serving import ingot


def test_a_worksheet_keeps_its_text_its_session_and_its_transaction(page, shop):
    run_sql(page, "USE SCHEMA gold; SET least = 5; BEGIN; DELETE FROM public.orders")
    expect(page.get_by_text("transaction open")).to_be_visible()
    follow(page, "Activity")
    run_sql(page, "SELECT COUNT(*) FROM public.orders; ROLLBACK; SELECT customer FROM spend WHERE total > $least")
    expect(page.locator("td")).to_have_text(["0", "ann"])
    write_sql(page, "SELECT 'not yet run'")
    page.reload()
    expect(page.locator(".cm-content")).to_have_text("SELECT 'not yet run'")
    run_sql(page, "SELECT current_schema()")
    expect(page.locator("td")).to_have_text(["gold"], ignore_case=True)
    click(page, "New worksheet")
    run_sql(page, "SELECT * FROM spend")
    expect(page.get_by_role("alert")).to_contain_text("spend")


def test_an_error_in_a_selection_is_marked_at_its_place(page):
    write_sql(page, f"SELECT 1;\nSELECT 2;\nSELECT '{MARKUP}😀'; SELECT * FROM nope")
    page.keyboard.press("Shift+Home")
    page.keyboard.press("Control+Enter")
    expect(page.locator("td")).to_have_text([MARKUP + "😀"])
    expect(page.get_by_role("alert")).to_contain_text(f"Line 3, column {len(MARKUP) + 27}")
    expect(page.locator(".cm-lintRange-error")).to_have_text("nope")


def test_a_large_result_is_paged_charted_and_downloaded(page, tmp_path):
    run_sql(page, "SELECT i, i * 2 AS twice, '=1+' || i AS text FROM range(5000) r(i) ORDER BY i")
    click(page, "Next")
    expect(page.get_by_text("Rows 201 to 400 of 5,000")).to_be_visible()
    expect(cells(page, "Result 1").first).to_have_text("200")
    click(page, "Chart")
    expect(page.locator("canvas")).to_be_visible()
    for button, text in [("CSV", "'=1+0"), ("Parquet", "=1+0")]:
        with page.expect_download() as download:
            click(page, button)
        download.value.save_as(file := tmp_path / download.value.suggested_filename)
        query = f"SELECT count(*), sum(twice), min(text) FROM '{file}'"
        read = ingot(tmp_path, "sql", "--db", ":memory:", "--dialect", "duckdb", "--format", "json", "-c", query)
        assert list(json.loads(read.stdout)[0].values()) == [5000, 24995000, text]


def test_a_run_is_cancelled_from_its_worksheet_or_from_the_activity(page):
    for pages in ([], ["Activity"]):
        write_sql(page, "SELECT SUM(hash(i)) FROM range(1000000000000) r(i)")
        with page.expect_request("**/run"):
            click(page, "Run")
        follow(page, "Activity")
        expect(grid(page, "Running")).to_contain_text("hash(i)")
        if not pages:
            follow(page, "Worksheets")
        click(page, "Cancel")
        follow(page, "Worksheets")
        expect(page.get_by_role("alert")).to_contain_text("cancel")
        follow(page, "Activity")
        expect(grid(page, "Running")).to_contain_text("Nothing is running")
    page.get_by_label("Search statements").fill("HASH(")
    expect(grid(page, "Statements").locator(".chip.failed")).to_have_count(2)


def test_a_double_click_or_a_held_key_runs_once(page, db):
    db.execute("CREATE TABLE log (n INT)")
    write_sql(page, "INSERT INTO log VALUES (1); SELECT count(*) FROM log")
    page.get_by_role("button", name="Run").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("td").last).to_have_text("1")
    page.locator(".cm-content").focus()
    page.keyboard.down("Control")
    for _ in range(2):
        page.keyboard.down("Enter")
        expect(page.locator("td").last).to_have_text("2")
    assert db.execute("SELECT count(*) FROM log").fetchone() == (2,)


def test_enter_starts_a_line_and_tab_completes_from_the_catalog(page, shop):
    expect(card(page, "gold.spend")).to_be_visible()
    with page.expect_response("**/definitions?present"):
        write_sql(page, "")
    for word, key in [("SELECT id", "Enter"), ("FRO", "Tab"), (" gold.sp", "Tab"), (" WHERE custo", "Tab")]:
        page.keyboard.type(word)
        expect(page.locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)")).to_be_visible()
        page.wait_for_timeout(400)  # The editor ignores keys in a list that has just opened.
        page.keyboard.press(key)
    expect(page.locator(".cm-line")).to_have_text(["SELECT id", "FROM gold.spend WHERE customer"])


def test_definitions_worksheets_and_their_earlier_versions_are_searched_and_compared(page, shop, server):
    shop.execute("CREATE OR ALTER DYNAMIC TABLE gold.spend TARGET_LAG = '1 hour' AS SELECT 1 AS one FROM orders")
    run_sql(page, "SELECT SUM(amount) FROM orders WHERE customer <> '100%'")
    write_sql(page, "SELECT 2")
    page.get_by_label("Search definitions").press_sequentially("sum(amount")
    page.reload()
    expect(page.locator("article h2")).to_contain_text(["Worksheet 1", "gold.spend"])
    follow(page, "gold.spend")
    expect(page.locator("del")).to_contain_text("SUM(amount)")
    expect(page.locator("ins")).to_contain_text("1 AS one")
    page.goto(server.url + "/#/search/100%")
    expect(page.locator("mark")).to_have_text(["100%"])


def test_a_file_is_previewed_and_loaded(page, db):
    follow(page, "Upload")
    content = f"id;note\n1;{MARKUP}\n2;x;extra\n3;y\n".encode()
    page.get_by_label("Choose a file").set_input_files(
        {"name": "My notes.csv", "mimeType": "text/csv", "buffer": content}
    )
    expect(cells(page, "Preview")).to_have_text(["1", MARKUP, "3", "y"])
    expect(grid(page, "Bad lines")).to_contain_text("2;x;extra")
    click(page, "Load")
    expect(page.get_by_role("alert")).to_contain_text("line 3")
    page.get_by_label("If a line is bad").select_option("CONTINUE")
    click(page, "Load")
    follow(page, "my_notes")
    assert db.execute("SELECT id, note FROM my_notes ORDER BY id").fetchall() == [(1, MARKUP), (3, "y")]


def test_a_preview_has_the_types_of_its_table_and_takes_the_options_that_a_file_needs(page, db):
    db.execute("CREATE TABLE 売上 (zip TEXT, amount DECIMAL(5, 1), day DATE)")
    expect(card(page, "売上")).to_be_visible()
    follow(page, "Upload")
    file = {"name": "売上.csv", "mimeType": "text/csv", "buffer": b"zip,amount,day\n1e5,1.2,03/04/2024\n"}
    page.get_by_label("Choose a file").set_input_files(file)
    page.get_by_label("Date format").fill("DD/MM/YYYY")
    page.keyboard.press("Enter")
    expect(cells(page, "Preview")).to_have_text(["1e5", "1.2", "2024-04-03"])
    click(page, "Load")
    follow(page, "売上")
    expect(cells(page, "Rows")).to_have_text(["1e5", "1.2", "2024-04-03"])


def test_users_sign_in_over_tls_with_their_own_privileges(browser, serve, tmp_path):
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run(certificate.split(), cwd=tmp_path, check=True, capture_output=True)
    server = serve("--tls-cert", "cert.pem", "--tls-key", "key.pem", INGOT_PASSWORD="pässword")
    with studio(browser, server, ignore_https_errors=True) as page:
        sign_in(page, "ingot", "wrong")
        expect(page.get_by_role("alert")).to_contain_text("wrong")
        sign_in(page, "ingot", "pässword")
        run_sql(
            page,
            """CREATE TABLE shown AS SELECT 1 AS n; CREATE TABLE hidden AS SELECT 2 AS n; CREATE ROLE reader;
            GRANT USAGE ON DATABASE ingot TO ROLE reader; GRANT USAGE ON SCHEMA public TO ROLE reader;
            GRANT SELECT ON TABLE shown TO ROLE reader;
            CREATE USER ann PASSWORD = 'first-secret' DEFAULT_ROLE = reader; GRANT ROLE reader TO USER ann""",
        )
        click(page, "Sign out")
        sign_in(page, "ann", "first-secret")
        expect(page.locator(".cm-content")).to_contain_text("SHOW DYNAMIC TABLES")
        open_table(page, "shown", "Rows")
        expect(cells(page, "Rows")).to_have_text(["1"])
        follow(page, "Pipeline")
        expect(page.locator(".card")).to_have_count(1)
        run_sql(page, "SELECT * FROM hidden")
        expect(page.get_by_role("alert")).to_contain_text("hidden")
        follow(page, "Upload")
        page.get_by_label("Choose a file").set_input_files(
            {"name": "shown.csv", "mimeType": "text/csv", "buffer": b"n\n7\n"}
        )
        click(page, "Load")
        expect(page.get_by_role("alert")).to_contain_text("INSERT")


def test_an_upload_runs_in_its_users_name_and_leaves_nothing_if_it_fails(server, db):
    db.execute("""
        CREATE TABLE t (a INT, author TEXT DEFAULT current_user()); CREATE ROLE writer;
        GRANT USAGE ON DATABASE ingot TO ROLE writer; GRANT USAGE, CREATE TABLE ON SCHEMA public TO ROLE writer;
        GRANT INSERT ON TABLE t TO ROLE writer;
        CREATE USER ann PASSWORD = 'secret' DEFAULT_ROLE = writer; GRANT ROLE writer TO USER ann""")
    login = "Basic " + base64.b64encode(b"ann:secret").decode()

    def upload(table, content):
        headers = {"Authorization": login, "Content-Type": "application/octet-stream"}
        return server.http(f"/api/uploads/load?name=a.csv&table={table}", content, headers)[0]

    assert [upload("t", b"a,extra\n1,2\n"), upload("t", b"a\n3\n")] == [403, 200]
    assert db.execute("SELECT * FROM t").fetchall() == [(3, "ann")]
    assert [upload("u", b"a,b\n1,2\n1,2,3\n"), upload("u", b"c\n4\n")] == [400, 200]
    assert db.execute("SELECT * FROM u").fetchall() == [(4,)]
    copies = db.execute("SELECT DISTINCT user_name FROM sys.query_history WHERE query_type = 'COPY'")
    assert copies.fetchall() == [("ann",)]
