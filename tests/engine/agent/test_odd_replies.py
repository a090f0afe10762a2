import json

import pytest

from runs.execution import control
from runs.reporting.team_outputs import changed_files
from tests.support.endpoint import Say, error
from tests.support.swarm import drive

ARGUMENTS = {"path": "app/views.py", "old_text": "eval(", "new_text": "int("}
EDIT = f"<tool_call>{json.dumps({'name': 'edit_file', 'arguments': ARGUMENTS})}</tool_call>"
BROKEN = EDIT[:60]


def narrative_notices(run):
    return [text for text in run.notices if "narrative is missing" in text]


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_broken_call_is_asked_for_again_and_a_whole_one_carried_out(api, audit, endpoint):
    replies = iter([BROKEN, EDIT, "<think>Private.</think>Mended."])
    endpoint.script = lambda prompt: Say(next(replies))
    run = audit(agent="programmer", task="Mend it.", api=api)
    assert (run.status, list(changed_files(run))) == ("complete", ["app/views.py"])
    assert "not carried out" in endpoint.prompts[1].user[-1]
    assert run.agents.get().answer == "Mended."


@pytest.mark.parametrize(("text", "rounds"), [(BROKEN, 10), (EDIT, 1)])
def test_a_call_that_is_never_carried_out_ends_incomplete(text, rounds, audit, endpoint):
    endpoint.script = lambda prompt: Say(text)
    run = audit(agent="programmer", task="Mend it.", max_rounds=rounds)
    assert (run.status, len(endpoint.prompts), list(changed_files(run))) == ("incomplete", 3, [])
    assert "tool call as text" in run.reason


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (error(400, "Malformed"), "Malformed"),
        (error(400, "Not allowed", code="cyber_policy"), "Not allowed"),
        (Say("<think>Private."), "empty"),
        (Say("## Summ", cut_off=True), "cut off"),
        (Say(EDIT), "tool call as text"),
        (error(400, "The maximum context length is 32000 tokens."), "context length"),
    ],
)
def test_a_failed_synthesis_leaves_a_notice(reply, why, audit, model):
    model.synthesizer = lambda prompt: reply
    [notice] = narrative_notices(audit())
    assert why in notice


def test_a_narrative_written_on_resume_takes_the_notice_back(audit, model):
    model.synthesizer = model.verifier = lambda prompt: error(400, "Malformed")
    run = audit()
    assert narrative_notices(run)
    del model.synthesizer, model.verifier
    control.resume(run, None)
    assert narrative_notices(drive(run)) == []


def test_calls_past_a_turns_cap_are_answered_and_not_carried_out(audit, team_model):
    writes = [("write_file", {"path": f"f{n}", "content": "x"}) for n in range(66)]
    team_model.turns = {"programmer": [Say(calls=writes)]}
    run = audit(agent="programmer", task="Write them.")
    assert (run.status, set(changed_files(run))) == ("complete", {f"f{n}" for n in range(64)})
    refused = ["not carried out" in told for told in team_model.told("programmer")]
    assert refused == [False] * 64 + [True] * 2


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_tools_stay_listed_beside_a_history_of_calls_and_cannot_be_used(api, audit, endpoint):
    look, edit = ("read_file", {"path": "README.md"}), ("edit_file", ARGUMENTS)
    replies = iter([Say(calls=[look]), Say(calls=[edit]), Say("Not mended.")])
    endpoint.script = lambda prompt: next(replies)
    run = audit(agent="programmer", task="Mend it.", max_rounds=2, api=api)
    first, *closing = endpoint.prompts
    assert [(p.forbidden, p.body["tool_choice"]) for p in closing] == [(first.tools, "none")] * 2
    assert (run.agents.get().answer, list(changed_files(run))) == ("Not mended.", [])


def test_an_agent_with_no_tools_that_calls_one_is_still_sent_a_list(audit, model, endpoint):
    invented = Say(calls=[("search", {})])
    model.synthesizer = lambda prompt: Say("Summary.") if prompt.used else invented
    assert narrative_notices(audit()) == []
    last = endpoint.prompts[-1]
    assert (list(last.forbidden), last.body["tool_choice"]) == (["no_tool"], "none")
