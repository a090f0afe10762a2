import threading

import pytest
from playwright.sync_api import expect

from tests.support.endpoint import Say
from tests.support.pages import expect_status, launch, press_launch, serious_faults
from tests.support.repos import commit
from tests.support.server import PATIENCE_SECONDS
from tests.support.swarm import finding, repeats, submit, verdict

pytestmark = pytest.mark.browser

HOSTILE = "<img src=x onerror=alert(1)>\"'><b id=injected>"


def held(model, role):
    """The role's replies wait until the event is set."""
    go, answer = threading.Event(), getattr(model, role)
    setattr(model, role, lambda prompt: go.wait(PATIENCE_SECONDS) and answer(prompt))
    return go


def test_agents_appear_without_a_reload_and_a_late_joiner_sees_the_same(page, run_options, model):
    planned, read = held(model, "orchestrator"), held(model, "worker")
    launch(page, run_options)
    tree = page.get_by_role("tree")
    expect(tree).to_contain_text("orchestrator")
    planned.set()
    tree.locator(".agent", has_text="app/").click()
    expect(page.locator("#inspector")).to_contain_text("You hunt injection.")
    read.set()
    expect_status(page, "Complete")
    expect(tree.locator(".finding")).to_have_count(3)
    expect(page.locator("#inspector")).to_contain_text("submit_results")
    expect(page.locator("#figures")).to_contain_text("2 verified")

    expect(tree.locator(".node").first).to_have_attribute("aria-expanded", "true")
    grown = tree.inner_text()
    page.reload()
    assert tree.inner_text() == grown
    expect(tree.locator("[aria-selected]")).to_be_visible()
    tree.locator("[aria-selected]").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#case")).to_contain_text("A caller's text reaches eval.")


@pytest.mark.slow
def test_a_dropped_socket_catches_up(page, run_options, model):
    page.add_init_script(
        """const Real = WebSocket;
        window.WebSocket = class extends Real {
          constructor(url) {
            super(url);
            window.socket = this;
            this.addEventListener("open", (event) => {
              if (window.isDown) { event.stopImmediatePropagation(); drop(); }
            });
          }
        };
        window.drop = () => {
          const { socket } = window, { onclose } = socket;
          socket.onclose = null;
          socket.close();
          onclose({ code: 1006 });
        };"""
    )
    read = held(model, "worker")
    url = launch(page, run_options)
    expect(page.get_by_role("tree")).to_contain_text("hunter")
    page.evaluate("window.isDown = true; drop()")
    expect(page.locator("#disconnected")).to_be_visible()
    read.set()
    other = page.context.new_page()
    other.goto(url)
    expect_status(other, "Complete")
    expect(page.locator(".finding")).to_have_count(0)
    page.evaluate("window.isDown = false")
    expect_status(page, "Complete")
    assert page.get_by_role("tree").inner_text() == other.get_by_role("tree").inner_text()


@pytest.mark.slow
def test_pause_and_resume(page, run_options, model, endpoint):
    read = held(model, "worker")
    launch(page, run_options)
    expect(page.get_by_role("tree")).to_contain_text("hunter")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#status")).to_contain_text("Pausing")
    page.wait_for_timeout(500)
    read.set()
    expect_status(page, "Paused")
    page.locator("#resume-button").click()
    page.get_by_role("dialog").get_by_role("button", name="Resume").click()
    expect_status(page, "Complete")
    assert repeats(endpoint) == 0


def test_a_link_to_the_launcher_clones_nothing_before_a_click(page, service):
    service.answer = lambda request: (404, "")
    page.goto(f"/launch/?provider=offline&repo={service.url}/o/r", wait_until="networkidle")
    assert service.requests == []
    page.get_by_role("button", name="Read the source").click()
    expect(page.locator("#plan")).to_contain_text("Cannot clone")
    assert service.requests


@pytest.mark.slow
def test_the_plan_follows_the_form_and_notes_stay_with_the_source(page, repo):
    page.goto("/launch/")
    page.select_option("[name=provider]", "offline")
    page.fill("[name=path]", str(repo))
    page.keyboard.press("Tab")
    expect(page.locator("#plan")).to_contain_text("11 lines")
    page.get_by_label("jobs/").uncheck()
    expect(page.locator("#plan")).to_contain_text("7 lines")
    page.get_by_label("Notes on this source").fill("Staff are trusted.")
    press_launch(page)
    expect_status(page, "Complete")
    expect(page.locator("#status")).to_contain_text("no model")
    page.get_by_role("link", name="Run again").click()
    expect(page.get_by_label("Notes on this source")).to_have_value("Staff are trusted.")


@pytest.mark.slow
def test_one_click_takes_a_kind_in_and_the_header_tells_the_rest(page, run_options, repo):
    commit(repo, {"site.css": "a {}\n" * 100, "tests/test_a.py": "a()\n", "LICENSE": "Terms\n"})
    page.goto("/launch/")
    page.locator("#launcher details").evaluate_all("all => all.forEach(d => d.open = true)")
    page.select_option("[name=provider]", "")
    for name, value in run_options.items():
        page.fill(f"[name={name}]", str(value))
    page.keyboard.press("Tab")
    expect(page.locator(".left-out").first).to_contain_text("+$")
    page.get_by_role("button", name="Take in: stylesheet").click()
    expect(page.locator("#plan")).to_contain_text("114 lines")
    page.get_by_role("button", name="Take in: test").click()
    expect(page.locator("#plan")).to_contain_text("115 lines")
    press_launch(page)
    expect(page.locator("#figures")).to_contain_text("1 file left out")
    expect_status(page, "Complete")
    page.goto("/runs/")
    expect(page.locator("tbody")).to_contain_text("1 file left out")


@pytest.mark.slow
def test_hostile_text_stays_text_and_every_page_passes_axe(page, run_options, model, repo):
    path, line = f"app/{HOSTILE}/{HOSTILE}.py", f"eval(x)  # {HOSTILE}"
    commit(repo, {path: line + "\n"})
    markdown = f"{HOSTILE} ![](https://example.com/x.png) [x](javascript:alert(1))"
    texts = dict.fromkeys(("title", "description", "suggested_fix"), markdown)
    team = [
        ("create_subagent", {"name": HOSTILE, "system_prompt": markdown}),
        ("assign_task", {"agent": HOSTILE, "prompt": f"Read app/ {markdown}"}),
        (HOSTILE, {HOSTILE: HOSTILE}),
    ]
    model.orchestrator = lambda prompt: Say(markdown, [] if prompt.used else team)
    model.worker = lambda prompt: submit(finding(path, 1, line, **texts), leads=[markdown])
    model.verifier = lambda prompt: verdict(True, reasoning=markdown)
    model.synthesizer = lambda prompt: Say(markdown)
    url = launch(page, run_options | {"focus": HOSTILE})
    expect_status(page, "Complete")

    def check():
        assert page.locator("#injected, main img, [href^=javascript]").count() == 0, page.url
        assert serious_faults(page) == []

    check()
    agents = page.locator(".node.agent").evaluate_all("all => all.map(a => a.href)")
    tabs = ["findings/", "coverage/", f"coverage/?path={path}", "timeline/", "costs/", "report/"]
    others = ["/", "/costs/", "/findings/", f"/launch/?again={url.split('/')[-2]}"]
    for address in (*agents, *(url + tab for tab in tabs), *others):
        page.goto(address, wait_until="networkidle")
        check()
