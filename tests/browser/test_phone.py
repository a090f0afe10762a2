import pytest
from playwright.sync_api import expect

from tests.support.pages import expect_status, launch

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_titles_and_the_map_are_readable_on_a_phone(page, run_options):
    url = launch(page, run_options)
    expect_status(page, "Complete")
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(url)
    page.locator(".node[aria-expanded]").evaluate_all(
        "all => all.forEach(n => n.ariaExpanded = true)"
    )
    titles = page.locator(".label", has_text="Code injection")
    expect(titles).to_have_count(3)
    assert titles.evaluate_all(
        "all => all.every(t => 120 < t.clientWidth && t.scrollWidth <= t.clientWidth)"
    )

    page.goto(url + "coverage/")
    assert page.locator(".treemap:visible text", has_text="views.py").bounding_box()["height"] >= 10
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
