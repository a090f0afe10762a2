import json
import re

import pytest

from runs.models import Case, User
from runs.web.views import triage as views
from tests.support.cases import QUEUE, VIEWS, case_in, dismiss, listed, mark
from tests.support.repos import commit
from tests.support.swarm import finding, submit


def send(client, *cases, key="", **fields):
    versions = json.dumps({case.pk: case.version for case in cases})
    headers = {"Idempotency-Key": key} if key else {}
    return client.post("/triage/", {"cases": versions, **fields}, headers=headers)


def pane(client, case):
    return client.get(f"/sightings/{case.sightings.get().pk}/").text


def visible(html):
    return " ".join(re.sub(r"<[^>]*>", " ", html).split())


def test_a_comment_is_posted_once_changes_nothing_else_and_is_undone(audit, as_member, as_admin):
    case = case_in(audit(), VIEWS)
    dismiss(case)
    first, again = (send(as_member, case, key="k", comment="Sure?").json() for _ in range(2))
    assert first == again
    assert case.log.filter(comment="Sure?").count() == 1
    case.refresh_from_db()
    assert (case.state, case.reason) == ("false_positive", "Only staff reach it.")

    assert as_admin.post(first["undo"]).status_code == 409
    assert as_member.post(first["undo"]).status_code == 200
    assert "Sure?" not in pane(as_member, case)
    assert "nothing left" in as_member.post(first["undo"]).json()["error"]
    assert send(as_member, case, state="false_positive").json()["undo"] is None

    both = send(as_member, case, state="fixed", comment="Patched.").json()
    as_member.post(both["undo"])
    assert not case.log.exclude(comment="").exists()
    assert Case.objects.get(pk=case.pk).state == "false_positive"


def test_a_deactivated_assignee_is_shown_and_kept(audit, member, as_admin):
    run = audit()
    case, other = case_in(run, VIEWS), case_in(run, QUEUE)
    send(as_admin, case, other, assignee=member.pk, severity="low")
    assert {(row.assignee, row.severity) for row in listed(run.source).values()} == {("max", "low")}
    assert "1 more of these" in send(as_admin, case, other, state="fixed").json()["error"]
    User.objects.filter(pk=member.pk).update(is_active=False)
    assert "selected>max (deactivated)" in pane(as_admin, case)
    case.refresh_from_db()
    send(as_admin, case, reason="Later.")
    case.refresh_from_db()
    assert (case.assignee, case.reason) == (member, "Later.")


@pytest.mark.slow
def test_a_link_opens_its_own_case(audit, as_viewer, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 1)
    run = audit()
    case = case_in(run, QUEUE)
    for url in (f"/runs/{run.pk}/findings/", f"/sources/{run.source_id}/"):
        assert as_viewer.get(url, {"case": case.pk}).context["page"].number == 2
        outside = as_viewer.get(url, {"case": case.pk, "folder": "app/"})
        assert outside.context["chosen"].case == case
        assert "the filters leave it out" in outside.text
        assert f"/runs/{run.pk}/outputs/findings.sarif" in outside.text
        for unknown in ("0", "x", "²", "9" * 30):
            assert "not among these findings" in as_viewer.get(url, {"case": unknown}).text


def test_search_finds_a_cwe_a_place_and_a_number(audit, model, repo):
    lines = {5: "CWE-89", 50: "CWE-890"}
    commit(repo, {"app/orders.py": "".join(f"step_{n}()\n" for n in range(1, 60))})
    model.worker = lambda prompt: submit(
        *(finding("app/orders.py", n, f"step_{n}()", cwe=cwe) for n, cwe in lines.items())
    )
    run = audit()
    for query in ("CWE-89", "orders.py:5", f"#{run.findings.get(line=5).case_id}"):
        assert [row.line for row in listed(run.source, q=query).values()] == [5], query


def test_pages_use_words_and_the_briefs_order_of_tiers(audit, model, as_member):
    model.worker = lambda prompt: submit(
        finding(VIEWS, 5, "return eval(request.query)", tier="weakness"),
        finding(QUEUE, 3, "result = eval(job.body)", tier="exploitable"),
        finding(VIEWS, 1, "import db", title="Another"),
    )
    run = audit()
    run.frozen_brief["result"]["schema"]["properties"]["tier"]["enum"].reverse()
    run.save()
    case = case_in(run, QUEUE)
    mark(case, "accepted_risk")
    url = f"/runs/{run.pk}/findings/"
    headings = [heading for heading, _ in as_member.get(url).context["rows"]]
    assert headings == ["Weakness", "Exploitable", "No tier"]

    query = {"state": "accepted_risk", "verification": "confirmed", "group": "state"}
    text = visible(as_member.get(url, query).text)
    assert "State: Accepted risk" in text
    assert "Verification: Verified" in text
    claim = case.findings.get()
    claim.payload["suggested_fix"] = [{"first_step": ["parse", "check"], "is_easy": True}]
    claim.save()
    text += visible(pane(as_member, case))
    assert "State: Open → Accepted risk" in text
    assert "first step: parse, check; is easy: Yes" in text
    assert "accepted_risk" not in text
