import pytest
from playwright.sync_api import expect

from tests.support.pages import expect_status, serious_faults
from tests.support.repos import write_files

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_enter_plans_typing_is_kept_and_no_cap_takes_a_tick(page, endpoint, repo, tmp_path):
    other = write_files(tmp_path / "other", {"a.py": "a()\n"})
    page.goto(f"/launch/?base_url={endpoint.url}&model=test-model")
    plan, notes = page.locator("#plan"), page.get_by_label("Notes on this source")
    page.fill("[name=path]", str(other))
    page.keyboard.press("Enter")
    expect(plan).to_contain_text("1 line")
    expect(page.get_by_role("alert")).to_have_count(0)
    notes.fill("Staff are trusted.")
    page.fill("[name=path]", str(repo))
    page.keyboard.press("Enter")
    expect(plan).to_contain_text("14 lines")
    for tab, words in (("Team", "Give the team a task"), ("Swarm", "14 lines")):
        page.get_by_role("button", name=tab, exact=True).click()
        expect(plan).to_contain_text(words)
        expect(notes).to_have_value("Staff are trusted.")

    page.get_by_role("button", name="Launch").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was launched")
    page.get_by_label("Run with no cap").check()
    assert (endpoint.prompts, serious_faults(page)) == ([], [])
    page.get_by_role("button", name="Launch").click()
    expect_status(page, "Complete")
