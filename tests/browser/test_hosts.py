import pytest
from playwright.sync_api import expect

from tests.support.pages import serious_faults

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_host_is_connected_and_a_source_is_picked_from_it(gitea, page):
    name = gitea.make_repository({"app.py": "x = 1\n"})
    page.goto("/settings/")
    page.get_by_role("link", name="Git hosts").click()
    page.get_by_role("link", name="Connect a host").click()
    page.get_by_label("Kind").select_option("gitea")
    page.get_by_label("URL").fill(f"{gitea.url}/?tab=1")
    page.get_by_label("Token").fill(gitea.token)
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("no login or query")).to_be_visible()
    page.get_by_label("URL").fill(gitea.url)
    page.get_by_role("button", name="Connect").click()
    page.get_by_role("button", name="Test").click()
    expect(page.locator("#trial")).to_contain_text("acts as bot")

    page.get_by_role("link", name="Pick repositories").click()
    page.get_by_label(name).check()
    page.get_by_label("Provider").select_option("offline")
    page.get_by_label("Restrict the private ones").check()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Add as sources").click()
    expect(page.get_by_role("row", name=name)).to_contain_text("Restricted")
    page.get_by_role("link", name=name).click()
    page.get_by_label("Review pull requests").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Its pull requests are reviewed")).to_be_visible()
    assert serious_faults(page) == []
