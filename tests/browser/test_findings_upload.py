import pytest
from playwright.sync_api import expect

from tests.support.pages import expect_status, serious_faults
from tests.support.sarif import BACKLOG

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_an_upload_is_planned_kept_and_verified(page, endpoint, repo, tmp_path):
    page.goto(f"/launch/?base_url={endpoint.url}&model=test-model")
    page.fill("[name=path]", str(repo))
    page.keyboard.press("Enter")
    plan, file = page.locator("#plan"), tmp_path / "ci.sarif"
    file.write_bytes(bytes(50_000_001))
    page.set_input_files("#sarif", file)
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 50 MB")
    file.write_bytes(BACKLOG.ljust(50_000_000))
    page.set_input_files("#sarif", file)
    expect(plan).to_contain_text("of 3 results")
    page.get_by_role("button", name="Remove").click()
    expect(plan).to_contain_text("14 lines")
    file.write_bytes(BACKLOG)
    page.set_input_files("#sarif", file)
    expect(plan).to_contain_text("of 3 results")
    page.get_by_role("button", name="Launch").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was launched")
    expect(page.locator("#findings")).to_contain_text("ci.sarif")
    expect(plan).to_contain_text("of 3 results")
    page.get_by_label("Run with no cap").check()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Launch").click()
    expect_status(page, "Incomplete")
    expect(page.locator("#set-aside")).to_contain_text("gone.py:1")
