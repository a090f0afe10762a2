"""A large run's pages come in parts, and the parts make up the whole."""

import json
import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.execution.submit import submit_run
from runs.models import Agent
from runs.options import RunOptions
from runs.web.presenters import branches, live_state
from runs.web.views import comparison, coverage, run_page
from tests.support.api import with_token
from tests.support.cases import case_in, dismiss, output
from tests.support.repos import commit
from tests.support.swarm import drive

MANY = {f"app/{name}.py": "eval(one)\neval(two)\n" for name in ("Z", "a", "é")}
ROW = re.compile(r'<a role="treeitem"[^>]* id="node-([^"]+)"([^>]*)>(.*?)</a>', re.S)


@pytest.fixture
def runs(audit, repo):
    """A full run, and an incremental one that shares most of its findings."""
    commit(repo, MANY)
    full = audit()
    commit(repo, {"jobs/new.py": "eval(fresh)\n"})
    return full, audit(incremental=True)


def fetched_rows(client, address):
    """By id, the face of each row there, and of each that its rows fetch."""
    faces = {}
    for id, attributes, face in ROW.findall(client.get(address).text):
        more = re.search('data-url="(.+?)"', attributes)
        faces |= fetched_rows(client, unescape(more[1])) if more else {id: face}
    return faces


@pytest.mark.slow
def test_a_tree_in_parts_is_the_whole_tree(runs, as_viewer, monkeypatch):
    verifiers = runs[0].agents.filter(role="verifier")
    failed, chosen = verifiers.order_by("finding__number")[2:4]
    Agent.objects.filter(pk=failed.pk).update(state="failed")
    whole = [fetched_rows(as_viewer, run.get_absolute_url()) for run in runs]
    for name, value in {"WHOLE_UP_TO": 0, "CHILDREN_AT_A_TIME": 4, "ROWS_AT_A_TIME": 1}.items():
        monkeypatch.setattr(branches, name, value)
    assert [fetched_rows(as_viewer, run.get_absolute_url()) for run in runs] == whole

    page = as_viewer.get(f"/runs/{chosen.run_id}/agents/{chosen.pk}/").text
    assert {v for v in verifiers if f"node-{v.pk}" in page} == {failed, chosen}
    assert as_viewer.get(f"/runs/{chosen.run_id}/branches/root/?start=-1").status_code == 400
    assert as_viewer.get(f"/runs/{chosen.run_id}/branches/gone/").text == ""

    monkeypatch.setattr(branches, "CHILDREN_AT_A_TIME", 1)
    faces = {
        id: face for id, _, face in ROW.findall(as_viewer.get(runs[0].get_absolute_url()).text)
    }
    assert "has-findings" in faces["more-root"]


def test_a_large_trees_change_comes_with_the_rows_above_it(audit, monkeypatch):
    monkeypatch.setattr(live_state, "WHOLE_UP_TO", 0)
    run = audit()
    live, verifier = live_state.LiveState(run.pk), run.agents.filter(role="verifier").first()
    path = [node.id for node in live.tree.path_to(live.tree.nodes[str(verifier.pk)])]
    assert live.advance().tree == []
    run.last_seq += 1
    run.events.create(seq=run.last_seq, subject=f"agent:{verifier.pk}")
    run.save()
    added = [row[0] for row in ROW.findall("".join(live.advance().tree))]
    assert [id for id in added if not id.startswith("more-")] == path


def test_a_page_that_was_open_before_its_run_began_gets_what_is_carried(audit, run_options):
    first = audit()
    run = submit_run(RunOptions.parse(run_options | {"incremental": True}), None)
    live = live_state.LiveState(run.pk)
    assert not (run.is_prepared or live.tree.nodes)
    drive(run)
    added = {row[0] for row in ROW.findall("".join(live.advance().tree))}
    assert added > {str(finding.pk) for finding in first.findings}


@pytest.mark.slow
def test_pages_of_lists_make_up_the_whole(runs, as_viewer, viewer, monkeypatch):
    monkeypatch.setattr(run_page, "FINDINGS_A_PAGE", 4)
    monkeypatch.setattr(run_page, "BARS_A_PAGE", 6)
    monkeypatch.setattr(coverage, "ENTRIES_A_MAP", 2)
    monkeypatch.setattr(comparison, "ROWS_A_PAGE", 3)
    full, run = runs
    dismiss(case_in(run, "app/views.py"))
    url = run.get_absolute_url()

    def pages(address):
        return [as_viewer.get(f"{address}page={number}").text for number in (1, 2, 3)]

    report, whole = pages(f"{url}report/?"), output(run, "report.html")
    cases = re.compile(r'id="case-(\d+)"')
    assert cases.findall("".join(report)) == cases.findall(whole)
    assert "only findings 5 to 8 of 9" in report[1] and "only findings" not in whole
    headings = [re.findall(r"<h2>(\w+)", page.partition("<article")[2])[:-1] for page in report]
    assert headings == [
        ["Totals", "Overview", "Index", "Verified"],
        ["Totals", "Index", "Verified"],
        ["Totals", "Index", "Dismissed", "Coverage"],
    ]

    maps = "".join(pages(f"{url}coverage/?path=app/&"))
    assert len(set(re.findall(r"<title>(app/.+?):", maps))) == 5
    compared = "".join(pages(f"/runs/compare/?a={full.pk}&b={run.pk}&group=4&"))
    assert len(set(re.findall(r">(\S+\.py:\d)<", compared))) == run.findings.count()
    assert "(4 to 6 of 8)" in compared
    timeline = "".join(pages(f"{full.get_absolute_url()}timeline/?"))
    assert len(set(re.findall(r'id="bar-(.+?)"', timeline))) == full.agents.count()
    assert f"only agents 1 to 6 of {full.agents.count()}" in timeline

    api, listed = with_token(viewer), json.loads(output(run, "findings.json"))
    parts = [api.get(f"/api/v1{url}findings?limit=5&offset={n}").json() for n in (0, 5, 10)]
    assert parts == [{"items": listed[n : n + 5], "count": 9} for n in (0, 5, 10)]
    assert (places := [(item["file"], item["line"]) for item in listed]) == sorted(places)


@pytest.mark.slow
def test_queries_do_not_grow_with_findings_or_leads(audit, repo, as_viewer, viewer):
    api = with_token(viewer)
    api.get("/api/v1/runs")

    def queries(run):
        url = run.get_absolute_url()
        with CaptureQueriesContext(connection) as made:
            for tab in ("report/", "outputs/report.md", "coverage/", "branches/root/"):
                assert as_viewer.get(url + tab).status_code == 200
            assert api.get(f"/api/v1{url}findings").status_code == 200
        return len(made)

    audit()
    few = queries(audit())
    commit(repo, MANY)
    run = audit()
    run.agents.filter(role="worker").update(leads={f"L{n}.1": "Look here." for n in range(9)})
    assert queries(run) == few
