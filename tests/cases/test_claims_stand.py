"""No claim is dropped for the order that it came in, or for a verdict that settles nothing."""

import pytest
from django.db import connections

from runs.models import Finding
from tests.support.cases import OFFLINE, VIEWS, gate, listed, output
from tests.support.repos import write_files
from tests.support.server import wait_until
from tests.support.swarm import claim_in, finding, prompts_of, submit, verdict

FLAW = (VIEWS, 5, "return eval(request.query)")
MILD = finding(*FLAW, severity="low", title="Untidy eval")
GRAVE = finding(*FLAW, severity="critical")
YES, NO = verdict(True), verdict(False, "none", "It is a constant.")
UNSURE = verdict(False, "none", "I could not tell", confidence=0.05)


@pytest.fixture(autouse=True)
def one_worker(model):
    model.tasks = []


def believes_only_the_grave(prompt):
    return verdict(True, "critical") if claim_in(prompt)["severity"] == "critical" else NO


@pytest.mark.parametrize("claims", [(MILD, GRAVE), (GRAVE, MILD)])
def test_a_merged_finding_takes_its_gravest_claim(audit, model, claims):
    model.worker, model.verifier = lambda prompt: submit(*claims), believes_only_the_grave
    run = audit()
    [found] = run.findings.standing()
    assert (found.title, found.severity, found.results.count()) == (GRAVE["title"], "critical", 2)
    assert gate(run) == [(VIEWS, 5)]


def test_a_graver_claim_is_judged_though_the_milder_was_refuted(audit, model, endpoint):
    def worker(prompt):
        if len(prompts_of("worker", endpoint)) == 1:
            return submit(MILD)
        try:
            wait_until(Finding.objects.refuted().exists)
        finally:
            connections.close_all()
        return submit(GRAVE)

    model.worker, model.verifier = worker, believes_only_the_grave
    run = audit(passes=2)
    found = run.findings.get()
    assert (run.status, found.verification, found.severity) == ("complete", "confirmed", "critical")
    assert (found.verdicts.count(), len(found.votes)) == (2, 1)
    assert gate(run) == [(VIEWS, 5)]
    assert listed(run.source)[found.case_id].severity == "critical"


def test_offline_the_graver_of_bandits_two_claims_wins(audit, repo):
    call = 'subprocess.call(["tar", "xf", name], shell=True)'
    write_files(repo, {"unpack.py": f"import subprocess\n\n{call}\n"})
    assert gate(audit(**OFFLINE)) == [("unpack.py", 3)]


def test_two_flaws_of_no_kind_on_a_line_are_each_judged_and_keep_their_cases(audit, model):
    claims = [finding(*FLAW, title=title, cwe="") for title in ("No sign-in", "Code injection")]
    model.worker = lambda prompt: submit(*claims)
    model.verifier = lambda prompt: NO if claim_in(prompt)["title"] == "No sign-in" else YES
    first = audit()
    claims.reverse()
    second = audit()
    for run in (first, second):
        judged = dict(run.findings.values_list("title", "verification"))
        assert judged == {"No sign-in": "refuted", "Code injection": "confirmed"}
        assert gate(run) == [(VIEWS, 5)]
    assert len({*Finding.objects.values_list("title", "case")}) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer",
    [UNSURE, verdict(False, cannot_tell=True), verdict(False, reasoning=" ")],
    ids=["unsure", "cannot tell", "no reason"],
)
def test_a_verdict_that_settles_nothing_leaves_it_undecided(audit, model, endpoint, answer):
    model.worker, model.verifier = lambda prompt: submit(GRAVE), lambda prompt: answer
    run = audit()
    found = run.findings.get()
    assert (run.status, found.verification, found.severity) == (
        "complete",
        "unverified",
        "critical",
    )
    assert gate(run) == [(VIEWS, 5)]
    assert "Undecided findings (1)" in output(run, "report.md")
    assert listed(run.source)[found.case_id].verification == "undecided"
    assert "How sure you are of your verdict" in str(prompts_of("verifier", endpoint)[0].tools)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("votes", "shown"),
    [
        ([NO, UNSURE, UNSURE], "undecided"),
        ([NO, UNSURE, YES], "undecided"),
        ([UNSURE, YES, YES], "confirmed"),
        ([UNSURE, NO, NO], "refuted"),
    ],
)
def test_a_panel_needs_a_majority_of_sure_votes(audit, model, votes, shown):
    seats = iter(votes)
    model.worker, model.verifier = lambda prompt: submit(GRAVE), lambda prompt: next(seats)
    run = audit(verify_votes=3)
    assert (run.status, run.findings.get().shown_verification) == ("complete", shown)
    assert bool(gate(run)) == (shown != "refuted")
