"""The Studio in a real browser."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright
from serving import ROOT

MARKUP = "<img src=x onerror=alert(1)>"
AXE = ROOT / "studio/node_modules/axe-core/axe.min.js"


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"), args=quiet
        )


@contextmanager
def studio(browser, server, **options):
    """Fails on a script error, a dialog, markup from data, and a request to another address."""
    faults = []
    page = browser.new_page(**options)
    expect.set_options(timeout=20_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("request", lambda request: server.url in request.url or faults.append(request.url))
    page.goto(server.url)
    try:
        yield page
        assert (faults, page.locator("img[src=x]").count()) == ([], 0)
    finally:
        page.close()


def click(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def card(page, name):
    return page.locator(".card", has=page.get_by_text(name, exact=True))


def open_table(page, name, tab=None):
    follow(page, "Pipeline")
    follow(page, name)
    if tab:
        click(page, tab)


def grid(page, name):
    return page.get_by_role("region", name=name, exact=True)


def cells(page, name):
    return grid(page, name).locator("td:not(.action)")


def write_sql(page, text):
    follow(page, "Worksheets")
    page.locator(".cm-content").fill(text)


def run_sql(page, text):
    write_sql(page, text)
    with page.expect_response("**/run"):
        click(page, "Run")


def sign_in(page, user, password):
    page.get_by_label("User").fill(user)
    page.get_by_label("Password").fill(password)
    click(page, "Sign in")


def accessibility_faults(page):
    """What axe finds against WCAG 2.1 AA and its own best practices, and any sideways scrolling."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = [
        (violation["id"], node["html"][:200])
        for violation in page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        for node in violation["nodes"]
    ]
    is_too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return found + [("scrolls sideways", page.url)] * is_too_wide
