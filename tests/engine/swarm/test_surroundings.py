"""Agents are sent the code that they would otherwise have to look up."""

import pytest

from runs.engine.code.spans import Span, subtract
from runs.engine.code.surroundings import surroundings
from tests.support.repos import build_index, commit, make_repo, make_workspace
from tests.support.swarm import prompts_of, shown_lines, submit

FILLER = "".join(
    f"\n\ndef other_{n}():\n    return {n} * 'some words to fill a line'\n" for n in range(90)
)
APP = {
    "urls.py": "import views\n\nroutes = [path('find', views.find)]\n",
    "views.py": "from guards import staff_only\nfrom store import query\n\n\n@staff_only\n"
    f"def find(request):\n    return query(request.text)\n{FILLER}",
    "guards.py": f"def staff_only(view):\n    return require('staff', view)\n{FILLER}",
    "store.py": "def query(text):\n"
    + "    text = text.strip()\n" * 50
    + f"    return eval(text)\n{FILLER}",
}


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path, APP)


def shown(prompt):
    return {(path, text.strip()) for path, _, text in shown_lines(prompt.user[0])}


def test_a_verifier_gets_the_function_its_callers_and_their_guards(audit, endpoint):
    audit()
    [prompt] = prompts_of("verifier", endpoint)
    assert {
        ("store.py", "def query(text):"),
        ("views.py", "@staff_only"),
        ("urls.py", "routes = [path('find', views.find)]"),
        ("guards.py", "return require('staff', view)"),
    } <= shown(prompt)
    assert "other_50" not in prompt.text
    assert "query (store.py) is used at: views.py:7." in prompt.text


def test_a_name_that_may_mean_another_function_is_marked():
    files = {
        "a.py": "def clean(text):\n    return eval(text)\n",
        "b.py": "def clean(text):\n    pass\n",
    }
    workspace = make_workspace(files | {"c.py": "def view(text):\n    return clean(text)\n"})
    found = surroundings([Span("a.py", 2, 2)], [], workspace, build_index(workspace), 5000)
    assert "c.py:2 (ambiguous" in found.remarks[0]


@pytest.mark.parametrize("room", [100, 400, 1500, 12_000])
def test_the_budget_holds_and_the_claimed_line_comes_first(room):
    workspace, place = make_workspace(APP), Span("store.py", 52, 52)
    spans = surroundings([place], [], workspace, build_index(workspace), room).spans
    assert sum(map(workspace.size, spans)) <= room
    assert subtract([place], spans) == []


def test_a_worker_gets_outside_definitions_which_do_not_count_as_read(audit, model, endpoint):
    model.tasks = ["Read views.py."]
    run = audit(max_agents=1)
    [prompt] = prompts_of("worker", endpoint)
    assert ("guards.py", "def staff_only(view):") in shown(prompt)
    assert prompt.user[0].startswith("Your task, for the source below:\nRead views.py.")
    assert {read.path for read in run.reads.all()} == {"views.py"}


@pytest.mark.slow
@pytest.mark.parametrize("incremental", [True, False])
@pytest.mark.parametrize(("added", "verifiers"), [("store.query(text)", 1), ("print(text)", 0)])
def test_a_kept_verdict_falls_when_its_function_gains_a_caller(
    audit, repo, model, endpoint, incremental, added, verifiers
):
    audit()
    commit(repo, {"public.py": f"import store\n\n\ndef anyone(text):\n    return {added}\n"})
    model.worker = lambda prompt: submit()
    endpoint.prompts.clear()
    assert audit(incremental=incremental).findings.get().verification == "confirmed"
    assert len(prompts_of("verifier", endpoint)) == verifiers
