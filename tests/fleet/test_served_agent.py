"""Real `agent serve` processes, remote types, and the fleet."""

import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from runs.library.catalog_files import import_layer
from tests.support.repos import write_files
from tests.support.server import SWARMWEB, wait_until
from tests.support.teams import define, use

TOKEN = "a-test-token"


@pytest.fixture
def model_flags(endpoint):
    return ["--base-url", endpoint.url, "-m", "test-model"]


@pytest.fixture
def serving(terminal, model_flags):
    @contextmanager
    def serving(name, folder, *flags):
        command = [*SWARMWEB, "agent", "serve", name, "--path", folder, "--port", "0", *flags]
        env = terminal.env | {"SWARMWEB_AGENT_TOKEN": TOKEN}
        with subprocess.Popen([*command, *model_flags], env=env, stdout=subprocess.PIPE) as process:
            try:
                yield process.stdout.readline().decode().split()[-1]
            finally:
                process.kill()

    return serving


def chat(url, token=TOKEN, headers=None, **body):
    headers = {"Authorization": f"Bearer {token}", **(headers or {})}
    return httpx.post(f"{url}/chat", json=body, headers=headers, timeout=60, trust_env=False)


@pytest.mark.slow
def test_two_served_stages_each_see_only_their_own_folder(serving, audit, team_model, tmp_path):
    north = write_files(tmp_path / "north", {"n.txt": "northern words"})
    south = write_files(tmp_path / "south", {"s.txt": "southern words"})
    reads = [use("read_file", path=p) for p in ("n.txt", "s.txt", "../south/s.txt", f"{north}/x")]
    team_model.turns = {
        "planner": reads,
        "editor": [*reads[:2], use("read_file", path="../north/n.txt")],
    }
    with serving("planner", north) as first, serving("editor", south) as second:
        define(north={"url": first, "token": TOKEN}, south={"url": second, "token": TOKEN})
        import_layer({("team", "far"): {"stages": ["north", "south"]}}, None)
        run = audit(team="far", task="Look around.")
    assert run.status == "complete", run.reason
    assert re.findall(r"\w+(?= words)", str(team_model.told("planner"))) == ["northern"]
    assert re.findall(r"\w+(?= words)", str(team_model.told("editor"))) == ["southern"]
    assert "The planner has finished." in team_model.heard["editor"][0].user[0]
    assert run.agents.first().reported_usage["total_tokens"] > 0
    assert not run.calls.filter(agent__role="remote").exists()


@pytest.mark.slow
def test_the_protocol_and_the_cap_over_all_turns(serving, team_model, repo, endpoint):
    team_model.turns = {"programmer": [use("write_file", path="new.txt", content="hi\n")]}
    with serving("programmer", repo, "--max-tokens", "8000", "--max-output-tokens", "200") as url:
        assert httpx.get(f"{url}/health", trust_env=False).json() == {"status": "ok"}
        assert chat(url, token="wrong", prompt="Hi").status_code == 401
        assert chat(url, prompt=" ").status_code == 400
        assert chat(url, prompt="x" * 2_000_000).status_code == 413
        assert "limit" in chat(url, headers={"Swarmweb-Depth": "4"}, prompt="Hi").json()["error"]

        first = chat(url, prompt="First words", session_id="talk").json()
        assert (first["status"], first["session"], first["session_id"]) == ("ok", "talk", "talk")
        assert (first["tool_calls"][0]["name"], "+hi" in first["patch"]) == ("write_file", True)
        assert not (repo / "new.txt").exists()
        chat(url, prompt="Second words", session="talk")
        assert team_model.heard["programmer"][-1].user == ["First words", "Second words"]

        with ThreadPoolExecutor(4) as threads:
            answers = list(threads.map(lambda n: chat(url, prompt="More").json(), range(12)))
        assert answers[-1]["status"] == "error"
        assert endpoint.input_tokens + endpoint.output_tokens <= 8000


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((200, "<html>"), "not sent again"),
        ((503, "Busy"), "answered 503"),
        ((200, {"status": "error", "errors": [{"message": "No credit"}]}), "No credit"),
    ],
)
def test_a_remote_that_fails_gives_a_clear_error_and_is_asked_once(
    answer, said, audit, team_model, service
):
    service.answer = lambda request: answer
    define(far={"url": service.url})
    team_model.turns = {"lead": [use("delegate", type="far", task="Go.")]}
    assert service.url in audit(agent="lead", task="Go.").notices[0]
    [request] = service.requests
    assert (said in team_model.told("lead")[0], request.headers["Swarmweb-Depth"]) == (True, "2")


@pytest.mark.slow
def test_a_killed_member_comes_back_and_a_broken_one_fails(
    terminal, model_flags, team_model, tmp_path
):
    def fleet(*arguments):
        done = terminal.command("fleet", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def pids(name):
        log = (terminal.home / "fleet/supervisord.log").read_text()
        return [int(pid) for pid in re.findall(rf"spawned: '{name}' with pid (\d+)", log)]

    def is_healthy():
        try:
            return httpx.get(f"{url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    folder, doomed = (write_files(tmp_path / name, {"a.txt": "a"}) for name in ("kept", "doomed"))
    url = re.search(r"http\S+\d", fleet("add", "one", "planner", "--path", folder, *model_flags))[0]
    fleet("add", "two", "planner", "--path", doomed, *model_flags)
    doomed.rename(tmp_path / "gone")
    try:
        fleet("up")
        token = fleet("token", "one").strip()
        wait_until(is_healthy)
        chat(url, token, prompt="Before", session="talk")
        os.kill(pids("one")[0], signal.SIGKILL)
        wait_until(lambda: pids("one")[1:] and is_healthy())
        chat(url, token, prompt="After", session="talk")
        assert team_model.heard["planner"][-1].user == ["Before", "After"]
        wait_until(lambda: "FATAL" in (terminal.home / "fleet/supervisord.log").read_text())
        assert re.search(r"one +healthy.*\ntwo +failed", fleet("status"))
        assert "is not a folder" in fleet("logs", "two")
    finally:
        fleet("down")
    for pid in pids("one") + pids("two"):
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.slow
def test_one_member_starts_alone_logs_its_turns_and_is_restarted_when_silent(
    terminal, model_flags, team_model, repo
):
    def fleet(*arguments):
        done = terminal.command("fleet", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def pids():
        log = (terminal.home / "fleet/supervisord.log").read_text()
        return [int(pid) for pid in re.findall(r"spawned: 'one' with pid (\d+)", log)]

    log = terminal.home / "fleet/one.member.log"
    url = re.search(r"http\S+\d", fleet("add", "one", "planner", "--path", repo, *model_flags))[0]
    fleet("add", "two", "editor", "--path", repo, *model_flags)
    token = fleet("token", "one").strip()
    try:
        fleet("restart", "one")
        wait_until(lambda: " is at " in log.read_text())
        chat(url, token, prompt="Private words")
        assert "of 1 tokens" in fleet("budget", "one", "--max-tokens", "1")
        chat(url, token, prompt="More")
        chat(url, "wrong", prompt="More")
        os.kill(pids()[0], signal.SIGSTOP)
        wait_until(lambda: log.read_text().count(" is at ") == 2)
        assert re.search(r"one +blocked.*budget.*\ntwo +stopped", fleet("status"))
    finally:
        fleet("down")
    text = log.read_text()
    for said in ("ended: ok, run 1", "ended: error, run 2", "request with 401", "is restarted"):
        assert said in text
    assert all(re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d", line) for line in text.splitlines()), text
    assert "Private words" not in text


@pytest.mark.slow
def test_a_served_agent_says_that_its_database_is_away(
    serving, terminal, postgresql, team_model, repo
):
    terminal.env["DATABASE_URL"] = postgresql.url
    with serving("planner", repo) as url:

        def sessions():
            return httpx.get(
                f"{url}/sessions", headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False
            )

        assert sessions().json() == {"sessions": []}
        with postgresql.stopped():
            for refused in (chat(url, prompt="Hi"), sessions()):
                assert (refused.status_code, refused.headers["Retry-After"]) == (503, "10")
                assert refused.json()["error"].startswith("The database cannot be reached.")
        assert chat(url, prompt="Hi", session="one").json()["status"] == "ok"
        assert sessions().json() == {"sessions": ["one"]}
