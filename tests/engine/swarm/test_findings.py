"""From what a worker says to a finding with a verdict."""

import json

import pytest

from tests.support.endpoint import Say, error
from tests.support.swarm import finding, prompts_of, submit, verdict

FLAW = ("app/views.py", 5, "return eval(request.query)")


@pytest.fixture(autouse=True)
def one_worker(model):
    model.tasks = ["Read app/, jobs/ and README.md."]


def test_a_wrong_line_is_corrected_to_where_the_quote_is(audit, model):
    model.worker = lambda prompt: submit(finding("./app/views.py", 1, FLAW[2]))

    [found] = audit().findings.all()

    assert (found.path, found.line, found.payload["line"]) == ("app/views.py", 5, 5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("claim", "why"),
    [
        (finding("app/ghost.py", 5, "os.system(request.query)"), "There is no file"),
        (finding("app/views.py", 5, "os.system(request.query)"), "not a quote"),
        (
            finding("app/views.py", 5, "os.system(request.query)", severity="dire"),
            "Invalid severity",
        ),
        ("a sentence", "must be an object"),
    ],
)
def test_an_invented_or_invalid_result_is_rejected_after_one_chance(
    audit, model, endpoint, claim, why
):
    model.worker = lambda prompt: submit(claim)

    run = audit()

    [_, correction] = prompts_of("worker", endpoint)
    assert why in correction.outputs[0]
    assert why in run.results.get().rejection
    assert (run.status, run.findings.count()) == ("complete", 0)


def test_a_correction_keeps_the_results_that_were_good(audit, model):
    other = ("jobs/queue.py", 3)
    model.worker = lambda prompt: (
        submit(finding(*other, "result = eval(job.body)"))
        if prompt.used
        else submit(finding(*FLAW), finding(*other, "evaluate the body"))
    )

    run = audit()

    assert sorted(run.findings.values_list("path", flat=True)) == ["app/views.py", "jobs/queue.py"]
    assert not run.results.exclude(rejection="").exists()


def test_slips_of_form_are_mended_without_another_call(audit, model, endpoint):
    sloppy = finding(*FLAW, severity="HIGH", cwe="cwe 095: eval", confidence="80%") | {"line": "L5"}
    arguments = {"findings": json.dumps([sloppy | {"verification": "confirmed"}])}
    model.worker = lambda prompt: Say(calls=[("submit_results", arguments)])

    [found] = audit().findings.all()

    assert found.payload == finding(*FLAW, confidence=0.8)
    assert len(prompts_of("worker", endpoint)) == 1


def test_broken_arguments_are_an_error_that_the_worker_can_mend(audit, model, endpoint):
    broken = Say(calls=[("submit_results", '{"findings": [{"title": "Co')])
    model.worker = lambda prompt: submit(finding(*FLAW)) if prompt.used else broken

    assert audit().findings.count() == 1
    assert endpoint.rejected == []


def test_one_defect_in_other_words_is_one_finding_with_two_finders(audit, model, endpoint):
    model.tasks = ["First: read app/, jobs/ and README.md.", "Second: read app/views.py."]
    model.worker = lambda prompt: submit(
        finding(*FLAW)
        if "First:" in prompt.text
        else finding("app/views.py", 4, "eval(request.query)", title="Unsafe eval")
    )

    [found] = audit().findings.all()

    assert len({result.agent_id for result in found.results.all()}) == 2
    assert len(prompts_of("verifier", endpoint)) == 1


def test_two_kinds_of_flaw_on_one_line_stay_two(audit, model):
    model.worker = lambda prompt: submit(
        finding(*FLAW), finding(*FLAW, title="No sign-in", cwe="CWE-306")
    )

    assert audit().findings.count() == 2


def test_the_verifiers_severity_governs_and_the_finders_is_kept(audit, model, endpoint):
    model.worker = lambda prompt: submit(finding(*FLAW))
    model.verifier = lambda prompt: verdict(True, "low")

    [found] = audit().findings.all()

    assert (found.severity, found.payload["severity"]) == ("low", "high")
    [prompt] = prompts_of("verifier", endpoint)
    assert "4|def search(request):" in prompt.text
    assert "You hunt injection." not in prompt.text


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer", [Say("It is surely real."), error(400, "Flagged.", code="cyber_policy")]
)
def test_with_no_verdict_a_finding_is_unverified_and_the_run_incomplete(audit, model, answer):
    model.verifier = lambda prompt: answer

    run = audit()

    assert set(run.findings.values_list("verification", flat=True)) == {"unverified"}
    assert (run.status, run.reason) == ("incomplete", "Findings left unverified: 3.")


def test_no_verify_skips_the_stage_and_is_complete(audit, endpoint):
    run = audit(verify=False)

    assert (run.status, prompts_of("verifier", endpoint)) == ("complete", [])
    assert set(run.findings.values_list("verification", flat=True)) == {"unverified"}
