"""The command, as its own process."""

import json
import signal
import subprocess

import pytest

from tests.support.endpoint import error
from tests.support.server import SWARMWEB, wait_until
from tests.support.swarm import prompts_of, repeats


def start(terminal, arguments):
    return subprocess.Popen([*SWARMWEB, *arguments], env=terminal.env, stdout=subprocess.PIPE)


def test_a_run_writes_its_outputs_and_fails_on_a_severe_finding(terminal, flags, tmp_path):
    done = terminal.command("run", "audit", *flags, "--fail-on", "high")
    assert done.returncode == 4, done.stderr
    summary = json.loads((tmp_path / "out/audit-shop/summary.json").read_text())
    assert summary["coverage"] == {"lines_read": 14, "lines_total": 14}
    assert "Verified findings (2)" in terminal.command("report").stdout
    assert "complete" in terminal.command("runs").stdout


@pytest.mark.slow
def test_a_dry_run_and_wrong_input_spend_nothing(terminal, flags, endpoint):
    assert "14 lines" in terminal.command("run", "audit", *flags, "--dry-run").stdout
    refused = terminal.command("run", "audit", *flags, "--include", "*.go")
    assert (refused.returncode, "nothing to read" in refused.stderr) == (2, True)
    assert endpoint.prompts == []


@pytest.mark.slow
def test_ctrl_c_pauses_and_says_how_to_resume(terminal, flags, model, endpoint, tmp_path):
    model.delay = 0.5
    with start(terminal, ["run", "audit", *flags]) as process:
        wait_until(lambda: prompts_of("worker", endpoint))
        process.send_signal(signal.SIGINT)
        assert b"swarmweb resume 1" in process.stdout.read()
    assert process.returncode == 3
    assert "partial" in (tmp_path / "out/audit-shop/report.md").read_text().splitlines()[0]
    model.delay = 0
    assert (terminal.command("resume").returncode, repeats(endpoint)) == (0, 0)


@pytest.mark.slow
def test_after_a_kill_only_the_call_in_flight_is_repeated(terminal, flags, model, endpoint):
    model.delay = 0.3
    with start(terminal, ["run", "audit", *flags, "--max-concurrent", "1"]) as process:
        wait_until(lambda: prompts_of("verifier", endpoint))
        process.kill()
    model.delay = 0
    assert terminal.command("resume").returncode == 0
    assert repeats(endpoint) <= 1


@pytest.mark.slow
def test_a_key_that_the_provider_echoes_is_kept_nowhere(terminal, flags, model, tmp_path):
    key = terminal.env["SWARMWEB_API_KEY"] = "sk-very-private-0123456789"
    model.orchestrator = lambda prompt: error(401, f"Incorrect API key provided: {key}")
    done = terminal.command("run", "audit", *flags)
    assert (done.returncode, "Incorrect API key" in done.stdout) == (1, True)
    assert key not in done.stdout + done.stderr
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and key.encode() in f.read_bytes()]


@pytest.mark.slow
def test_compare_runs_both_tiers_under_one_cap(terminal, flags, endpoint, tmp_path):
    done = terminal.command("compare", "audit", *flags, "--max-tokens", "200000")
    assert done.returncode == 0, done.stderr
    assert {prompt.body["service_tier"] for prompt in endpoint.prompts} == {"default", "flex"}
    assert "| Verified | 2 | 2 |" in (tmp_path / "out/compare-shop/analysis.md").read_text()

    before = endpoint.input_tokens + endpoint.output_tokens
    variants = ["--variant", "solo", "--variant", "interface=structured", "--max-tokens", "9000"]
    done = terminal.command("compare", "audit", *flags, *variants, "--max-output-tokens", "500")
    assert done.returncode == 3
    assert 0 < endpoint.input_tokens + endpoint.output_tokens - before <= 9000


@pytest.mark.slow
def test_the_command_gives_a_team_more_rounds(terminal, flags, team_model):
    team_model.verdicts = [False] * 3
    stopped = terminal.command("team", "run", "fix", "Mend it.", *flags)
    assert "swarmweb resume 1 --more-rounds 1" in stopped.stdout
    done = terminal.command("resume", "--more-rounds", 1)
    assert (done.returncode, "was 3, now 4" in done.stderr) == (0, True)
