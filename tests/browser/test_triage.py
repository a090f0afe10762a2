import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import expect_status, launch, serious_faults
from tests.support.repos import commit

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_twenty_findings_are_triaged_by_keyboard_and_none_returns_as_new(page, run_options, repo):
    flaws = "".join(f"eval(value_{n})\n" for n in range(18))
    commit(repo, {"app/many.py": flaws})
    url = launch(page, run_options)
    expect_status(page, "Complete")
    page.goto(url + "findings/")
    expect(page.locator(".change", has_text="New")).to_have_count(20)

    # An undo returns to its case, however soon the next key comes.
    page.keyboard.type("cu" + "f" * 12 + "xj" * 8 + "a")
    expect(page.locator(".cases .decided", has_text="false positive")).to_have_count(12)
    expect(page.locator(".cases .decided", has_text="accepted risk")).to_have_count(8)

    commit(repo, {"app/many.py": f"import os\n\n{flaws}eval(fresh)\n"})
    url = launch(page, run_options)
    expect_status(page, "Complete")
    page.goto(url + "findings/?change=new")
    expect(page.locator(".cases a")).to_have_count(1)
    expect(page.locator("#case")).to_contain_text("eval(fresh)")


def open_findings(page, run_options):
    url = launch(page, run_options) + "findings/"
    expect_status(page, "Complete")
    page.goto(url)
    expect(page.locator("#decision")).to_be_in_viewport(ratio=1)
    return url


def expect_cursor(page, place):
    row = page.locator(".cases a[aria-current]")
    expect(row).to_contain_text(place)
    expect(row).to_be_focused()


@pytest.mark.slow
def test_nothing_typed_is_lost_to_another_person_the_network_or_the_session(
    page, run_options, console_errors
):
    url = open_findings(page, run_options)
    pane, warning = page.locator("#case"), page.locator("#warning")
    reason, comment = pane.get_by_label("Reason"), pane.get_by_label("Comment")
    other = page.context.new_page()
    other.goto(url)
    other.locator("#case").get_by_label("Reason").fill("Only staff reach it.")
    other.locator("#mark-false_positive").dblclick()
    expect(other.locator(".cases .closed")).to_have_count(1)

    # A conflict shows their decision beside what was typed, and outlasts the next key.
    reason.fill("Anyone reaches it.")
    page.keyboard.press("Escape")
    page.keyboard.press("c")
    expect(warning).to_contain_text("it is now false positive")
    expect(pane.locator(".theirs")).to_contain_text("Only staff reach it.")
    expect_cursor(page, "app/views.py")
    page.keyboard.press("j")
    expect_cursor(page, "jobs/queue.py")
    expect(warning).to_be_visible()
    page.keyboard.press("k")
    expect(reason).to_have_value("Anyone reaches it.")
    reason.fill("Only staff reach it.")

    # The server acts, and its answer is lost. The retry and its double click post nothing more.
    page.route("**/triage/", lambda route: (route.fetch(), route.abort()), times=1)
    comment.fill("Are we sure?")
    page.locator("#save").click()
    expect(warning).to_contain_text("cannot be reached")
    page.locator("#save").dblclick()
    expect(pane.locator(".verbatim")).to_have_text(["Are we sure?"])
    expect(page.locator("#save")).to_be_focused()
    expect(pane.locator(".decided")).to_have_text("False positive")
    expect(warning).to_be_hidden()
    page.keyboard.press("u")
    expect(comment).to_have_value("Are we sure?")
    expect(pane.locator(".verbatim")).to_have_count(0)

    page.route("**/triage/", lambda route: route.abort(), times=1)
    page.keyboard.press("c")
    expect(warning).to_contain_text("cannot be reached")
    expect_cursor(page, "app/views.py")

    cookies = page.context.cookies()
    page.context.clear_cookies(name=re.compile("session"))
    page.keyboard.press("j")
    expect(page.locator("#session-ended")).to_be_visible()
    expect(comment).to_have_value("Are we sure?")
    page.context.add_cookies(cookies)
    page.reload()
    expect(comment).to_have_value("Are we sure?")
    console_errors.clear()


@pytest.mark.slow
def test_each_decision_lands_on_the_case_that_was_meant(page, run_options):
    url = open_findings(page, run_options)
    pane, bulk = page.locator("#case"), page.locator("#bulk")
    page.keyboard.type("frOnly staff can do it\n")
    expect(page.locator("#outcome")).to_have_text("Saved.")
    expect_cursor(page, "jobs/queue.py")
    expect(pane.get_by_label("Reason")).to_have_value("")
    page.keyboard.press("k")
    expect(pane.get_by_label("Reason")).to_have_value("Only staff can do it")

    page.keyboard.press("*")
    expect(bulk).to_contain_text("2 ticked")
    page.locator("#mark-accepted_risk").click()
    expect(page.locator(".cases .decided")).to_have_text(["Accepted risk"])
    bulk.get_by_label("Severity").select_option("low")
    bulk.get_by_label("Assignee").select_option(index=2)
    page.locator("#apply").click()
    expect(page.locator(".cases li:has(.low)", has_text="@")).to_have_count(2)
    expect(bulk).to_be_hidden()

    # A refuted case opens by its link, beside ticked rows that its Overrule leaves alone.
    page.goto(url + "?view=refuted")
    case = pane.locator("[data-case]").get_attribute("data-case")
    page.goto(f"{url}?case={case}")
    expect(pane).to_contain_text("app/maths.py")
    page.keyboard.press("*")
    page.locator("#overrule").click()
    expect(page.locator(".cases .upheld")).to_have_count(1)
    expect(page.locator(".cases li:has(.upheld)")).to_contain_text("app/maths.py")
    expect(bulk).to_contain_text("2 ticked")
    assert serious_faults(page) == []


@pytest.mark.slow
def test_the_keyboard_keeps_its_place_across_pages_and_in_a_shrinking_list(page, run_options, repo):
    flaws = "".join(f"eval(value_{n})\n" for n in range(101))
    commit(repo, {"app/many.py": flaws})
    url = open_findings(page, run_options)
    page.goto(url + "?state=open")
    page.locator(".cases a").last.click()
    page.keyboard.press("j")
    expect_cursor(page, "app/many.py:101")
    page.keyboard.press("k")
    expect_cursor(page, "app/many.py:100")
    page.keyboard.press("f")
    expect_cursor(page, "app/many.py:101")
    page.keyboard.type("kk")
    expect_cursor(page, "app/many.py:98")
    page.locator("#mark-fixed").click()
    expect(page.locator(".cases a[aria-current]")).to_have_count(0)
    page.keyboard.press("j")
    expect_cursor(page, "app/many.py:99")


@pytest.mark.slow
def test_an_owner_is_assigned_in_one_click_and_finds_it_under_mine(page, run_options, repo):
    page.goto("/findings/")
    me = page.locator(".account summary").inner_text().strip()
    commit(repo, {".github/CODEOWNERS": f"* @org/team\n/app/ @{me} @org/web\n"})
    # The site is shared, so the list of all sources may begin with another test's case.
    findings = launch(page, run_options) + "findings/?sort=path"
    expect_status(page, "Complete")
    page.goto(findings)
    expect(page.locator("#owners")).to_contain_text("@org/web")
    page.get_by_role("button", name=f"Assign to {me}").click()
    expect(page.locator("#only-mine")).to_have_text("Mine 1")
    page.locator("#only-mine").click()
    expect_case = expect(page.locator(".cases a"))
    expect_case.to_have_count(1)
    expect(page.locator("#decision")).to_be_visible()
    page.keyboard.type("c")
    expect_case.to_contain_text("confirmed", ignore_case=True)
    assert not serious_faults(page)
