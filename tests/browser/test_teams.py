import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.endpoint import Say
from tests.support.pages import expect_status, launch, press_launch, serious_faults
from tests.support.server import Site
from tests.support.teams import TeamModel, use

pytestmark = pytest.mark.browser

MEND = use("edit_file", path="app/views.py", old_text="eval(", new_text="int(")


def apply_download(page, repo):
    with page.expect_download() as download:
        page.get_by_role("link", name="changes.patch").click()
    subprocess.run(["git", "apply", download.value.path()], cwd=repo, check=True)
    assert "int(request.query)" in (repo / "app/views.py").read_text()


@pytest.mark.slow
def test_a_team_built_in_the_editor_runs_and_its_patch_applies(page, run_options, team_model, repo):
    page.goto("/catalog/")
    page.get_by_role("link", name="New team").click()
    page.get_by_label("Name").fill("menders")
    page.get_by_label("Type").select_option("code-reviewer")
    page.get_by_role("button", name="Add a stage").click()
    second = page.get_by_role("region", name="Stage 2")
    second.get_by_label("Type").select_option("programmer")
    second.get_by_label("Task hint").fill("Mind the tests.")
    second.get_by_role("button", name="Up").press("Enter")
    expect(page.locator(".diagram strong")).to_have_text(["programmer", "code-reviewer"])
    page.get_by_label("Go back to").select_option(label="Stage 1")
    expect(page.get_by_label("Diagram")).to_contain_text("both ends")
    page.get_by_label("Until passed by").select_option(label="Stage 2")
    expect(page.get_by_label("Diagram")).to_contain_text("Sends the work back")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="Run menders")).to_be_visible()

    team_model.turns = {"programmer": [MEND]}
    launch(page, run_options | {"task": "Stop the injection."}, "?team=menders")
    expect_status(page, "Complete")
    assert "Mind the tests." in team_model.heard["programmer"][0].text
    page.get_by_role("link", name="Changes").click()
    expect(page.locator(".added")).to_contain_text("int(request.query)")
    apply_download(page, repo)


@pytest.mark.slow
def test_a_drafted_fix_is_attached_to_its_case(page, run_options, endpoint, repo):
    findings = launch(page, run_options) + "findings/"
    expect_status(page, "Complete")
    team_model = endpoint.script = TeamModel()
    team_model.turns = {"programmer": [MEND]}
    page.goto(findings)
    page.get_by_role("link", name="Draft a fix").click()
    press_launch(page)
    expect_status(page, "Complete")
    assert "eval(request.query)" in team_model.heard["programmer"][0].user[0]
    page.goto(findings)
    expect(page.get_by_text("Passed its recheck")).to_be_visible()
    apply_download(page, repo)


@pytest.mark.slow
def test_a_question_is_answered_after_a_restart(chromium, run_options, team_model, tmp_path):
    team_model.turns = {"lead": [use("ask", question="Which <b>colour</b>?", target="human")]}
    site = Site(tmp_path).start()
    try:
        page = chromium.new_context(base_url=site.url).new_page()
        page.goto(site.link)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{site.url}/")
        launch(page, run_options | {"task": "Paint it."}, "?agent=lead")
        expect_status(page, "Waiting")
        expect(page.locator("#questions")).to_contain_text("Which <b>colour</b>?")
        site.stop()
        site.start(httpx.URL(site.url).port)
        page.goto("/inbox/")
        page.get_by_label("Answer").fill("Green.")
        page.get_by_role("button", name="Send").click()
        expect(page.get_by_text("Nobody is waiting")).to_be_visible()
        page.goto("/runs/1/")
        expect_status(page, "Complete")
    finally:
        site.stop()
    assert team_model.told("lead") == ["Green."]


@pytest.mark.slow
def test_answers_and_more_rounds_carry_a_team_to_its_end(page, run_options, team_model):
    questions = [("ask", {"question": text}) for text in ("Colour?", "Size?")]
    team_model.turns = {"lead": [Say(calls=questions)]}
    launch(page, run_options | {"task": "Paint it."}, "?agent=lead")
    expect(page.locator("#inbox-count")).to_have_text("2")
    page.goto("/inbox/")
    colour, size = (page.locator("section", has_text=text) for text in ("Colour?", "Size?"))
    size.get_by_label("Answer").fill("Large.")
    colour.get_by_role("button", name="Send").click()
    expect(colour).to_contain_text("Write an answer first.")
    colour.get_by_label("Answer").fill("Green.")
    colour.get_by_role("button", name="Send").click()
    expect(page.locator("#inbox-count")).to_have_text("1")
    expect(size.get_by_label("Answer")).to_have_value("Large.")
    size.get_by_role("button", name="Send").click()
    expect(page.get_by_text("Nobody is waiting")).to_be_visible()

    team_model.turns = {"programmer": [use("write_file", path="new.txt", content="Hello.\n")]}
    team_model.verdicts = [False] * 3
    launch(page, run_options | {"task": "Mend it."}, "?team=fix")
    page.get_by_role("button", name="Give more rounds").click()
    page.get_by_role("dialog").get_by_role("button", name="Resume").click()
    expect_status(page, "Complete")
    page.get_by_role("link", name="Changes").click()
    expect(page.get_by_text("New file")).to_be_visible()
    assert serious_faults(page) == []
