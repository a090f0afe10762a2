import pytest
import tomli_w
from playwright.sync_api import expect

from runs.engine.catalog.briefs import parse_brief
from tests.support.pages import expect_status, launch, serious_faults
from tests.support.swarm import finding, submit

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_a_brief_made_in_the_editor_runs_and_is_triaged(page, run_options, model, endpoint):
    page.goto("/briefs/audit/copy/")
    page.fill("[name=name]", "owners")
    page.fill("[name=worker]", "")
    page.keyboard.press("Tab")
    preview = page.get_by_label("Preview")
    expect(preview).to_contain_text("Worker's prompt: This is required.")
    page.fill("[name=worker]", "Say who owns each flaw.")
    page.fill("[name=fields-12-name]", "owning_team")
    page.keyboard.press("Tab")
    expect(preview).to_contain_text("owning_team")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Save and try").click()
    expect(page.locator("[name=brief]")).to_have_value("owners")

    flaw = finding("app/views.py", 5, "eval(request.query)", owning_team="Search")
    model.worker = lambda prompt: submit(flaw)
    url = launch(page, run_options, "?brief=owners")
    expect_status(page, "Complete")
    assert any("Say who owns each flaw." in prompt.text for prompt in endpoint.prompts)
    page.goto(url + "findings/")
    expect(page.locator("#case")).to_contain_text("Owning team")
    page.keyboard.press("c")
    expect(page.locator(".cases .decided")).to_have_count(1)


@pytest.mark.slow
def test_saving_an_untouched_brief_keeps_its_line_breaks(page):
    field = {"type": "string", "description": "one\ntwo", "enum": ["a\nb", "c"]}
    brief = {
        "name": "lines",
        "description": "first\nsecond",
        "asks": "a\ngoal",
        "unit": "file",
        "prompts": {"worker": "Look.\nClosely.", "synthesizer": "Sum up."},
        "result": {"key": "items", "schema": {"required": [], "properties": {"due": field}}},
    }
    toml = tomli_w.dumps(brief).encode()
    page.goto("/briefs/")
    page.set_input_files("[name=file]", {"name": "a.toml", "mimeType": "", "buffer": toml})
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported lines.")).to_be_visible()
    page.goto("/briefs/lines/edit/")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved lines.")).to_be_visible()
    saved = page.request.get("/briefs/lines/export/").body()
    assert parse_brief(saved, "") == parse_brief(toml, "")
