"""Each mode and brief, judged from the requests that the endpoint got."""

import pytest

from runs.engine.tools import public_web
from runs.reporting.outputs import report_of
from tests.support.endpoint import Say, error
from tests.support.repos import commit
from tests.support.swarm import finding, prompts_of, shown_lines, submit, verdict

FLAW = finding("app/views.py", 5, "eval(request.query)")


def test_structured_plans_with_one_tool(audit, endpoint):
    assert audit(interface="structured").status == "complete"
    tools = prompts_of("orchestrator", endpoint)[0].tools
    assert ("dispatch_workers" in tools, "assign_task" in tools) == (True, False)


def test_solo_is_one_reader_and_is_honest_about_what_did_not_fit(audit, endpoint, repo):
    commit(repo, {"zoo.py": "value = 'some words to fill a line'\n" * 2000})
    run = audit(solo=True, context_window=8000, max_output_tokens=500)
    [prompt] = prompts_of("worker", endpoint)
    assert prompts_of("orchestrator", endpoint) == []
    assert (run.status, run.lines_read) == ("incomplete", len(list(shown_lines(prompt.user[0]))))


def test_two_passes_cut_differently_and_merge_what_they_find(audit, endpoint):
    run = audit(passes=2)
    slices = [frozenset(shown_lines(p.user[0])) for p in prompts_of("worker", endpoint)]
    assert (sum(map(len, slices)), len(set(slices))) == (28, len(slices))
    assert (run.findings.count(), "in 2 of 2 passes" in report_of(run)) == (3, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("panel", "votes", "outcome"),
    [
        (3, ["high", "high"], ("confirmed", "high")),
        (3, ["low", None, "low"], ("confirmed", "low")),
        (3, [None, "high", None], ("refuted", "high")),
        (5, ["info", "critical", "medium"], ("confirmed", "medium")),
        (2, ["high", None], ("unverified", "high")),
    ],
)
def test_a_panel_stops_when_its_majority_is_certain(panel, votes, outcome, audit, model):
    left = iter(votes)
    model.worker = lambda prompt: submit(FLAW)
    model.verifier = lambda prompt: verdict(bool(vote := next(left)), vote or "none")
    found = audit(verify_votes=panel).findings.get()
    assert ((found.verification, found.severity), found.verdicts.count()) == (outcome, len(votes))


def test_too_few_votes_decide_nothing(audit, model):
    answers = iter([verdict(True)])
    model.worker = lambda prompt: submit(FLAW)
    model.verifier = lambda prompt: next(answers, error(400, "Malformed"))
    run = audit(verify_votes=3)
    assert (run.status, run.findings.get().verification) == ("incomplete", "unverified")


def test_a_lead_goes_up_and_is_listed_when_nobody_follows_it(audit, model, endpoint):
    model.worker = lambda prompt: submit(leads=["It trusts its caller."])
    assert "It trusts its caller." in report_of(audit()).partition("nobody followed")[2]
    assert "It trusts its caller." in prompts_of("orchestrator", endpoint)[-1].text


def test_network_tools_are_off_until_allowed_and_the_plan_says_what_leaves(audit, endpoint):
    audit()
    assert not {"check_advisory", "read_page"} & set(prompts_of("worker", endpoint)[-1].tools)
    run = audit(allow=["advisories"])
    assert "check_advisory" in prompts_of("worker", endpoint)[-1].tools
    assert "Package names and versions are sent" in run.notices[0]


def answering(key, word, **fields):
    """A worker that reports each line with this word in it."""

    def worker(prompt):
        results = [
            {"title": f"About {word}", "file": path, "line": line, "evidence": text, **fields}
            for path, line, text in shown_lines(prompt.user[0])
            if word in text
        ]
        return Say(calls=[("submit_results", {key: results})])

    return worker


def test_the_dependencies_brief(audit, model, repo, endpoint):
    commit(repo, {"requirements.txt": "# Pinned\n" + "".join(f"lib{n}==1\n" for n in range(5))})
    model.worker = answering("findings", "lib4", severity="low", package="lib4", description="Old")
    run = audit(brief="dependencies")
    assert (run.status, run.lines_read, run.findings.get().line) == ("complete", 5, 6)
    assert (len(prompts_of("worker", endpoint)), prompts_of("orchestrator", endpoint)) == (2, [])


def test_the_refactor_brief(audit, model, endpoint):
    model.worker = answering("usages", "import db", module="app", edit="Import store")
    run = audit(brief="refactor", focus="Rename db to store")
    assert (run.status, "Import store" in report_of(run)) == ("complete", True)
    assert "Rename db to store" in prompts_of("synthesizer", endpoint)[0].text


def test_the_onboarding_brief(audit, model):
    section = {"title": "Jobs", "purpose": "Runs them", "key_components": [], "dependencies": []}
    model.worker = lambda prompt: Say(calls=[("submit_results", {"sections": [section]})])
    run = audit(brief="onboarding")
    assert (run.status, "Runs them" in report_of(run)) == ("complete", True)


def test_the_research_brief_reads_each_page_and_cites_it(audit, model, service, monkeypatch):
    monkeypatch.setattr(public_web, "is_public", lambda address: address == "127.0.0.1")
    service.answer = lambda request: (200, f"Bees dance at {request.path}.")
    model.worker = answering("claims", "Bees", topic="dancing")
    urls = [f"{service.url}/a", f"{service.url}/b"]
    run = audit(brief="research", focus="Do bees dance?", path="", url=urls)
    assert (run.status, run.agents.filter(role="worker").count()) == ("complete", 2)
    assert all(url in report_of(run).partition("## Sources")[2] for url in urls)
