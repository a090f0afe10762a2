"""From a stopped run to its provider's page, and back to the end of the run."""

import pytest
from playwright.sync_api import expect

from tests.support.endpoint import ScriptedEndpoint, error
from tests.support.pages import expect_status, press_launch, serious_faults

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_a_wrong_url_is_corrected_and_the_run_resumed(page, endpoint, repo):
    with ScriptedEndpoint(lambda prompt: error(401, "Who are you?")) as wrong:
        page.goto("/providers/add/?preset=custom")
        for name, value in {"name": "mended", "base_url": wrong.url, "default_model": "m"}.items():
            page.fill(f"[name={name}]", value)
        page.get_by_role("button", name="Add provider").click()
        page.goto("/launch/")
        page.select_option("[name=provider]", "mended")
        page.fill("[name=path]", str(repo))
        press_launch(page)
        expect_status(page, "Failed")
    run_page = page.url
    expect(page.get_by_text("An admin can check")).to_be_hidden()
    page.get_by_role("link", name="Check the provider “mended”").click()
    provider_page = page.url
    page.fill("[name=base_url]", endpoint.url)
    page.fill("[name=default_model]", "test-model")
    with page.expect_navigation():
        page.press("[name=base_url]", "Enter")

    page.goto(run_page)
    page.locator("#resume-button").click()
    page.get_by_role("dialog").get_by_role("button", name="Resume").click()
    expect(page.locator("#changes")).to_contain_text(endpoint.url)
    assert serious_faults(page) == []
    page.get_by_role("button", name="Resume").click()
    expect_status(page, "Complete")
    assert {prompt.model for prompt in endpoint.prompts} == {"test-model"}

    # The site is shared, and a sole provider would be the other tests' default.
    token = page.locator("[name=csrfmiddlewaretoken]").first.input_value()
    assert page.request.post(f"{provider_page}delete/", form={"csrfmiddlewaretoken": token}).ok
