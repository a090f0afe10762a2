"""A scripted model that plays every role of a swarm, and fixtures that make real runs with it.

Workers report each line that calls `eval(`. Verifiers refute a claim whose line says `constant`.
On a recheck, they look for such a line in the new code that they are shown.
To change a role, replace its method: `model.worker = lambda prompt: error(500, "Down")`.
"""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connections

from runs.engine.agent import retries
from runs.engine.swarm.prompts import RECHECK
from runs.execution import driver
from runs.execution.submit import submit_run
from runs.options import RunOptions, flag
from runs.planning.planner import plan_run
from tests.support.endpoint import Say, ScriptedEndpoint
from tests.support.repos import make_repo
from tests.support.server import Site

# Two real flaws, and one that a verifier refutes.
PROJECT = {
    "app/views.py": "import db\n\n\ndef search(request):\n    return eval(request.query)\n",
    "app/maths.py": "def two():\n    return eval('1 + 1')  # constant\n",
    "jobs/queue.py": "def run(job):\n    job.start()\n    result = eval(job.body)\n    job.end()\n",
    "README.md": "# Shop\n\nIt sells things.\n",
}
HEADING = re.compile(r"## (.+?)(?: \(lines \d+-\d+ of \d+\))?")

ROLE_BY_TOOL = {
    "assign_task": "orchestrator",
    "dispatch_workers": "orchestrator",
    "submit_results": "worker",
    "submit_verdict": "verifier",
    "ready": "probe",
}


def role_of(prompt):
    return next(
        (role for tool, role in ROLE_BY_TOOL.items() if tool in prompt.tools), "synthesizer"
    )


def prompts_of(role, endpoint):
    return [prompt for prompt in endpoint.prompts if role_of(prompt) == role]


def repeats(endpoint):
    """How many billed requests had been billed before."""
    return len(endpoint.billed) - len({bill.prompt.text for bill in endpoint.billed})


def shown_lines(text):
    """(path, number, text) for each line of source in a message."""
    path = None
    for line in text.split("\n"):
        if heading := HEADING.fullmatch(line):
            path = heading[1]
        elif path and (numbered := re.fullmatch(r"(\d+)\|(.*)", line)):
            yield path, int(numbered[1]), numbered[2]


def finding(path, line, text, **fields):
    return {
        "title": f"Code injection in {path}",
        "severity": "high",
        "file": path,
        "line": line,
        "evidence": text.strip(),
        "description": "A caller's text reaches eval.",
        "suggested_fix": "Parse it instead.",
        "cwe": "CWE-95",
        "confidence": 0.9,
    } | fields


def submit(*findings, **fields):
    return Say(calls=[("submit_results", {"findings": list(findings), **fields})])


def verdict(is_real, severity="high", reasoning="I traced the value.", **more):
    fields = {"confidence": 0.9, "adjusted_severity": severity, "reasoning": reasoning} | more
    return Say(calls=[("submit_verdict", {"is_real": is_real, **fields})])


def claim_in(prompt):
    return json.JSONDecoder().raw_decode(prompt.user[0].rpartition("The claim:\n")[2])[0]


def is_recheck(prompt):
    return RECHECK in prompt.user[0]


def judge_new_code(prompt, is_flawed):
    for path, line, text in shown_lines(prompt.user[0]):
        if is_flawed(text):
            return verdict(True, file=path, line=line, evidence=text.strip())
    return verdict(False, "none", "The new code does no such thing.")


class SwarmModel:
    def __init__(self):
        # What the orchestrator hands out, a task each. The sweep reads the rest.
        self.tasks = ["Read app/ for injection.", "Read jobs/ and README.md."]
        self.delay = 0.0

    def __call__(self, prompt):
        answer = getattr(self, role_of(prompt))(prompt)
        answer.delay = answer.delay or self.delay
        return answer

    def orchestrator(self, prompt):
        if prompt.used or not self.tasks:
            return Say("All is handed out.")
        if "dispatch_workers" in prompt.tools:
            shares = [
                {"role": "hunter", "focus": task, "paths": re.findall(r"\w+/|\w+\.\w+", task)}
                for task in self.tasks
            ]
            return Say(calls=[("dispatch_workers", {"workers": shares})])
        persona = ("create_subagent", {"name": "hunter", "system_prompt": "You hunt injection."})
        tasks = [("assign_task", {"agent": "hunter", "prompt": task}) for task in self.tasks]
        return Say(calls=[persona, *tasks])

    def worker(self, prompt):
        flaws = [finding(*line) for line in shown_lines(prompt.user[0]) if "eval(" in line[2]]
        return submit(*flaws, status="Read it all.")

    def verifier(self, prompt):
        if is_recheck(prompt):
            return judge_new_code(prompt, lambda text: "eval(" in text and "constant" not in text)
        if "constant" in claim_in(prompt)["evidence"]:
            return verdict(False, "none", "The argument is a constant.")
        return verdict(True)

    def synthesizer(self, prompt):
        return Say("## Summary\n\nUntrusted text reaches `eval`.")

    def probe(self, prompt):
        return Say(calls=[("ready", {})])


def drive(run):
    """Drive a queued run on this thread until it stops."""
    driver.drive(run.pk, threading.Event(), in_terminal=run.in_terminal)
    run.refresh_from_db()
    return run


@contextmanager
def driven_aside(run, stop=None):
    """Drive a run on another thread. Leaving the block waits until it has stopped."""

    def work():
        try:
            driver.drive(run.pk, stop or threading.Event())
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1) as thread:
        driven = thread.submit(work)
        yield
        driven.result()
    run.refresh_from_db()


@pytest.fixture
def model():
    return SwarmModel()


@pytest.fixture
def endpoint(model):
    with ScriptedEndpoint(model) as endpoint:
        yield endpoint


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path, PROJECT, name="shop")


@pytest.fixture
def run_options(endpoint, repo):
    """What every test's run is given. A million tokens cost $1 in and $2 out."""
    prices = {"input_price": 1, "output_price": 2}
    return {"path": str(repo), "base_url": endpoint.url, "model": "test-model", **prices}


@pytest.fixture
def queue_run(transactional_db, run_options, monkeypatch):
    """`queue_run(**options)` stores a run of `repo` that nobody drives yet."""
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr(retries, "MAX_BACKOFF_SECONDS", 0.01)

    def queue_run(user=None, **given):
        options = RunOptions.parse(run_options | given)
        return submit_run(plan_run(options, user), user)

    return queue_run


@pytest.fixture
def audit(queue_run):
    """`audit(**options)` is a run of `repo`, driven until it stopped."""
    return lambda **options: drive(queue_run(**options))


@pytest.fixture
def terminal(tmp_path):
    """`terminal.command(...)` runs swarmweb on a home of its own."""
    return Site(tmp_path, SWARMWEB_LEASE_SECONDS="2")


@pytest.fixture
def flags(run_options, tmp_path):
    """`run_options` for the command line. Outputs go to tmp_path/out."""
    given = run_options | {"output": tmp_path / "out"}
    return [word for name, value in given.items() for word in (flag(name), str(value))]
