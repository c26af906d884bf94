from browsing import cells, chromium, click, grid, open_table, run_sql, studio
from playwright.sync_api import expect


def test_the_studio_shows_a_spark_warehouse(pair):
    with chromium() as browser, studio(browser, pair.spark.server) as page:
        page.set_default_timeout(180_000)
        expect.set_options(timeout=180_000)
        run_sql(
            page,
            """CREATE TABLE visits AS SELECT * FROM VALUES ('a', 1), ('a', 2), ('b', 4) v (shop, n);
            CREATE DYNAMIC TABLE busy TARGET_LAG = DOWNSTREAM AS SELECT shop, SUM(n) AS total FROM visits GROUP BY shop""",
        )
        open_table(page, "busy", "Rows")
        expect(cells(page, "Rows")).to_have_text(["a", "3", "b", "4"])
        click(page, "Trace")
        click(page, "public.visits")
        expect(grid(page, "Traced rows").locator("tbody tr")).to_have_count(2)
        click(page, "Close")
        page.get_by_label("Filter shop").fill("B")
        expect(cells(page, "Rows")).to_have_text(["b", "4"])
        click(page, "Profile")
        expect(cells(page, "Profile").last).to_have_text("3.5")
    pair.spark.sql("DROP DYNAMIC TABLE busy; DROP TABLE visits")
