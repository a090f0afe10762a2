"""What a brief asks for beyond a place: a tier, a trace, a shared cause, and notes."""

import csv
import io
import json

import pytest
import tomli_w

from runs.engine.catalog.briefs import bundled_briefs
from runs.reporting.findings import standing
from runs.reporting.outputs import outputs, report_of
from tests.support.cases import output
from tests.support.endpoint import Say
from tests.support.repos import commit
from tests.support.swarm import PROJECT, claim_in, finding, prompts_of, submit

VIEW = ("app/views.py", 5, "return eval(request.query)")
JOB = ("jobs/queue.py", 3, "result = eval(job.body)")
ENTRY = {"file": "app/views.py", "line": 1, "evidence": "def search(request):", "note": "Entry"}
SINK = {"file": "./app/views.py", "line": 5, "evidence": "eval(request.query)", "note": "[Sink]"}


@pytest.fixture(autouse=True)
def one_worker(model):
    model.tasks = ["Read app/, jobs/ and README.md."]


def judging(**fields):
    said = {"is_real": True, "confidence": 0.9, "reasoning": "I traced it."} | fields
    return lambda prompt: Say(calls=[("submit_verdict", said)])


def test_both_judge_by_one_rubric_and_the_verifier_is_not_told_how_sure(audit, endpoint):
    rubric = audit().brief.rubric
    for role in ("worker", "verifier"):
        assert rubric in prompts_of(role, endpoint)[0].system
    assert "confidence" not in claim_in(prompts_of("verifier", endpoint)[0])


def test_tiers_are_kept_apart_in_the_report_and_the_list(audit, model, as_viewer):
    model.worker = lambda prompt: submit(
        finding(*VIEW, tier="weakness"), finding(*JOB, tier="Exploitable", severity="low")
    )
    model.verifier = judging()
    run = audit()
    text = report_of(run)
    assert text.index("### Exploitable (1)") < text.index(JOB[2]) < text.index("### Weakness (1)")
    url = f"/runs/{run.pk}/findings/"
    rows = as_viewer.get(url).context["rows"]
    assert [(group, row.path) for group, row in rows] == [
        ("Exploitable", JOB[0]),
        ("Weakness", VIEW[0]),
    ]
    assert [row.path for _, row in as_viewer.get(url, {"tier": "weakness"}).context["rows"]] == [
        VIEW[0]
    ]
    assert {row["tier"] for row in csv.DictReader(io.StringIO(output(run, "findings.csv")))} == {
        "weakness",
        "exploitable",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("said", "tier"), [("Weakness", "weakness"), ("grave", "exploitable"), (7, "exploitable")]
)
def test_a_verifier_corrects_the_tier_and_a_bad_one_costs_no_verdict(audit, model, said, tier):
    model.worker = lambda prompt: submit(finding(*VIEW, tier="exploitable"))
    model.verifier = judging(tier=said)
    [item] = standing(audit())
    assert (item["verification"], item["tier"]) == ("confirmed", tier)


def test_a_trace_is_anchored_and_reaches_the_page_the_report_and_sarif(audit, model, as_viewer):
    invented = {"file": "app/views.py", "line": 2, "evidence": "check_nothing(request)"}
    model.worker = lambda prompt: submit(finding(*VIEW, trace=[ENTRY, invented, "a step", SINK]))
    run = audit()
    [item] = standing(run)
    assert [(step["file"], step["line"]) for step in item["trace"]] == [(VIEW[0], 4), (VIEW[0], 5)]
    [flow] = json.loads(output(run, "findings.sarif"))["runs"][0]["results"][0]["codeFlows"]
    steps = [step["location"] for step in flow["threadFlows"][0]["locations"]]
    assert [
        (s["physicalLocation"]["region"]["startLine"], s["message"]["text"]) for s in steps
    ] == [
        (4, "Entry"),
        (5, r"\[Sink\]"),
    ]
    assert "1. app/views.py:4 Entry: `def search(request):`" in report_of(run)
    page = as_viewer.get(f"/sightings/{run.sightings.get().pk}/")
    assert [step.line for step, _ in page.context["trace"]] == [4, 5]


def test_a_verifier_corrects_the_trace(audit, model):
    model.worker = lambda prompt: submit(finding(*VIEW, trace=[ENTRY, SINK]))
    model.verifier = judging(trace=[{"file": JOB[0], "line": 1, "evidence": "def run(job):"}, SINK])
    assert [step["file"] for step in standing(audit())[0]["trace"]] == [JOB[0], VIEW[0]]


def test_a_carried_trace_follows_a_changed_file(audit, model, repo):
    step = {"file": JOB[0], "line": 1, "evidence": "def run(job):"}
    model.worker = lambda prompt: submit(finding(*VIEW, trace=[step, SINK]))
    audit()
    commit(repo, {JOB[0]: "import os\n" + PROJECT[JOB[0]]})
    model.worker = lambda prompt: submit()
    [item] = standing(audit(incremental=True))
    assert (item["carried"], item["trace"][0]["line"]) == (True, 2)


def test_one_cause_is_one_group_and_each_place_a_finding(audit, model, as_viewer):
    model.worker = lambda prompt: submit(
        finding(*VIEW, root_cause="Eval on input"),
        finding("app/views.py", 1, "import db", title="Another", root_cause="Imports"),
        finding(*JOB, root_cause="eval on  input."),
    )
    run = audit()
    assert (len(standing(run)), report_of(run).count("One cause, 2 places: Eval on input")) == (
        3,
        1,
    )
    rows = as_viewer.get(f"/runs/{run.pk}/findings/").context["rows"]
    assert [(row.line, row.cause) for _, row in rows] == [
        (1, ""),
        (5, "eval on input"),
        (3, "eval on input"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("second", "findings"),
    [
        (finding("db.py", 1, "rows = run(", cwe="CWE-943"), 1),
        (finding("db.py", 1, "rows = run(", cwe=""), 1),
        (finding("db.py", 2, "rows = run(\n    'SELECT ' + name,", cwe="CWE-89"), 1),
        (finding("db.py", 1, "rows = run(", cwe="CWE-79"), 2),
        (
            finding(
                "db.py", 4, "rows = run(\n'SELECT ' + name,\n)\nrun('DROP ' + name)", cwe="CWE-89"
            ),
            2,
        ),
    ],
)
def test_a_claim_that_only_repeats_another_is_verified_once(
    audit, model, repo, endpoint, second, findings
):
    commit(repo, {"db.py": "rows = run(\n    'SELECT ' + name,\n)\nrun('DROP ' + name)\n"})
    model.tasks = ["First: read ./", "Second: read db.py."]

    def worker(prompt):
        reply = submit(
            finding("db.py", 1, "rows = run(", cwe="CWE-89") if "First:" in prompt.text else second
        )
        reply.delay = 0.15 * ("Second:" in prompt.text)
        return reply

    model.worker = worker
    assert audit().findings.count() == len(prompts_of("verifier", endpoint)) == findings


@pytest.mark.slow
def test_notes_reach_every_later_agent_the_page_and_an_incremental_run(
    audit, model, endpoint, repo, as_viewer
):
    plan, notes = model.orchestrator, "Every route is behind the staff sign-in."

    def orchestrator(prompt):
        reply = plan(prompt)
        reply.calls += [("write_notes", {"notes": notes})] if reply.calls else []
        return reply

    model.orchestrator = orchestrator
    run = audit()
    assert notes in as_viewer.get(run.get_absolute_url()).text
    commit(repo, {"app/new.py": "eval(fresh)\n"})
    model.orchestrator = plan
    audit(incremental=True)
    later = prompts_of("worker", endpoint) + prompts_of("verifier", endpoint)
    assert len(later) == 6
    assert all(notes in prompt.system for prompt in later)


def test_the_orchestrator_hears_verdicts_and_is_told_of_a_cut_list(audit, repo, endpoint):
    commit(repo, {"app/many.py": "".join(f"eval(value_{n})\n" for n in range(40))})
    audit()
    heard = prompts_of("orchestrator", endpoint)[-1].outputs[-1]
    assert "(app/many.py:1, high, confirmed)" in heard
    assert "This list is cut: 3 more" in heard


def test_a_later_worker_sees_what_is_reported_but_a_further_pass_does_not(audit, model, endpoint):
    plan = model.orchestrator
    again = Say(
        calls=[("assign_task", {"agent": "hunter", "prompt": "Look again at app/views.py."})]
    )
    model.orchestrator = lambda prompt: (
        again if prompt.used.count("assign_task") == 1 else plan(prompt)
    )
    audit(passes=2)
    told = [
        "(app/views.py:5, high, confirmed)" in p.user[0] for p in prompts_of("worker", endpoint)
    ]
    assert told == [False, True, False]


def test_a_copy_of_the_audit_with_only_the_first_releases_fields_runs_offline(audit, tmp_path):
    brief = bundled_briefs()["audit"].model_dump(exclude={"rubric"})
    for role in ("tier", "trace", "group"):
        del brief["result"]["schema"]["properties"][brief["result"].pop(role)]
    (path := tmp_path / "old.toml").write_text(tomli_w.dumps(brief))
    run = audit(brief=str(path), provider="offline", base_url="", model="")
    assert (run.status, len(standing(run))) == ("complete", 3)


def test_one_worker_who_names_two_related_kinds_on_a_line_means_two(audit, model):
    model.worker = lambda prompt: submit(
        finding(*VIEW, cwe="CWE-798"), finding(*VIEW, cwe="CWE-330", title="Guessable tokens")
    )
    assert len(standing(audit())) == 2


def test_a_claim_does_not_fall_with_a_refuted_one_of_a_related_kind(audit, model):
    plan = model.orchestrator
    again = Say(calls=[("assign_task", {"agent": "hunter", "prompt": "Again: app/views.py."})])
    model.orchestrator = lambda prompt: (
        again if prompt.used.count("assign_task") == 1 else plan(prompt)
    )
    model.worker = lambda prompt: submit(
        finding(*VIEW, cwe="CWE-330" if "Again:" in prompt.text else "CWE-798")
    )
    model.verifier = lambda prompt: judging(is_real=claim_in(prompt)["cwe"] == "CWE-330")(prompt)
    assert [item["cwe"] for item in standing(audit())] == ["CWE-330"]


def test_a_long_trace_keeps_its_sink(audit, model):
    model.worker = lambda prompt: submit(finding(*VIEW, trace=[ENTRY] * 20 + [SINK]))
    assert [step["line"] for step in standing(audit())[0]["trace"]] == [4] * 11 + [5]


def test_a_secret_that_only_the_trace_quotes_is_masked(audit, model, repo):
    commit(repo, {"app/keys.py": 'KEY = "hunter2-live"\ntoken = sign(user, KEY)\n'})
    step = {"file": "app/keys.py", "line": 1, "evidence": 'KEY = "hunter2-live"'}
    model.worker = lambda prompt: submit(
        finding("app/keys.py", 2, "token = sign(user, KEY)", cwe="CWE-798", trace=[step])
    )
    run = audit(send_secrets=True)
    [step] = next(item["trace"] for item in standing(run) if item["line"] == 2)
    assert step["evidence"] == 'KEY = "[masked]"'
    assert "hunter2" not in "".join(output(run, name) for name in outputs(run))
