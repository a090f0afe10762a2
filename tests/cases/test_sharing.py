"""An incremental run stores no copy of what has not changed, and still has its own word on it."""

import json
import re
from html import unescape

import pytest
from django.db import connection

from runs.execution.delete import delete_run
from runs.models import Finding, Result, Verdict
from runs.reporting.counts import counts_by_run
from runs.web.presenters.triage_list import of_source
from tests.support.cases import MATHS, QUEUE, VIEWS, gate, output, verify_again
from tests.support.repos import git, write_files
from tests.support.swarm import finding, submit, verdict

BOTH = [(VIEWS, 5), (QUEUE, 3)]


@pytest.fixture
def again(audit):
    return lambda **options: audit(incremental=True, fail_on="high", **options)


def said_by(run):
    return [json.loads(output(run, name)) for name in ("findings.json", "rejected.json")]


def rows():
    return [table.objects.count() for table in (Finding, Result, Verdict)]


def test_nothing_is_copied_and_all_is_reported(audit, again, endpoint, as_member):
    first, before = audit(), rows()
    second, third = again(), again()
    assert rows() == before
    for run in (second, third):
        standing, [refuted] = said_by(run)
        assert [(each["carried"], each["change"]) for each in standing] == [(True, "unchanged")] * 2
        assert (gate(run), refuted["file"]) == (BOTH, MATHS)
        assert counts_by_run([run])[run.pk] == counts_by_run([first])[first.pk]
    assert "2 of the 2 results" in endpoint.prompts[-1].text
    assert "From earlier runs" in as_member.get(f"/runs/{third.pk}/").text
    pane = as_member.get(f"/sightings/{third.sightings.get(path=VIEWS).pk}/").text
    assert ("Carried" in pane, "saw it" in pane) == (True, False)


@pytest.mark.slow
def test_deleting_earlier_runs_takes_nothing_from_a_later_one(audit, again):
    *earlier, last = audit(), again(), again()
    before = said_by(last)
    for run in earlier:
        delete_run(run, None)
        assert said_by(last) == before
    assert rows() == [3, 3, 3]


@pytest.mark.slow
@pytest.mark.parametrize("asker", range(3))
def test_another_verdict_changes_only_the_run_that_asked(audit, again, model, asker):
    runs = [audit(), again(), again()]
    model.verifier = lambda prompt: verdict(True)
    verify_again(runs[asker].findings.get(path=MATHS), runs[asker])
    verdicts = [run.findings.get(path=MATHS).verification for run in runs]
    assert verdicts == ["confirmed" if n == asker else "refuted" for n in range(3)]


@pytest.mark.slow
def test_a_worker_may_add_to_a_shared_finding(audit, again, model, repo):
    first = audit()
    before = said_by(first)
    write_files(repo, {"README.md": "# Shop\n"})
    model.tasks = []
    graver = finding(VIEWS, 5, "return eval(request.query)", severity="critical")
    model.worker = lambda prompt: submit(graver, status="Read it all.")
    model.verifier = lambda prompt: verdict(True, "critical")
    second = again()
    taken = second.own_findings.get()
    assert (taken.severity, taken.results.count()) == ("critical", 2)
    assert (taken.case, gate(second)) == (first.findings.get(path=VIEWS).case, BOTH)
    assert said_by(first) == before


def test_a_finding_that_is_owed_more_verdicts_is_copied(audit, again):
    first = audit()
    second = again(verify_votes=3)
    assert [each.verdicts.count() for each in second.findings] == [2, 2, 2]
    assert [each.verdicts.count() for each in first.findings] == [1, 1, 1]


@pytest.mark.slow
def test_a_fix_is_drafted_on_the_branch_of_the_run_that_is_shown(audit, again, repo, as_admin):
    git(repo, "branch", "old")
    git(repo, "branch", "new")
    audit(path="", repo=str(repo), ref="old")
    second = again(path="", repo=str(repo), ref="new")
    sighting = second.sightings.get(path=VIEWS, is_shared=True)
    pane = as_admin.get(f"/sightings/{sighting.pk}/").text
    link = unescape(re.search(r'href="([^"]*)">Draft a fix', pane)[1])
    assert as_admin.get(link).context["form"]["ref"].value() == "new"


def test_a_deleted_runs_last_word_outlives_the_owner(audit, again):
    first, second, third = audit(), again(), again()
    source = first.source
    delete_run(third, None)
    delete_run(first, None)
    assert {sighting.finding for sighting in of_source(source)} == set(second.findings)


@pytest.mark.slow
def test_the_owner_may_be_deleted_while_a_worker_adds_to_its_finding(
    transactional_db, audit, again, model, repo
):
    first = audit()
    write_files(repo, {"README.md": "# Shop\n"})

    def worker(prompt):
        delete_run(first, None)
        connection.close()
        graver = finding(VIEWS, 5, "return eval(request.query)", severity="critical")
        return submit(graver, status="Read it all.")

    model.tasks, model.worker = [], worker
    model.verifier = lambda prompt: verdict(True, "critical")
    second = again()
    assert (second.status, gate(second), rows()) == ("complete", BOTH, [3, 4, 4])
    assert second.findings.get(path=VIEWS).severity == "critical"
