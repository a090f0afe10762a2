"""Every page, file and answer gives the same sum of money, and the same counts."""

import json
import re
from decimal import Decimal

import pytest
from django.test import Client
from django.utils.html import strip_tags

from runs.cases import triage
from runs.execution import control
from runs.reporting.amounts import money
from runs.reporting.spend import spend
from tests.support import endpoint as scripted
from tests.support.api import bearer
from tests.support.endpoint import Drop, Say
from tests.support.swarm import drive


@pytest.fixture
def read(as_viewer, viewer):
    """`read(url)` is a page's words, or what the API or a file holds."""
    token = bearer(viewer)

    def read(url):
        if url.startswith("/api/"):
            return Client(headers=token).get(url).json()
        text = as_viewer.get(url).text
        if url.endswith(".json"):
            return json.loads(text)
        return " ".join(strip_tags(text.replace("<", " <")).split())

    return read


def report_no_usage(monkeypatch):
    write_reply = scripted.write_reply
    monkeypatch.setattr(scripted, "write_reply", lambda bill: write_reply(bill) | {"usage": None})


@pytest.mark.slow
def test_with_no_usage_reported_the_cost_is_unknown_everywhere(audit, read, monkeypatch):
    report_no_usage(monkeypatch)
    run = audit()
    assert run.status == "complete"
    for url, words in {
        f"/runs/{run.pk}/": "Spent unknown",
        f"/runs/{run.pk}/costs/": "Cost unknown",
        f"/runs/{run.pk}/report/": "unknown for 0 tokens",
        "/costs/": "Cost unknown",
        "/runs/": "unknown",
    }.items():
        assert words in read(url), url
        assert not re.search(r"\$0\.00\b", read(url)), url
    assert read(f"/runs/{run.pk}/outputs/summary.json")["cost"] is None
    assert read(f"/api/v1/runs/{run.pk}")["summary"]["cost"] is None


def test_one_such_run_does_not_hide_the_known_total(audit, read, endpoint, monkeypatch):
    known = spend(audit().calls.all()).cost
    assert known * 10**6 == endpoint.input_tokens + 2 * endpoint.output_tokens
    report_no_usage(monkeypatch)
    audit()
    assert f"Cost {money(known)} + unknown" in read("/costs/")


def test_a_call_that_ends_without_a_word_still_counts_against_the_cap(queue_run, model):
    orchestrator, faults = model.orchestrator, [Drop()]
    model.orchestrator = lambda prompt: faults.pop() if faults else orchestrator(prompt)
    run = drive(queue_run())
    spent, lost = spend(run.calls.all()), run.calls.exclude(state="answered").get()
    assert lost.reserved_cost > 0
    assert spent.committed.dollars == spent.cost + lost.reserved_cost
    assert spent.committed.tokens == spent.tokens + lost.reserved_tokens


def test_lost_replies_use_up_a_budget_and_are_not_called_free(audit, endpoint):
    endpoint.script = lambda prompt: Say("Billed, but never heard.", lost=True)
    budget = Decimal("0.01")
    run = audit(budget=budget, max_output_tokens=300)
    control.resume(run, None)
    assert "budget of $0.01 has no room for the next call" in drive(run).reason
    spent = spend(run.calls.all())
    assert 0 < spent.committed.dollars <= budget
    assert str(spent) == "unknown"


def test_a_resume_cannot_set_a_budget_that_no_price_would_enforce(audit, as_admin):
    run = audit(max_tokens=500, input_price=None, output_price=None)
    page = as_admin.post(f"/runs/{run.pk}/resume/", {"budget": 1}, follow=True)
    assert "needs a price" in page.text
    assert (drive(run).status, run.options.budget) == ("paused", None)


@pytest.mark.slow
def test_an_overruled_finding_is_refuted_nowhere(audit, read, admin, as_viewer):
    run = audit()

    def refuted():
        tab = as_viewer.get(f"/runs/{run.pk}/findings/", {"view": "refuted"})
        listed = re.search(r"(\d+) refuted", read("/runs/"))
        return {
            "header": int(re.search(r"(\d+) refuted ·", read(f"/runs/{run.pk}/"))[1]),
            "list": int(listed[1]) if listed else 0,
            "tab": len(tab.context["rows"]),
            "file": read(f"/runs/{run.pk}/outputs/summary.json")["findings"]["refuted"],
            "summary": read(f"/api/v1/runs/{run.pk}")["summary"]["findings"]["refuted"],
            "api": read(f"/api/v1/runs/{run.pk}/findings?verification=refuted")["count"],
        }

    assert set(refuted().values()) == {1}, refuted()
    triage.decide(admin, {run.findings.get(path="app/maths.py").case_id: 0}, {"state": "confirmed"})
    assert set(refuted().values()) == {0}, refuted()
    assert "1 overruled" in read(f"/runs/{run.pk}/")
    assert read(f"/api/v1/runs/{run.pk}/findings")["count"] == 3
