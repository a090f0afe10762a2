import pytest
from playwright.sync_api import expect

from tests.support.pages import expect_status, launch
from tests.support.repos import write_files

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


@pytest.mark.slow
def test_the_table_of_monthly_caps_fits_a_phone(page, tmp_path):
    folder = write_files(tmp_path / "customer_payments_gateway", {"a.py": "a()\n"})
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/sources/add/")
    page.get_by_label("Folder").fill(str(folder))
    page.get_by_label("Provider").select_option("offline")
    page.get_by_role("button", name="Add the source").click()
    page.goto("/limits/")

    expect(page.get_by_label(f"Cap of {folder.name}")).to_be_visible()
    assert page.locator(".card.flush").evaluate("card => card.scrollWidth <= card.clientWidth")
