"""Chromium against the real server and worker. Mark such tests `browser`.

`site` is shared by the session, so a test must not count on an empty database. `page` is signed
in as the admin, takes paths in `goto`, and fails the test on any console or CSP error. A test
that provokes one on purpose clears `console_errors`.
"""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.server import PATIENCE_SECONDS, Site

BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
PATIENCE_MS = PATIENCE_SECONDS * 1000


@pytest.fixture(scope="session")
def chromium_path():
    found = os.environ.get("SWARMWEB_TEST_CHROMIUM") or next(
        filter(None, map(shutil.which, BROWSERS)), None
    )
    if not found:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("No Chromium on PATH. Install it, or name one in SWARMWEB_TEST_CHROMIUM.")
    return found


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site")).start()
    site.cookies = site.sign_in()
    yield site
    site.stop()


@pytest.fixture
def chromium(chromium_path):
    """Started for each test: while Playwright lives, its event loop counts as running in this
    thread, which the ORM and the async tests both refuse."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path)
        yield browser
        browser.close()


@pytest.fixture
def console_errors():
    return []


@pytest.fixture
def page(chromium_path, site, chromium, console_errors):
    context = chromium.new_context(base_url=site.url, viewport={"width": 1440, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    context.add_cookies(
        [{"name": name, "value": value, "url": site.url} for name, value in site.cookies.items()]
    )

    def note(message):
        if message.type == "error":
            console_errors.append(f"{message.text} ({message.location['url']})")

    context.on("console", note)
    context.on("weberror", lambda failure: console_errors.append(str(failure.error)))
    yield context.new_page()
    assert console_errors == []
