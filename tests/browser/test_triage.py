import pytest
from playwright.sync_api import expect

from tests.support.pages import expect_status, launch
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
    expect(page.locator(".decided", has_text="false positive")).to_have_count(12)
    expect(page.locator(".decided", has_text="accepted risk")).to_have_count(8)

    commit(repo, {"app/many.py": f"import os\n\n{flaws}eval(fresh)\n"})
    url = launch(page, run_options)
    expect_status(page, "Complete")
    page.goto(url + "findings/?change=new")
    expect(page.locator(".cases a")).to_have_count(1)
    expect(page.locator("#case")).to_contain_text("eval(fresh)")


def test_the_second_of_two_people_is_told_and_keeps_what_they_typed(
    page, run_options, console_errors
):
    url = launch(page, run_options) + "findings/"
    expect_status(page, "Complete")
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(url)
        expect(tab.get_by_label("Reason")).to_be_visible()
    other.keyboard.press("c")
    expect(other.locator(".decided")).to_have_count(1)
    page.get_by_label("Reason").fill("Only staff reach it.")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("it is now confirmed")
    expect(page.get_by_label("Reason")).to_have_value("Only staff reach it.")
    console_errors.clear()
