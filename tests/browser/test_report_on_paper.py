import pytest
from django.contrib.staticfiles import finders
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_the_tab_fits_a_phone_and_prints_only_the_report(audit, as_viewer, request):
    html = as_viewer.get(f"/runs/{audit().pk}/report/").text
    # Only now, since the ORM refuses to work beside a browser.
    page = request.getfixturevalue("chromium").new_page(viewport={"width": 380, "height": 800})
    page.set_content(html)
    for name in ("swarmweb", "runs", "report"):
        page.add_style_tag(path=finders.find(f"css/{name}.css"))
    assert page.locator(".document").evaluate("box => box.scrollWidth <= box.clientWidth")
    expect(page.locator("#downloads")).to_be_visible()

    page.emulate_media(media="print", color_scheme="dark")
    for around in (".masthead", ".tabs", "#downloads"):
        expect(page.locator(around)).to_be_hidden()
    expect(page.locator(".entry:visible")).to_have_count(2)
    expect(page.locator(".document")).to_have_css("background-color", "rgb(255, 255, 255)")
