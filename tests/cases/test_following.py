"""A dismissal follows its flaw through small edits, and passes to no other flaw."""

import json

import pytest

from runs.execution.delete import delete_run
from runs.models import Case
from tests.support.cases import VIEWS, case_in, dismiss, gate, output
from tests.support.repos import write_files
from tests.support.swarm import finding, submit

LINE = "return db.find(request.query)"
CLAIM = {"title": "Query injection in search", "cwe": "CWE-89"}
# As release 1.0.0 makes them for that line.
FINGERPRINT = "119857e30e4d5df0b951c0dfbb0739d1"
LANDMARK = ["app/views.py", 480479731, 0, 1, [2222241097, 1615110861], [3686715720]]


@pytest.fixture
def report(audit, model, repo):
    """`report(*lines, **fields)` audits a view, whose last line a worker claims."""
    model.tasks = []

    def report(*lines, baseline="", **fields):
        body = "".join(f"    {line}\n" for line in lines)
        write_files(repo, {VIEWS: f"import db\n\n\ndef search(request):\n{body}\n\nPAGE = 20\n"})
        claim = finding(VIEWS, 4 + len(lines), lines[-1], **CLAIM | fields)
        model.worker = lambda prompt: submit(claim)
        return audit(baseline=baseline)

    return report


@pytest.fixture
def dismissed(report):
    dismiss(case := case_in(report(LINE), VIEWS))
    return case


@pytest.mark.slow
def test_it_follows_small_edits_and_a_related_or_missing_kind(report, dismissed):
    for line, cwe in [
        ("result = db.find(request.query)", "CWE-89"),
        (f"{LINE}  # For staff.", "CWE-89"),
        (LINE, "CWE-943"),
        (LINE, ""),
    ]:
        run = report(line, cwe=cwe)
        assert (case_in(run, VIEWS), gate(run)) == (dismissed, []), (line, cwe)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lines", "fields"),
    [
        ([LINE], {"title": "No sign-in", "cwe": "CWE-306"}),
        ([LINE], {"title": "No sign-in in search", "cwe": ""}),
        ([LINE, "return db.find(request.owner)"], {}),
        ([LINE, "db.drop(request.table)"], {"evidence": f"{LINE}\n    db.drop(request.table)"}),
        (["return db.find(request.owner)"], {}),
    ],
    ids=["on it", "on it with no kind", "beside it", "quoting it", "in its place"],
)
def test_another_flaw_does_not_inherit_a_dismissal(report, dismissed, lines, fields):
    run = report(*lines, **fields)
    assert case_in(run, VIEWS) != dismissed
    assert gate(run) == [(VIEWS, 4 + len(lines))]


def test_a_baseline_of_the_first_release_still_holds(report, dismissed, tmp_path):
    run = dismissed.findings.get().run
    baseline = json.loads(output(run, "baseline.json"))
    [entry] = baseline["cases"]
    del entry["statement"]
    assert (entry["fingerprint"], entry["landmark"]) == (FINGERPRINT, LANDMARK)
    (path := tmp_path / "baseline.json").write_text(json.dumps(baseline))
    delete_run(run, None)
    Case.objects.all().delete()

    run = report("check(request)", f"{LINE}  # For staff.", baseline=str(path))
    assert (case_in(run, VIEWS).state, gate(run)) == ("false_positive", [])
    assert gate(report(LINE, baseline=str(path), title="No sign-in", cwe="CWE-306")) == [(VIEWS, 5)]
