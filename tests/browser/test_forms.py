from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_requests_that_arrive_together_act_once(site):
    form = {"name": "Together", "csrfmiddlewaretoken": site.cookies["swarmweb_csrf"]}
    with httpx.Client(base_url=site.url, cookies=site.cookies, trust_env=False, timeout=30) as http:
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(lambda _: http.post("/tokens/", data=form), range(6)))
        assert {answer.status_code for answer in answers} == {302}
        assert http.get("/tokens/").text.count("<td>Together</td>") == 1


@pytest.mark.slow
def test_no_click_doubles_an_act_or_loses_what_was_typed(page, site, console_errors):
    page.goto("/tokens/")
    page.get_by_label("Name").fill("Twice")
    page.get_by_role("button", name="Make a token").dblclick()
    expect(page.locator(".secret code")).to_be_visible()
    page.reload()
    expect(page.get_by_role("cell", name="Twice")).to_have_count(1)

    page.goto("/providers/add/")
    page.get_by_label("Name").fill("My Server")
    page.get_by_label("Base URL").fill("http://127.0.0.1:9/v1")
    page.get_by_label("API key").fill("sk-typed")
    page.get_by_role("button", name="Add provider").click()
    expect(page.get_by_placeholder("The key that you typed is kept")).to_be_visible()
    page.get_by_label("Name").fill("my-server")
    page.get_by_role("button", name="Add provider").click()
    expect(page.get_by_text("A key is stored.")).to_be_visible()

    page.get_by_label("API key").fill("sk-newer")
    page.get_by_label("Model", exact=True).fill("small")
    page.get_by_label("Window, in tokens").fill("9000")
    page.get_by_role("button", name="Set", exact=True).click()
    expect(page.get_by_role("cell", name="9,000")).to_be_visible()
    expect(page.get_by_label("API key")).to_have_value("sk-newer")

    page.get_by_label("Window, in tokens").fill("7000")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved my-server.")).to_be_visible()
    expect(page.get_by_label("Window, in tokens")).to_have_value("7000")

    signed_in = page.context.cookies()
    page.context.clear_cookies(name="swarmweb_session")
    page.get_by_role("button", name="List its models").click()
    expect(page.get_by_text("Your session has ended.")).to_be_visible()
    console_errors.clear()
    # As signing in does, this changes the CSRF secret.
    page.context.add_cookies(
        [c | {"value": "a" * 32} if c["name"] == "swarmweb_csrf" else c for c in signed_in]
    )
    page.get_by_role("button", name="Delete").first.click()
    page.locator("#delete").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Deleted my-server")).to_be_visible()
