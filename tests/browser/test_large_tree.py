import pytest
from playwright.sync_api import expect

from tests.browser.test_run_page import held
from tests.support.pages import expect_status, launch, serious_faults
from tests.support.repos import commit

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_large_tree_is_fetched_as_it_is_opened_and_stays_live(page, run_options, model, repo):
    commit(repo, {"app/many.py": "".join(f"eval(value_{n})\n" for n in range(520))})
    judged = held(model, "verifier")
    launch(page, run_options)
    expect(page.locator("#figures")).to_contain_text("523 unverified")
    expect(page.locator(".agent", has_text="verifier")).to_have_count(523)
    page.reload()
    worker = page.locator(".agent", has_text="522 unverified")
    findings = page.locator(f"#{worker.get_attribute('aria-owns')} > li > .finding")
    assert findings.count() < 100
    worker.press("ArrowRight")
    more = page.get_by_role("treeitem", name="Show rows 101 to 200 of 522")
    more.press("Enter")
    expect(findings).to_have_count(200)
    expect(findings.nth(100)).to_be_focused()
    assert serious_faults(page) == []
    judged.set()
    expect_status(page, "Complete")
    expect(findings.filter(has_text="Verified")).to_have_count(521)
    page.get_by_role("treeitem", name="Show rows 201 to 300").click()
    expect(page.get_by_role("treeitem", name="Show rows 301 to 400")).to_be_visible()
    expect(findings).to_have_count(522)
