import pytest
from playwright.sync_api import expect

from tests.browser.test_run_page import held
from tests.support.pages import expect_status, launch, serious_faults
from tests.support.repos import commit

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_large_tree_is_fetched_as_it_is_opened_and_stays_live(
    page, run_options, model, repo, console_errors
):
    sizes = {"one": 220, "two": 150, "three": 150}
    for name, size in sizes.items():
        commit(repo, {f"{name}/a.py": "".join(f"eval(v{n})\n" for n in range(size))})
        model.tasks.append(f"Read {name}/ for injection.")
    judged = held(model, "verifier")
    launch(page, run_options | {"budget": 100})
    expect(page.locator(".agent", has_text="verifier")).to_have_count(523)
    page.reload()
    worker = page.locator(".agent", has_text="one/a.py")
    findings = page.locator(f"#{worker.get_attribute('aria-owns')} > li > .finding")
    assert findings.count() < 100
    worker.press("ArrowRight")
    page.get_by_role("treeitem", name="Show rows 101 to 200 of 220").press("Enter")
    expect(findings).to_have_count(200)
    expect(findings.nth(100)).to_be_focused()
    assert serious_faults(page) == []
    judged.set()
    expect_status(page, "Complete")
    expect(findings.locator(".badge.verified")).to_have_count(220)
    page.get_by_role("treeitem", name="Show rows 201 to 220").click()
    expect(page.get_by_role("treeitem", name="of 220")).to_have_count(0)
    expect(findings).to_have_count(220)

    # A link to a row that comes after a hundred others, which are fetched above it.
    page.goto(findings.last.locator("+ ul .agent").get_attribute("href"))
    rest = page.get_by_role("treeitem", name="Show rows 101 to 200 of 220")
    expect(rest).to_be_visible()
    expect(page.locator("[aria-selected]")).to_be_in_viewport()

    page.route(
        "**/branches/**",
        lambda route: route.fulfill(status=503, content_type="text/plain", body="No room."),
    )
    rest.click()
    expect(page.locator("#toast")).to_have_text("The rows were not loaded. No room.")
    expect(page.locator("#disconnected")).to_be_hidden()
    console_errors.clear()
    page.unroute("**/branches/**")
    rest.click()
    expect(findings).to_have_count(201)
    expect(page.locator("#toast")).to_be_hidden()
