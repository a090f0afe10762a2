"""What was typed outlasts a restart of PostgreSQL, and can be sent again."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support.server import Site
from tests.swarmweb.test_database_restarts import restart_when_it_reaches

pytestmark = [pytest.mark.browser, pytest.mark.slow]

AWAY = "The database cannot be reached"


@pytest.fixture
def site(tmp_path, postgresql):
    site = Site(tmp_path, DATABASE_URL=postgresql.url).start()
    site.cookies = site.sign_in()
    yield site
    site.stop()


def test_what_was_typed_is_kept_and_can_be_sent_again(
    page, site, postgresql, flags, console_errors
):
    assert site.command("run", "audit", *flags).returncode == 0
    page.goto("/runs/1/findings/")
    comment, confirm = (
        page.locator("#decision [name=comment]"),
        page.locator("#decision [value=confirmed]"),
    )
    comment.fill("Seen in the logs.")
    restart = restart_when_it_reaches("runs_case IN EXCLUSIVE MODE", postgresql)
    (thread := threading.Thread(target=restart)).start()
    confirm.click()
    thread.join()
    expect(page.locator("#warning")).to_contain_text(AWAY)
    expect(comment).to_have_value("Seen in the logs.")
    confirm.click()
    expect(page.locator("#outcome")).to_contain_text("marked confirmed")

    page.goto("/launch/")
    page.wait_for_load_state("networkidle")
    with postgresql.stopped():
        page.fill("[name=path]", str(site.home))
        page.keyboard.press("Tab")
        expect(page.locator("#toast")).to_contain_text(AWAY)
    expect(page.locator("[name=path]")).to_have_value(str(site.home))

    page.goto("/tokens/")
    page.get_by_label("Name").fill("CI")
    with postgresql.stopped():
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading")).to_have_text(AWAY)
    page.go_back()
    expect(page.get_by_label("Name")).to_have_value("CI")
    page.get_by_label("Name").press("Enter")
    expect(page.get_by_text("Copy this token now.")).to_be_visible()
    console_errors.clear()
