import pytest
from playwright.sync_api import expect

from tests.support.pages import serious_faults

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_team_is_copied_changed_and_put_back(page):
    def press(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    page.goto("/catalog/")
    press("Copy", page.get_by_role("row").filter(has_text="Plan, write, test"))
    page.get_by_role("textbox", name="New name").fill("mine")
    page.keyboard.press("Enter")
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name="Run mine"))
    expect(row).to_be_visible()
    assert serious_faults(page) == []
    row.get_by_role("link", name="Edit").click()
    last = page.get_by_role("region", name="Stage 4")
    last.get_by_label("Task hint").fill("Be strict.")
    press("Remove", last)
    press("Put it back")
    expect(last.get_by_label("Task hint")).to_have_value("Be strict.")
    expect(page.get_by_label("Until passed by")).to_have_value("3")
    press("Add a stage")
    expect(page.get_by_role("region", name="Stage 5")).to_be_visible()
    expect(page.get_by_label("Name")).to_have_value("mine")
    expect(page.get_by_label("Name")).to_be_disabled()
    press("Save")
    press("Undo saving mine")
    row.get_by_role("link", name="Edit").click()
    expect(page.locator(".diagram strong")).to_have_count(4)

    page.goto("/catalog/")
    widening = (
        b'{"editor": {"tool_permission": {"bash": "allow", "bash_allow": ["ls"], "edit": "allow"}}}'
    )
    file = {"name": "types.json", "mimeType": "application/json", "buffer": widening}
    page.get_by_label("A JSON file").set_input_files(file)
    press("Import into the global layer")
    expect(page.get_by_role("region", name="Merge")).to_contain_text("widened")
    assert serious_faults(page) == []
    press("Merge")
    expect(page.get_by_text("Merged into the type editor")).to_be_visible()
    page.goto("/catalog/type/?name=editor")
    expect(page.get_by_label("Remove bash_allow")).to_be_visible()
