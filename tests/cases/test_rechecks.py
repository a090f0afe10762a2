"""Fixed needs proof."""

import pytest

from runs.errors import InputError
from runs.execution.submit import submit_run
from runs.models import Case, Run
from runs.options import RunOptions
from runs.planning.planner import plan_run
from tests.support.cases import (
    OFFLINE,
    QUEUE,
    VIEWS,
    case_in,
    change_of,
    gate,
    listed,
    output,
    state_of,
)
from tests.support.endpoint import Say
from tests.support.repos import write_files
from tests.support.swarm import (
    PROJECT,
    drive,
    finding,
    judge_new_code,
    prompts_of,
    shown_lines,
    submit,
    verdict,
)
from tests.support.teams import TeamModel, use

QUERY = """db.execute("SELECT * FROM orders ORDER BY " + request.order)"""
IN_A_VARIABLE = """sql = "SELECT * FROM orders ORDER BY " + request.order\n    db.execute(sql)"""
ASCENDING = """db.execute("SELECT * FROM orders ORDER BY " + request.order + " ASC")"""
RENAMED = """db.execute("SELECT * FROM orders ORDER BY " + request.column)"""
MENDED = """db.execute("SELECT * FROM orders ORDER BY id")"""
ORDERS = "app/orders.py"


def is_injectable(text):
    return '" + request.' in text


def view(body):
    return f"import db\n\n\ndef orders(request):\n    {body}\n    return db.rows()\n"


@pytest.fixture
def case(audit, model, repo):
    """An injectable query, which the model goes on finding until it is told otherwise."""
    write_files(repo, dict.fromkeys(PROJECT) | {ORDERS: view(QUERY)})
    model.tasks = []
    model.verifier = lambda prompt: judge_new_code(prompt, is_injectable)
    model.worker = lambda prompt: submit(
        *(
            finding(*line, title="SQL injection", cwe="CWE-89")
            for line in shown_lines(prompt.user[0])
            if is_injectable(line[2])
        )
    )
    return case_in(audit(), ORDERS)


def forget(model):
    model.worker = lambda prompt: submit()


@pytest.mark.parametrize("path", [ORDERS, "app/sorting.py"])
def test_a_changed_flaw_that_no_worker_reports_is_found_at_its_new_place(
    case, audit, model, repo, endpoint, path
):
    write_files(repo, {ORDERS: None} | {path: "\n" + view(IN_A_VARIABLE)})
    forget(model)
    run = audit()
    assert (run.status, gate(run)) == ("complete", [(path, 6)])
    assert (case_in(run, path), state_of(case), change_of(case, run)) == (case, "open", "unchanged")
    asked = prompts_of("verifier", endpoint)[-1].text
    assert all(part in asked for part in ("SQL injection", QUERY, "db.execute(sql)"))


@pytest.mark.slow
@pytest.mark.parametrize("body", [ASCENDING, IN_A_VARIABLE, RENAMED])
def test_a_changed_flaw_that_is_reported_is_not_both_fixed_and_new(case, audit, repo, body):
    write_files(repo, {ORDERS: view(body)})
    run = audit()
    assert "0 new, 1 unchanged, 0 regressed, 0 fixed" in output(run, "report.md")
    assert (gate(run), list(Case.objects.all())) == ([(ORDERS, 5)], [case])


def test_a_lookalike_does_not_take_the_case_of_a_flaw_that_no_worker_reports(
    case, audit, model, repo
):
    rewritten = "def orders(request):\n    db.run(by(request.order))\n"
    write_files(repo, {ORDERS: view(RENAMED), "app/sorting.py": rewritten})
    place = {"file": "app/sorting.py", "line": 2, "evidence": "db.run(by(request.order))"}
    model.verifier = lambda prompt: verdict(True, **place)
    run = audit()
    assert gate(run) == [(ORDERS, 5), ("app/sorting.py", 2)]
    assert case_in(run, "app/sorting.py") == case


def test_a_verifiers_no_closes_it_with_the_reason_and_the_transcript(case, audit, repo, as_viewer):
    write_files(repo, {ORDERS: view(MENDED)})
    run = audit()
    assert (state_of(case), change_of(case, run), gate(run)) == ("fixed", "fixed", [])
    assert "The new code does no such thing." in case.log.get().comment
    page = as_viewer.get(f"/sightings/{listed(run.source)[case.pk].id}/").text
    assert f"/agents/{run.verdicts.get().agent_id}/" in page


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "options", "status"),
    [
        (Say("It looks mended."), {}, "incomplete"),
        (verdict(False, cannot_tell=True), {}, "complete"),
        (None, {"verify": False}, "complete"),
    ],
    ids=["no verdict", "cannot tell", "no verifier"],
)
def test_with_no_verdict_it_stays_open_until_one_comes(
    case, audit, model, repo, answer, options, status
):
    write_files(repo, {ORDERS: view(MENDED)})
    able, model.verifier = model.verifier, lambda prompt: answer
    run = audit(**options)
    assert (run.status, state_of(case), gate(run)) == (status, "open", [(ORDERS, 5)])
    assert "Changed, not rechecked: SQL injection" in output(run, "report.md")
    model.verifier = able
    assert (gate(audit(incremental=True)), state_of(case)) == ([], "fixed")


def test_an_unchanged_flaw_that_no_worker_reports_keeps_its_verdict(case, audit, model):
    forget(model)
    run = audit()
    assert (change_of(case, run), gate(run)) == ("not_seen_again", [(ORDERS, 5)])
    assert not run.agents.filter(role="verifier").exists()


def test_bandits_silence_closes_its_own_cases_in_files_that_it_analysed(case, audit, repo):
    write_files(repo, {VIEWS: PROJECT[VIEWS], QUEUE: PROJECT[QUEUE]})
    first = audit(**OFFLINE)
    write_files(repo, {VIEWS: "pass\n", QUEUE: "a ?= 1\n", ORDERS: view(MENDED)})
    audit(**OFFLINE)
    cases = (case_in(first, VIEWS), case_in(first, QUEUE), case)
    assert [state_of(each) for each in cases] == ["fixed", "open", "open"]


@pytest.mark.parametrize(
    ("body", "state", "failing"), [(IN_A_VARIABLE, "open", [(ORDERS, 5)]), (MENDED, "fixed", [])]
)
def test_a_recheck_judges_one_case_and_reads_nothing(case, audit, repo, body, state, failing):
    write_files(repo, {ORDERS: view(body), VIEWS: PROJECT[VIEWS]})
    run = audit(recheck=[case.pk])
    assert (run.status, state_of(case), gate(run)) == ("complete", state, failing)
    assert not run.agents.filter(role="worker").exists()


def test_the_recheck_button_asks_of_the_source_as_it_is_now(case, repo, as_admin):
    address = f"/cases/{case.pk}/recheck/"
    assert address in as_admin.get(f"/sightings/{case.sightings.get().pk}/").text
    for body, state in ((MENDED, "fixed"), (ASCENDING, "open")):
        write_files(repo, {ORDERS: view(body)})
        response = as_admin.post(address)
        run = drive(Run.objects.latest("pk"))
        assert response.url == run.get_absolute_url()
        assert (run.status, state_of(case)) == ("complete", state)


@pytest.mark.slow
def test_the_command_rechecks_a_case_and_gates_on_it(terminal, flags, repo):
    def status(*more):
        return terminal.command("run", "audit", *flags, "--include", VIEWS, *more).returncode

    assert status() == 4
    write_files(repo, {VIEWS: PROJECT[VIEWS].replace("eval(", "eval('1+' + ")})
    assert status("--recheck", "1") == 4


def test_a_recheck_of_an_unknown_case_is_refused(case, queue_run):
    with pytest.raises(InputError, match="no case"):
        queue_run(recheck=[case.pk + 1])


@pytest.mark.parametrize(
    ("body", "status", "shown"),
    [(MENDED, "complete", "Drafted fix #"), (IN_A_VARIABLE, "incomplete", "Attempt at a fix #")],
)
def test_a_drafted_fix_is_rechecked_on_its_patched_files(
    case, model, endpoint, run_options, as_viewer, body, status, shown
):
    endpoint.script = TeamModel()
    endpoint.script.turns = {
        "programmer": [use("edit_file", path=ORDERS, old_text=QUERY, new_text=body)],
        "verifier": [model.verifier],
    }
    options = RunOptions.parse(run_options | {"team": "fix", "task": "Fix it.", "fail_on": None})
    run = drive(submit_run(plan_run(options, None), None, fixing=case))
    assert (run.status, "did not pass its recheck" in run.reason) == (status, body != MENDED)
    assert shown in as_viewer.get(f"/sightings/{case.sightings.get().pk}/").text
    # The source itself is as it was.
    assert state_of(case) == "open"
