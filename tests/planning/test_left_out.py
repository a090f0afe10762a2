"""What a run leaves out, what it says of that, and how it is taken in."""

import json

import pytest

from runs.engine.code.notebooks import outputs, pictures
from runs.models import Run
from runs.options import RunOptions
from runs.planning.offers import left_out_of
from runs.planning.planner import plan_run
from runs.reporting.outputs import report_of
from tests.support.repos import commit, git

PICTURE = "iVBOR" * 100
CELLS = [
    {"cell_type": "markdown", "source": [f"![plot](data:image/png;base64,{PICTURE})\n", "Sales"]},
    {"cell_type": "code", "outputs": [{"text": ["printed"], "data": {"image/png": PICTURE}}]},
    {"cell_type": "code", "outputs": [], "source": ["total = eval(cell)\n"]},
]
NOTEBOOK = json.dumps({"cells": CELLS}, indent=1)
LONG_LINE = json.dumps({"rows": list(range(130_000))})


def sent(endpoint):
    return "".join(prompt.text for prompt in endpoint.prompts)


@pytest.mark.slow
def test_each_offer_is_what_taking_it_adds_to_the_estimate(db, run_options, repo):
    bulk = {"de.po": 'msgid "Cart"\n' * 900, "old/fr.po": "x\n" * 900, "a.ipynb": NOTEBOOK}
    commit(repo, bulk | {"tests/test_a.py": "a()\n" * 50, "tests/a.css": "b {}\n" * 50})

    def plan(**given):
        return plan_run(RunOptions.parse(run_options | {"exclude": ["old/"]} | given), None)

    offers = [kind.offer for kind in left_out_of(plan()) if kind.offer]
    flags = [offer.as_flag for offer in offers]
    assert flags == ["--take translations", "--tests", "--take notebook-outputs"]
    for offer in offers:
        taken = plan(**{offer.option: [offer.value] if offer.value else True})
        assert abs(taken.estimate.tokens[1] - plan().estimate.tokens[1] - offer.tokens[1]) < 10


def test_a_brief_that_reads_documents_keeps_data_and_licences(queue_run, repo):
    commit(repo, {"LICENSE": "Terms\n", "towns.csv": "Leeds,England\n" * 2000})
    assert queue_run().left_out["files"] == {"licence or changelog": 1, "data": 1}
    assert queue_run(brief="research", focus="Which towns?").scope.left_out == {}


def test_a_notebook_is_its_cells_at_their_own_line_numbers(audit, repo, endpoint):
    commit(repo, {"app/sales.ipynb": NOTEBOOK})
    run = audit()

    line = run.findings.get(path="app/sales.ipynb").line
    assert (run.status, "eval(cell)" in NOTEBOOK.split("\n")[line - 1]) == ("complete", True)
    workers = "".join(p.text for p in endpoint.prompts if "submit_results" in p.tools)
    assert ("Sales" in workers, "printed" in workers, PICTURE in workers) == (True, False, False)
    assert "some lines left out (notebook output in 1 file, notebook picture in 1" in report_of(run)


def test_a_picture_may_take_many_lines():
    data = {"image/svg+xml": ["<svg>", "</svg>"], "text/plain": ["A plot"]}
    assert pictures("a.ipynb", json.dumps(data, indent=1).split("\n")) == [("a.ipynb", 2, 5)]


def test_a_cell_cannot_hide_among_outputs():
    lines = ["{", ' "outputs": [', '  ], "source": [', '  "run()"', " ]", "}"]
    assert outputs("a.ipynb", lines) == [("a.ipynb", 2, 2)]


@pytest.mark.slow
def test_a_line_too_long_to_send_is_named_and_the_run_completes(audit, repo, endpoint):
    commit(repo, {"rows.json": LONG_LINE, "app/rows.py": f"a()\nb = {LONG_LINE}\nc()\n"})
    run = audit(take=["data"])

    assert (run.status, run.lines_read) == ("complete", 16)
    assert run.left_out == {"files": {"line too long": 1}, "parts": {"line too long": 1}}
    assert "are not read: app/rows.py:2-2, rows.json:1-1." in run.notices[0]
    assert "16 of 16 lines; 1 file and some lines left out" in report_of(run)
    assert "129999" not in sent(endpoint)


def test_a_change_may_add_a_long_line_of_data_but_not_of_code(audit, repo):
    git(repo, "switch", "-c", "topic")
    commit(repo, {"rows.json": LONG_LINE})
    assert audit(diff="main").status == "complete"
    commit(repo, {"app/maths.py": f"eval(x); b = {LONG_LINE}\n"})
    run = audit(diff="main")
    assert (run.status, "made app/maths.py unreadable" in run.reason) == ("incomplete", True)


def test_a_run_from_before_take_is_carried_into_the_same_scope_only(audit, queue_run):
    first = audit()
    del first.frozen_options["take"]
    Run.objects.filter(pk=first.pk).update(frozen_options=first.frozen_options)
    assert queue_run(incremental=True).previous == first
    assert queue_run(incremental=True, take=["data"]).previous is None
