"""However a run stops, `run_stopped` hears of it once."""

import shutil
import threading

import pytest

from runs.execution import control, driver, stopping
from runs.execution.submit import submit_run
from runs.options import RunOptions
from tests.support.endpoint import error
from tests.support.swarm import drive, driven_aside
from tests.support.teams import use


@pytest.fixture
def stops(monkeypatch):
    heard, run_stopped = [], stopping.run_stopped

    def listen(run):
        heard.append(run.status)
        run_stopped(run)

    for module in (stopping, control):
        monkeypatch.setattr(module, "run_stopped", listen)
    return heard


def test_a_run_that_pauses_at_its_cap_and_then_ends(stops, audit):
    run = audit(max_tokens=500)
    control.resume(run, None, max_tokens=10**7)
    drive(run)
    assert stops == ["paused", "complete"]


def test_a_run_that_its_provider_refuses(stops, audit, endpoint):
    endpoint.script = lambda prompt: error(401, "Wrong key")
    audit()
    assert stops == ["failed"]


def test_a_run_that_cannot_be_prepared(stops, transactional_db, run_options, repo):
    run = submit_run(RunOptions.parse(run_options), None)
    shutil.rmtree(repo)
    drive(run)
    assert stops == ["failed"]


def test_a_run_that_waits_for_a_person(stops, audit, team_model):
    team_model.turns = {"lead": [use("ask", question="Which colour?", target="human")]}
    audit(agent="lead", task="Ask.")
    assert stops == ["waiting"]


@pytest.mark.parametrize("is_prepared", [True, False])
def test_a_run_that_nobody_drives(is_prepared, stops, queue_run, run_options):
    run = queue_run() if is_prepared else submit_run(RunOptions.parse(run_options), None)
    control.pause(run, None)
    control.cancel(drive(run), None)
    assert stops == ["paused", "cancelled"]


@pytest.mark.parametrize(
    ("stop", "status"), [(control.pause, "paused"), (control.cancel, "cancelled")]
)
def test_a_run_that_is_stopped_in_a_call(stop, status, stops, queue_run, model, monkeypatch):
    run, called, obeyed = queue_run(), threading.Event(), threading.Event()
    orchestrator, obey = model.orchestrator, driver._obey

    def answer_once_stopped(prompt):
        called.set()
        obeyed.wait(30)
        return orchestrator(prompt)

    def obey_and_tell(desired, session):
        obey(desired, session)
        if session.limiter.halt:
            obeyed.set()

    model.orchestrator = answer_once_stopped
    monkeypatch.setattr(driver, "_obey", obey_and_tell)
    with driven_aside(run):
        assert called.wait(30)
        stop(run, None)
    assert stops == [status]


def test_a_run_whose_worker_leaves_has_not_stopped(stops, transactional_db, run_options):
    run, leaving = submit_run(RunOptions.parse(run_options), None), threading.Event()
    leaving.set()
    driver.drive(run.pk, leaving)
    assert stops == []
    drive(run)
    assert stops == ["complete"]
