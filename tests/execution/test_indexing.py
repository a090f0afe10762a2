import threading
from functools import cache
from itertools import count

import pytest

from runs.engine.code.index import parsing
from runs.engine.code.secrets import detection
from runs.engine.swarm import dispatching
from runs.execution.delete import delete_run
from runs.execution.submit import submit_run
from runs.models import BlobIndex
from runs.options import RunOptions
from runs.sources import indexing
from runs.sources.snapshots import load_workspace
from tests.support.endpoint import Say
from tests.support.repos import commit, make_workspace
from tests.support.swarm import drive, prompts_of

CRASH = ("sh", "-c", "kill -SEGV $$")


def test_a_blob_is_parsed_once_for_each_version_and_its_index_goes_with_it(audit, monkeypatch):
    run = audit()
    workspace = load_workspace(run.snapshot)
    with monkeypatch.context() as patch:
        patch.setattr(parsing, "COMMAND", CRASH)
        assert indexing.load_index(workspace).enclosing("app/views.py", 5).name == "search"
        patch.setattr(indexing, "VERSION", indexing.VERSION + 1)
        assert indexing.load_index(workspace).enclosing("app/views.py", 5) is None
    assert BlobIndex.objects.count() == 3
    delete_run(run, None)
    assert not BlobIndex.objects.exists()


@pytest.mark.django_db
def test_a_file_that_is_not_stored_is_indexed_all_the_same():
    assert indexing.load_index(make_workspace({"a.py": "def a(): ..."})).definitions("a")
    assert not BlobIndex.objects.exists()


def test_a_parser_that_crashes_does_not_fail_the_run(audit, monkeypatch):
    monkeypatch.setattr(parsing, "COMMAND", CRASH)
    assert (audit().status, BlobIndex.objects.count()) == ("complete", 0)


def test_a_large_source_is_planned_while_it_is_parsed(audit, model, monkeypatch):
    planned, plan, parse, indexed_by_then = (
        threading.Event(),
        model.orchestrator,
        indexing.parse,
        [],
    )
    monkeypatch.setattr("runs.execution.indexing.MOST_AWAITED_BYTES", 0)
    monkeypatch.setattr(indexing, "parse", lambda *given: planned.wait(30) and parse(*given))
    model.orchestrator = lambda prompt: planned.set() or plan(prompt)
    cut = dispatching.cut

    def noting_cut(*given, index):
        indexed_by_then.append(bool(index.definitions("search")))
        return cut(*given, index=index)

    monkeypatch.setattr(dispatching, "cut", noting_cut)
    assert (audit().status, indexed_by_then) == ("complete", [True, True])


def test_parsing_begins_before_the_search_for_secrets_and_only_redacted_files_are_parsed_again(
    transactional_db, run_options, repo, monkeypatch
):
    commit(repo, {"db.py": 'PASSWORD = "hunter2"\n'})
    begun, parse, scan, parsed = threading.Event(), indexing.parse, detection.scan, []

    def noting_parse(workspace, paths, checkpoint):
        parsed.append(paths)
        begun.set()
        return parse(workspace, paths, checkpoint)

    monkeypatch.setattr(indexing, "parse", noting_parse)
    monkeypatch.setattr(detection, "scan", lambda files: begun.wait(30) and scan(files))
    assert drive(submit_run(RunOptions.parse(run_options), None)).status == "complete"
    assert parsed == [["app/maths.py", "app/views.py", "db.py", "jobs/queue.py"], ["db.py"]]


@pytest.mark.django_db
def test_a_parser_is_stopped_in_mid_batch_and_another_run_then_parses_for_itself(monkeypatch):
    workspace, ahead = make_workspace({"a.py": "def stopped(): ..."}), indexing.ParsingAhead()
    writing, checkpoint, checks = threading.Event(), ahead._checkpoint, count()

    def noting_checkpoint():
        if next(checks):
            writing.set()
        checkpoint()

    with monkeypatch.context() as patch:
        patch.setattr(parsing, "COMMAND", ("yes",))
        patch.setattr(ahead, "_checkpoint", noting_checkpoint)
        ahead.begin(RunOptions(path="."), workspace)
        assert writing.wait(30)
    # Its first checkpoint comes while it waits for the other run's parser.
    other = indexing.Indexing(workspace)
    assert other.build(other.parse(cache(ahead.close))).definitions("stopped")


def test_agents_hear_of_imports_and_of_what_was_left_out(audit, repo, model, endpoint):
    commit(repo, {"db.py": "rows = []\n", "tests/test_db.py": "rows = 1\n"})
    read = model.worker
    model.worker = lambda p: read(p) if p.used else Say(calls=[("grep", {"pattern": "rows"})])
    audit()
    task = prompts_of("orchestrator", endpoint)[0].user[0]
    assert "app/views.py -> db.py" in task
    assert "test: 1 file (tests/)" in task
    [found] = prompts_of("worker", endpoint)[-1].outputs
    assert "db.py:1|rows = []\n[Hidden in tests and vendored code: 1." in found
