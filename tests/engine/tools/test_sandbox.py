import os

import pytest

from runs.engine.tools import sandbox
from runs.reporting.team_outputs import changed_files
from tests.support.teams import use


@pytest.fixture
def command(audit, team_model):
    if why := sandbox.why_no_sandbox():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)

    def command(text, agent="programmer"):
        team_model.turns = {agent: [use("run_command", command=text)]}
        run = audit(agent=agent, task="Run it.", allow=["bash"])
        return team_model.told(agent)[0], changed_files(run)

    return command


def test_a_command_reaches_no_file_server_or_key_outside(command, tmp_path, service, monkeypatch):
    (outside := tmp_path / "private.txt").write_text("the private words")
    monkeypatch.setenv("SOME_KEY", "the private words")
    service.answer = lambda request: (200, "hello")
    connect = f"bash -c 'echo > /dev/tcp/127.0.0.1/{service.server_port}'"
    said, changed = command(f"cat README.md {outside}; env; ln -s {outside} link; {connect}")
    assert ("It sells things." in said, "Connection refused" in said) == (True, True)
    assert ("private words" in said, changed, service.requests) == (False, {}, [])


def test_its_changes_come_back_as_edits_only_for_one_who_may_edit(command):
    script = "echo new > made.txt; rm README.md"
    _, changed = command(script)
    assert {path: new for path, (_, new) in changed.items()} == {
        "README.md": None,
        "made.txt": b"new\n",
    }
    assert command(script, "code-reviewer")[1] == {}


def test_a_probe_that_fails_in_mid_run_lets_no_command_out(
    command, team_model, tmp_path, monkeypatch
):
    (outside := tmp_path / "private.txt").write_text("the private words")
    monkeypatch.setattr(sandbox, "why_no_sandbox", lambda: "busy" if team_model.heard else "")
    said, _ = command(f"cat README.md {outside}")
    assert ("It sells things." in said, "private words" in said) == (True, False)


def test_time_and_output_have_limits(command, monkeypatch):
    assert "bytes of output" in command("yes")[0]
    monkeypatch.setattr(sandbox, "COMMAND_SECONDS", 0.3)
    assert "Stopped at the limit of 0.3 seconds" in command("sleep 60")[0]


def test_with_no_sandbox_the_tool_is_not_offered_and_the_run_says_why(
    audit, team_model, monkeypatch
):
    monkeypatch.setattr(sandbox.shutil, "which", lambda name: None)
    run = audit(agent="programmer", task="Go.", allow=["bash"])
    assert "run_command" not in team_model.heard["programmer"][0].tools
    assert "bubblewrap is not installed" in run.notices[0]


def test_memory_and_processes_have_limits(command, monkeypatch):
    monkeypatch.setattr(sandbox, "MAX_PROCESSES", 10)
    monkeypatch.setattr(sandbox, "MAX_MEMORY_BYTES", 30_000_000)
    monkeypatch.setattr(sandbox, "MAX_SCRATCH_BYTES", 1_000_000)
    assert "limit of 10 processes" in command("for n in $(seq 20); do sleep 3 & done; wait")[0]
    hold = "(head -c 12000000 /dev/zero; sleep 3) | tail -c 12000000 | wc -c"
    monkeypatch.setattr(sandbox, "MAX_PROCESSES", 100)
    assert "limit of 30 MB of memory" in command(f"{hold} & {hold} & {hold} & wait")[0]
    fill = "for f in /tmp/a /dev/shm/a /dev/a /a; do head -c 2000000 /dev/zero > $f; done"
    said, _ = command(fill)
    assert (said.count("No space left"), said.count("Read-only")) == (2, 2)
