"""A team's way through the pages, a live worker and a real Gitea."""

import pytest
from playwright.sync_api import expect

from tests.support.pages import expect_status, press_launch, serious_faults
from tests.support.reviews import FLAWED, MENDED, SAFE
from tests.support.server import Site, wait_until
from tests.support.teams import TeamModel, use

pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture
def site(tmp_path):
    """Not the shared one, whose other tests expect no provider."""
    site = Site(tmp_path).start()
    site.cookies = site.sign_in()
    yield site
    site.stop()


def add_provider(page, endpoint):
    page.goto("/providers/add/?preset=custom")
    for name, value in {"name": "lab", "base_url": endpoint.url, "default_model": "m"}.items():
        page.fill(f"[name={name}]", value)
    page.get_by_role("button", name="Add provider").click()
    for name, value in {"name": "m", "input_price": "1", "output_price": "2"}.items():
        page.fill(f"[name=override-{name}]", value)
    page.get_by_role("button", name="Set").click()
    expect(page.locator("#prices")).to_contain_text("$2")


def connect(page, gitea):
    page.goto("/settings/")
    page.get_by_role("link", name="Git hosts").click()
    page.get_by_role("link", name="Connect a host").click()
    page.get_by_label("Kind").select_option("gitea")
    page.get_by_label("URL").fill(f"{gitea.url}/?tab=1")
    page.get_by_label("Token").fill(gitea.token)
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("no login or query")).to_be_visible()
    page.get_by_label("URL").fill(gitea.url)
    page.get_by_role("button", name="Connect").click()
    page.get_by_role("button", name="Test").click()
    expect(page.locator("#trial")).to_contain_text("acts as bot")


def add_webhook(page, gitea, name):
    page.get_by_role("button", name="Generate a secret").click()
    secret = page.locator(".secret code").inner_text()
    config = {"url": page.locator("#webhook").inner_text(), "secret": secret}
    hook = {"type": "gitea", "active": True, "events": ["pull_request"]}
    gitea.api("POST", f"/repos/{name}/hooks", hook | {"config": config | {"content_type": "json"}})


def pick_and_review(page, name):
    page.get_by_role("link", name="Pick repositories").click()
    page.get_by_label(name).check()
    page.get_by_label("Provider").select_option("lab")
    page.get_by_label("Restrict the private ones").check()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Add as sources").click()
    expect(page.get_by_role("row", name=name)).to_contain_text("Restricted")
    page.get_by_role("link", name=name).click()
    page.get_by_label("Review pull requests").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Its pull requests are reviewed")).to_be_visible()
    assert serious_faults(page) == []


def test_from_connecting_a_host_to_a_fixs_pull_request(gitea, page, endpoint):
    old_flaw = "def run(job):\n    return eval(job.body)\n"
    name = gitea.make_repository({"app/views.py": SAFE, "jobs/queue.py": old_flaw})
    add_provider(page, endpoint)
    connect(page, gitea)
    add_webhook(page, gitea, name)
    pick_and_review(page, name)

    flawed = gitea.push(name, {"app/views.py": FLAWED}, new_branch="totals")
    number = gitea.open_pull_request(name, "totals")
    wait_until(lambda: gitea.status_of(name, flawed) == "failure")
    wait_until(lambda: "Code injection in app/views.py" in str(gitea.comments(name, number)))
    assert wait_until(lambda: gitea.line_comments(name, number)) == [("app/views.py", 6)]

    mended = gitea.push(name, {"app/views.py": MENDED}, branch="totals")
    wait_until(lambda: gitea.status_of(name, mended) == "success")
    wait_until(lambda: "This change fixes 1 finding" in str(gitea.comments(name, number)))
    [comment] = gitea.comments(name, number)
    assert "No new findings" in comment
    assert gitea.status_of(name, flawed) == "failure"
    assert len(gitea.line_comments(name, number)) == 1

    page.get_by_role("link", name="Run now").click()
    press_launch(page)
    expect_status(page, "Complete")
    findings = page.url + "findings/"
    endpoint.script = TeamModel()
    mend = use("edit_file", path="jobs/queue.py", old_text="eval(", new_text="int(")
    endpoint.script.turns = {"programmer": [mend]}
    page.goto(findings)
    page.get_by_role("link", name="Draft a fix").click()
    press_launch(page)
    expect_status(page, "Complete")
    page.goto(findings)
    page.get_by_role("button", name="Open a pull request").click()
    pulls = f"/repos/{name}/pulls"
    [fix] = wait_until(lambda: [p for p in gitea.api("GET", pulls) if p["user"]["login"] == "bot"])
    changed = gitea.api("GET", f"{pulls}/{fix['number']}/files")
    assert ([file["filename"] for file in changed], fix["base"]["ref"]) == (
        ["jobs/queue.py"],
        "main",
    )
