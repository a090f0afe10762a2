"""History stays true, whatever is cancelled, deleted, decided or asked again."""

import csv
import json

import pytest

from runs.execution import control
from runs.execution.delete import delete_run
from runs.models import Case
from runs.reporting.findings import failing
from tests.support.cases import (
    MATHS,
    QUEUE,
    VIEWS,
    case_in,
    change_of,
    dismiss,
    gate,
    listed,
    mark,
    output,
    state_of,
    verify_again,
)
from tests.support.repos import write_files
from tests.support.swarm import PROJECT, SwarmModel, drive, submit, verdict


@pytest.fixture
def first(audit, model):
    model.tasks = []
    return audit()


def mend(repo, path):
    write_files(repo, {path: PROJECT[path].replace("eval", "int")})


def put_back(repo, path):
    write_files(repo, {path: PROJECT[path]})


def in_sarif(run):
    results = json.loads(output(run, "findings.sarif"))["runs"][0]["results"]
    return {
        r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]: r["message"]["text"]
        for r in results
    }


def test_a_run_that_read_nothing_is_not_the_previous_one(first, audit, queue_run, repo):
    control.cancel(queue_run(), None)
    mend(repo, VIEWS)
    run = audit(incremental=True)
    assert (run.previous, state_of(case_in(first, VIEWS))) == (first, "fixed")
    assert [(item["file"], item["carried"]) for item in failing(run)] == [(QUEUE, True)]
    assert "0 new, 1 unchanged, 0 regressed, 1 fixed" in output(run, "report.md")


@pytest.mark.slow
@pytest.mark.parametrize("is_older", [False, True])
def test_asking_about_one_case_does_not_reopen_another(first, audit, is_older):
    latest = audit() if is_older else first
    mark(case := case_in(first, VIEWS), "fixed")
    verify_again(first.findings.get(path=MATHS))
    assert (state_of(case), gate(latest)) == ("fixed", [(QUEUE, 3)])
    run = audit()
    assert (state_of(case), change_of(case, run)) == ("open", "regressed")
    assert (VIEWS, 5) in gate(run)


@pytest.mark.slow
@pytest.mark.parametrize("is_deleted", [False, True])
def test_an_older_run_does_not_reopen_what_a_later_one_closed(first, audit, repo, is_deleted):
    mend(repo, VIEWS)
    later = audit()
    if is_deleted:
        delete_run(later, None)
    verify_again(first.findings.get(path=MATHS))
    assert state_of(case_in(first, VIEWS)) == "fixed"


def test_an_older_run_does_not_close_what_a_deleted_one_found(first, audit, model, repo):
    case = case_in(first, VIEWS)
    mend(repo, VIEWS)
    model.verifier = lambda prompt: verdict(False, cannot_tell=True)
    unsure = audit()
    model.verifier = SwarmModel().verifier
    put_back(repo, VIEWS)
    delete_run(audit(), None)
    verify_again(unsure.findings.get(case=case))
    assert (state_of(case), listed(first.source)[case.pk].change) == ("open", "unchanged")


def test_an_overruled_finding_stands_when_its_risk_is_accepted(first):
    mark(case := case_in(first, MATHS), "confirmed")
    assert (MATHS, 2) in gate(first)
    mark(case, "accepted_risk")
    assert listed(first.source)[case.pk].verification == "overruled"
    rows = csv.DictReader(output(first, "findings.csv").splitlines())
    assert {row["file"]: row["state"] for row in rows}[MATHS] == "accepted_risk"
    assert (MATHS, 2) not in gate(first)


def test_an_overruled_finding_regresses(first, audit, repo):
    mark(case := case_in(first, MATHS), "confirmed")
    mend(repo, MATHS)
    assert change_of(case, audit()) == "fixed"
    put_back(repo, MATHS)
    run = audit()
    assert (listed(run.source)[case.pk].change, state_of(case)) == ("regressed", "confirmed")
    assert (MATHS, 2) in gate(run)


@pytest.mark.slow
@pytest.mark.parametrize(("mended", "unchanged"), [([], 2), ([VIEWS], 1)])
def test_a_report_keeps_its_comparison_when_the_earlier_run_goes(
    first, audit, repo, mended, unchanged
):
    for path in mended:
        mend(repo, path)
    later = audit()
    delete_run(first, None)
    report = output(later, "report.md")
    assert f"0 new, {unchanged} unchanged, 0 regressed, {len(mended)} fixed" in report
    assert "run None" not in report


def test_cases_stay_in_findings_when_the_last_run_goes(first, audit, model, as_viewer):
    source, case = first.source, case_in(first, VIEWS)
    dismiss(case)
    delete_run(first, None)
    assert case.title in as_viewer.get("/findings/").text
    assert case.title in as_viewer.get(f"/sources/{source.pk}/").text
    assert "Only staff reach it." in as_viewer.get(f"/sightings/{listed(source)[case.pk].id}/").text
    model.worker = lambda prompt: submit()
    assert gate(audit()) == [(QUEUE, 3)]


def test_deleting_a_run_does_not_bring_back_an_older_refutation(first, audit, model):
    model.verifier = lambda prompt: verdict(True)
    delete_run(audit(), None)
    rows = listed(first.source)
    assert rows[case_in(first, MATHS).pk].verification == "confirmed"
    # Where an older run says the same, the case is shown as that run saw it.
    assert rows[case_in(first, VIEWS).pk].persona


def test_sarif_follows_what_a_person_decided(first):
    mark(case_in(first, VIEWS), "fixed")
    mark(case_in(first, MATHS), "confirmed")
    results = in_sarif(first)
    assert (set(results), gate(first)) == ({MATHS, QUEUE}, [(MATHS, 2), (QUEUE, 3)])
    assert "(overruled)" in results[MATHS]


def test_a_run_cancelled_early_says_nothing_of_what_it_did_not_read(first, queue_run, repo):
    mend(repo, VIEWS)
    run = drive(queue_run(max_tokens=500))
    control.cancel(run, None)
    assert (run.status, run.lines_read) == ("cancelled", 0)
    assert "No longer reported" not in output(run, "report.md")
    assert set(Case.objects.values_list("state", flat=True)) == {"open"}
    assert {row.path for row in listed(run.source).values()} == {VIEWS, QUEUE}


@pytest.mark.slow
@pytest.mark.parametrize("is_incremental", [False, True])
def test_a_refutation_that_was_since_overturned_is_not_carried(first, audit, model, is_incremental):
    model.verifier = lambda prompt: verdict(True)
    delete_run(audit(), None)
    model.worker = lambda prompt: submit()
    assert (MATHS, 2) in gate(audit(incremental=is_incremental))


def test_a_line_that_is_put_back_regresses_though_no_worker_reports_it(first, audit, model, repo):
    case = case_in(first, VIEWS)
    mend(repo, VIEWS)
    audit()
    put_back(repo, VIEWS)
    model.worker = lambda prompt: submit()
    run = audit()
    assert (change_of(case, run), state_of(case)) == ("regressed", "open")
    assert (VIEWS, 5) in gate(run)
