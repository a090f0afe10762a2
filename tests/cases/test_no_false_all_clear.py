"""A live flaw stays in the gate, whatever is said of it or beside it."""

import json

import pytest

from runs.models import Case
from tests.support.cases import (
    OFFLINE,
    VIEWS,
    case_in,
    change_of,
    dismiss,
    gate,
    mark,
    output,
    state_of,
    verify_again,
)
from tests.support.endpoint import Say
from tests.support.repos import write_files
from tests.support.swarm import PROJECT, claim_in, drive, finding, prompts_of, submit, verdict

FLAW = (VIEWS, 5, "return eval(request.query)")
GRAVE = finding(*FLAW, severity="critical", title="Anyone can run code")
MILD = finding(*FLAW, severity="low", title="Untidy eval")
NO = verdict(False, "none", "It does no harm.")
# Two statements, of which the first hands its value to the second.
PAIR = "text = eval(request.query)\n    return eval(text)"
FIRST, SECOND = finding(VIEWS, 5, PAIR), finding(VIEWS, 6, PAIR)


@pytest.fixture(autouse=True)
def one_view(model, repo):
    model.tasks = []
    write_files(repo, dict.fromkeys(PROJECT) | {VIEWS: PROJECT[VIEWS]})


@pytest.fixture
def report(audit, model):
    """`report(*claims, **options)` is a run whose worker makes just these claims."""

    def report(*claims, **options):
        model.worker = lambda prompt: submit(*claims)
        return audit(**options)

    return report


def rewrite(repo, body):
    write_files(repo, {VIEWS: PROJECT[VIEWS].replace(FLAW[2], body)})


def test_a_refuted_neighbour_does_not_take_a_confirmed_case(report, model, repo):
    rewrite(repo, PAIR)
    case = case_in(report(SECOND), VIEWS)
    model.verifier = lambda prompt: verdict(True) if claim_in(prompt)["line"] == 6 else NO
    run = report(FIRST)
    assert (gate(run), state_of(case)) == ([(VIEWS, 6)], "open")
    assert run.findings.refuted().get().case != case


def test_findings_whose_quotes_overlap_keep_their_own_cases(report, repo):
    rewrite(repo, PAIR)
    cases = dict(report(FIRST, SECOND).findings.values_list("line", "case"))
    assert len(set(cases.values())) == 2
    assert dict(report(SECOND).findings.standing().values_list("line", "case")) == cases


def test_a_run_that_a_later_one_overtook_still_answers_for_a_case(report, queue_run, model):
    report(GRAVE)
    overtaken = queue_run()
    report(GRAVE)
    model.worker = lambda prompt: submit()
    assert gate(drive(overtaken)) == [(VIEWS, 5)]


def test_a_worker_alone_does_not_downgrade_a_verified_case(report, model):
    model.verifier = lambda prompt: verdict(True, "critical")
    case = case_in(report(GRAVE), VIEWS)
    run = report(MILD, verify=False)
    found = run.findings.standing().get()
    assert (found.case, found.severity, gate(run)) == (case, "critical", [(VIEWS, 5)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("of_grave", "of_mild", "severity"),
    [
        (verdict(True, "critical"), NO, "critical"),
        (NO, verdict(True, "low"), "low"),
    ],
    ids=["the graver holds", "the milder holds"],
)
def test_a_verifier_sees_the_graver_claim_before_a_milder_one_replaces_it(
    report, model, repo, endpoint, of_grave, of_mild, severity
):
    case = case_in(report(GRAVE), VIEWS)
    rewrite(repo, f"{FLAW[2]}\n\n\nPAGE = 20")
    endpoint.prompts.clear()
    model.verifier = lambda prompt: of_grave if GRAVE["title"] in prompt.text else of_mild
    run = report(MILD)
    assert any(GRAVE["title"] in prompt.text for prompt in prompts_of("verifier", endpoint))
    assert [(f.case, f.severity) for f in run.findings.standing()] == [(case, severity)]
    assert (Case.objects.get().state, change_of(case, run)) == ("open", "unchanged")


@pytest.mark.slow
def test_a_claim_that_is_merged_into_its_twin_leaves_its_case_open(report, repo):
    case = case_in(report(finding(*FLAW)), VIEWS)
    rewrite(repo, "text = request.body\n    return eval(text)")
    run = report(finding(VIEWS, 6, "return eval(text)"))
    assert run.findings.filter(resolution="merged").count() == 1
    # The run stops a second time, with the merged claim already in it.
    verify_again(run.findings.standing().get())
    assert (Case.objects.get().state, change_of(case, run)) == ("open", "unchanged")
    assert gate(run) == [(VIEWS, 6)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dismissed", "other"),
    [
        ({"title": "Unchecked input"}, {"title": "Unchecked input", "cwe": "CWE-306"}),
        (
            {"title": "Search query lacks a length check", "cwe": ""},
            {"title": "Search query lacks a permission check", "cwe": ""},
        ),
    ],
    ids=["same title", "one word apart"],
)
def test_a_dismissal_does_not_pass_to_another_flaw_by_its_title(report, dismissed, other):
    dismiss(case := case_in(report(finding(*FLAW, **dismissed)), VIEWS))
    run = report(finding(*FLAW, **other))
    assert case_in(run, VIEWS) != case
    assert gate(run) == [(VIEWS, 5)]


def test_a_comment_after_slashes_makes_a_case_neither_fixed_nor_new(audit, repo):
    script = "function search(request) {\n  return eval(request.query);%s\n}\n"
    write_files(repo, {VIEWS: None, "search.js": script % ""})
    case = case_in(audit(), "search.js")
    write_files(repo, {"search.js": script % " // For staff."})
    run = audit(verify=False)
    assert (run.findings.get().case, change_of(case, run)) == (case, "unchanged")
    assert gate(run) == [("search.js", 2)]


def test_in_python_what_follows_slashes_is_code_that_no_dismissal_covers(audit, repo):
    rewrite(repo, "return eval('60') // 2")
    dismiss(case_in(audit(), VIEWS))
    rewrite(repo, "return eval('60') // eval(request.query)")
    assert gate(audit()) == [(VIEWS, 5)]


def test_offline_a_generated_header_fixes_nothing(audit, repo):
    write_files(repo, {"pages.py": "PAGE = 20\n"})
    options = OFFLINE | {"fail_on": "medium"}
    case = case_in(audit(**options), VIEWS)
    write_files(repo, {VIEWS: f"# Generated by a tool. Do not edit.\n{PROJECT[VIEWS]}"})
    run = audit(**options)
    assert run.scope.left_out[VIEWS] == "generated"
    assert (state_of(case), [path for path, _ in gate(run)]) == ("open", [VIEWS])


@pytest.mark.parametrize(
    ("arguments", "status", "failing"),
    [
        ({"issues": [GRAVE]}, "complete", [(VIEWS, 5)]),
        ({"issues": [GRAVE], "notes": [MILD]}, "incomplete", []),
    ],
    ids=["one list", "two lists"],
)
def test_results_under_a_wrong_key_are_no_all_clear(audit, model, arguments, status, failing):
    model.worker = lambda prompt: Say(calls=[("submit_results", arguments)])
    run = audit()
    assert (run.status, gate(run)) == (status, failing)


def test_a_recheck_does_not_fix_a_case_that_a_person_upheld(audit, model, repo):
    model.verifier = lambda prompt: NO
    mark(case := case_in(audit(), VIEWS), "confirmed")
    write_files(repo, {VIEWS: f"{PROJECT[VIEWS]}\n\nPAGE = 20\n"})
    run = audit(recheck=[case.pk])
    assert (state_of(case), gate(run)) == ("confirmed", [(VIEWS, 5)])


@pytest.mark.slow
def test_a_carried_recheck_and_a_new_one_of_the_same_case_are_both_kept(report, repo):
    report(GRAVE)
    previous = report()
    # A run of another scope follows the case to another file.
    write_files(repo, {VIEWS: None, "app/search.py": PROJECT[VIEWS]})
    report(finding("app/search.py", *FLAW[1:], severity="critical"), include=["app/"])
    write_files(repo, {VIEWS: PROJECT[VIEWS]})
    run = report(incremental=True)
    assert (run.previous, run.status) == (previous, "complete")
    assert gate(run) == [("app/search.py", 5), (VIEWS, 5)]


def test_a_case_that_is_changed_and_not_rechecked_is_in_sarif_as_no_news(report, repo):
    case = case_in(report(GRAVE), VIEWS)
    rewrite(repo, "return eval(request.body)")
    run = report(verify=False)
    [result] = json.loads(output(run, "findings.sarif"))["runs"][0]["results"]
    assert (change_of(case, run), result["baselineState"]) == ("changed", "unchanged")
    assert result["partialFingerprints"] == {"primaryLocationLineHash": case.fingerprint}
