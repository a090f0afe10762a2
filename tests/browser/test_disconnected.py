import pytest
from playwright.sync_api import expect

from tests.support.pages import serious_faults

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_every_page_that_polls_says_when_it_is_disconnected(page, site, flags, console_errors):
    added = site.command("fleet", "add", "lone", "planner", *flags[:-2])
    assert added.returncode == 0, added.stderr
    notice = page.locator("#disconnected")
    failures = [lambda route: route.abort(), lambda route: route.fulfill(status=502)]
    for number, path in enumerate(["/runs/", "/inbox/", "/fleet/lone/log/", "/fleet/"]):
        page.goto(path)
        expect(notice).to_be_hidden()
        page.route("**/*", failures[number % 2])
        expect(notice).to_be_visible()
        if path == "/fleet/":
            expect(page.locator(".badge:visible")).to_have_text("Unknown")
        page.unroute("**/*")
        expect(notice).to_be_hidden()
    console_errors.clear()

    expect(page.locator(".badge:visible")).to_have_text("Stopped")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Budget").fill("0")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("table")).to_contain_text("cannot pay for a call")
    assert serious_faults(page) == []
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Remove", exact=True).click()
    page.get_by_role("button", name="Remove the member").click()
    expect(page.get_by_text("The fleet has no members.")).to_be_visible()
