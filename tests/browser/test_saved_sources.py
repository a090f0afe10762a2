import pytest
from playwright.sync_api import expect

from tests.support.repos import write_files

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_source_is_added_planned_and_removed_on_a_phone(page, tmp_path):
    def fits():
        return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    folder = write_files(tmp_path / "pocket", {"a.py": "a()\n"})
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/settings/")
    assert fits()
    page.get_by_role("link", name="Overview", exact=True).click()
    page.get_by_role("link", name="Add a repository").click()
    page.get_by_label("Folder").fill(str(folder))
    page.get_by_label("Provider").select_option("offline")
    page.get_by_label("Cap for each run").fill("3")
    page.get_by_role("button", name="Add the source").click()
    expect(page.get_by_role("heading", name="pocket", exact=True)).to_be_visible()
    assert fits()
    settings = page.url

    page.get_by_role("link", name="Run now").click()
    expect(page.get_by_label("Budget")).to_have_value("3")
    expect(page.get_by_label("Notes on this source")).to_be_visible()

    page.goto(settings)
    page.get_by_role("button", name="Remove", exact=True).click()
    page.get_by_role("button", name="Remove the source").click()
    expect(page.get_by_text("Removed pocket.")).to_be_visible()
