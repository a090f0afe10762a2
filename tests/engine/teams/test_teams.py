import subprocess

import pytest

from runs.engine.teams.records import Edit
from runs.errors import InputError
from runs.execution import control, questions
from runs.execution.db_writer import DbWriter
from runs.execution.lease import LeaseLost
from runs.library.catalog_files import import_layer
from runs.models import Memory, Run
from runs.reporting.team_outputs import changed_files, patch
from tests.support.endpoint import Say, error
from tests.support.repos import commit, git
from tests.support.site import user_named
from tests.support.swarm import PROJECT, drive, repeats
from tests.support.teams import define, use

VIEWS = "app/views.py"
MEND = use("edit_file", path=VIEWS, old_text="eval(", new_text="int(")


def apply(run, repo):
    subprocess.run(["git", "apply"], input=patch(run), cwd=repo, check=True)


def stages(run):
    return [agent.name for agent in run.agents.filter(parent=None)]


def test_the_programming_team_passes_on_its_second_round(audit, team_model, repo):
    team_model.turns, team_model.verdicts = {"programmer": [MEND]}, [False]
    run = audit(team="programming", task="Stop the injection.")
    looped = ["programmer", "tester", "code-reviewer"]
    assert (run.status, stages(run)) == ("complete", ["planner", *looped, *looped, "memory"])
    first, *_, again = team_model.heard["programmer"]
    assert all(text in first.text for text in ("Stop the", "planner has finished", "Follow this"))
    assert "The code-reviewer has finished." in again.user[0]
    for name in ("planner", "code-reviewer"):
        assert not {"write_file", "edit_file", "run_command"} & set(team_model.heard[name][0].tools)

    assert git(repo, "status", "--porcelain") == ""
    apply(run, repo)
    assert "int(request.query)" in (repo / VIEWS).read_text()


def test_the_writing_team_starts_from_nothing_and_remembers(audit, team_model):
    team_model.turns = {
        "writer": [use("write_file", path="bees.md", content="Bees dance [@frisch].\n")],
        "referencer": [use("write_file", path="bees.bib", content="@book{frisch}\n")],
    }
    options = {"team": "writing", "task": "Write about bees.", "path": "", "empty": True}
    run = audit(**options)
    assert (run.status, list(changed_files(run))) == ("complete", ["bees.bib", "bees.md"])
    audit(**options)
    assert Memory.objects.get().text in team_model.heard["researcher"][-1].user[0]


def test_work_that_never_gets_a_pass_ends_incomplete(audit, team_model):
    team_model.verdicts = [False] * 20
    run = audit(team="fix", task="Mend it.")
    assert (run.status, stages(run).count("programmer")) == ("incomplete", 3)


def test_a_failed_stage_stops_the_run_and_a_resume_starts_there(audit, team_model, endpoint):
    team_model.turns = {"tester": [error(400, "Malformed")]}
    run = audit(team="programming", task="Mend it.")
    assert (run.status, "Stage 3 (tester) failed" in run.reason) == ("incomplete", True)
    team_model.turns = {}
    control.resume(run, None)
    assert (drive(run).status, repeats(endpoint)) == ("complete", 0)


def test_delegation_nests_and_refuses_cycles_and_unknown_names(audit, team_model):
    team_model.turns = {
        "lead": [
            use("delegate", type="planner", task="Plan."),
            use("team", name="fix", task="Go."),
        ],
        "planner": [
            use("delegate", type="lead", task="You do it."),
            use("delegate", type="wizard", task="Magic."),
            use("delegate", typo=1),
            use("ask", question="Which file?", target="lead"),
            use("delegate", type="programmer", task="Edit it for me."),
        ],
    }
    run = audit(agent="lead", task="Mend it.")
    cycle, unknown, malformed, advice, answer = team_model.told("planner")
    assert "already in this chain" in cycle
    assert all("Valid names: code-reviewer, editor" in text for text in (unknown, malformed))
    assert (advice, answer) == ("The consultation has finished.", "The programmer has finished.")
    parents = [agent.parent.name for agent in run.agents.filter(name="programmer")]
    assert parents == ["planner", "lead"]
    # Below the planner, who may not edit, the programmer cannot either.
    assert ["edit_file" in prompt.tools for prompt in team_model.heard["programmer"]] == [
        False,
        True,
    ]


@pytest.mark.parametrize(("name", "at_once"), [("researcher", 2), ("programmer", 1)])
def test_only_delegates_that_cannot_edit_run_side_by_side(
    name, at_once, audit, team_model, endpoint
):
    calls = [("delegate", {"type": name, "task": task}) for task in ("One.", "Two.")]
    team_model.turns = {"lead": [Say(calls=calls)], name: [Say("Done.", delay=0.5)]}
    assert (audit(agent="lead", task="Go.").status, endpoint.peak) == ("complete", at_once)


@pytest.mark.parametrize("opted_in", [False, True])
def test_a_temporary_type_needs_the_run_to_opt_in(opted_in, audit, team_model):
    make = use("create_subagent", name="poet", system_prompt="You are poet.")
    team_model.turns = {"lead": [make, use("delegate", type="poet", task="Rhyme.")]}
    audit(agent="lead", task="Go.", temporary_types=opted_in)
    assert ("poet" in team_model.heard) == opted_in


def test_a_tool_set_to_ask_shows_its_diff_and_waits_without_a_worker(audit, team_model, endpoint):
    define(careful={"tool_permission": {"edit": "ask"}})
    team_model.turns = {"careful": [MEND, use("write_file", path="x", content="y")]}
    run = audit(agent="careful", task="Mend it.")
    assert (run.status, run.is_owned, changed_files(run)) == ("waiting", False, {})
    question = run.questions.get()
    assert "+    return int(request.query)" in question.text
    questions.answer(question, user_named("ada"), "", approves=True)
    with pytest.raises(InputError, match="already answered"):
        questions.answer(question, user_named("max"), "", approves=False)
    assert drive(run).status == "waiting"
    questions.answer(run.questions.last(), user_named("ada"), "Not that.", approves=False)
    assert (drive(run).status, list(changed_files(run))) == ("complete", [VIEWS])
    assert ("denied this. Not that." in team_model.told("careful")[1], repeats(endpoint)) == (
        True,
        0,
    )


def test_with_nobody_to_ask_the_agent_is_told(audit, team_model):
    team_model.turns = {"lead": [use("ask", question="May I?", target="human")]}
    assert audit(agent="lead", task="Go.", unattended=True).status == "complete"
    assert "no person to ask" in team_model.told("lead")[0]


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_kill_in_mid_edit_leaves_the_edit_made_once(
    is_stored, queue_run, team_model, monkeypatch
):
    team_model.turns = {
        "programmer": [use("edit_file", path=VIEWS, old_text="db", new_text="db, os")]
    }
    write = DbWriter._write

    def die_at_the_edit(self, rows):
        if is_stored or Edit not in rows:
            write(self, rows)
        if Edit in rows:
            raise LeaseLost

    with monkeypatch.context() as patched:
        patched.setattr(DbWriter, "_write", die_at_the_edit)
        run = drive(queue_run(agent="programmer", task="Import os."))
    assert (run.status, run.edits.exists()) == ("running", is_stored)
    Run.objects.update(lease_expires=None)
    assert drive(run).status == "complete"
    assert changed_files(run)[VIEWS][1].decode() == PROJECT[VIEWS].replace("db", "db, os")


def test_a_patch_keeps_each_files_bytes_and_line_ends(audit, team_model, repo):
    saved = {"win file.txt": b"\xef\xbb\xbfa\r\nb\r\nc", 'caf"é.txt': b"caf\xe9\nb\r\n", "z": b"b"}
    commit(repo, saved)
    calls = [("edit_file", {"path": p, "old_text": "b", "new_text": "x\ny"}) for p in saved]
    calls += [("write_file", {"path": p, "content": ""}) for p in ("new/empty", "../out", ".git/x")]
    team_model.turns = {"programmer": [Say(calls=calls)]}
    run = audit(agent="programmer", task="Edit.")
    apply(run, repo)
    assert [(repo / path).read_bytes() for path in (*saved, "new/empty")] == [
        b"\xef\xbb\xbfa\r\nx\r\ny\r\nc",
        b"caf\xe9\nx\ny\n",
        b"x\ny",
        b"",
    ]
    assert len(changed_files(run)) == 4


def test_a_type_may_have_a_model_of_its_own(audit, team_model, endpoint):
    endpoint.models = ("test-model", "small")
    define(cheap={"model": "small"})
    audit(agent="cheap", task="Go.")
    assert team_model.heard["cheap"][0].model == "small"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("level", "approves", "sent"),
    [("allow", None, 1), ("deny", None, 0), ("ask", False, 0), ("ask", True, 1)],
)
def test_a_remote_types_own_delegate_level_holds_in_a_team(
    level, approves, sent, audit, team_model, service
):
    service.answer = lambda request: (200, {"status": "ok", "content": "Done."})
    define(
        far={"url": service.url, "tool_permission": {"delegate": level}},
        boss={"tool_permission": {"delegate": "allow", "team": "allow"}},
    )
    import_layer({("team", "away"): {"stages": ["far"]}}, None)
    team_model.turns = {"boss": [use("team", name="away", task="Go.")]}
    run = audit(agent="boss", task="Go.")
    if level == "ask":
        assert (run.status, service.requests) == ("waiting", [])
        assert service.url in run.questions.get().text
        questions.answer(run.questions.get(), None, "", approves=approves)
        drive(run)
    assert (run.status, len(service.requests)) == ("complete", sent)
