"""The receipt, against the requests that really arrived. Each line has a mark of its own."""

import json
import re

import pytest

from runs.engine.agent.caller import NOT_SENT
from runs.models import Provider
from runs.reporting import receipt_words
from runs.reporting.outputs import outputs
from tests.support.endpoint import Drop, Say, ScriptedEndpoint, error
from tests.support.repos import make_repo
from tests.support.site import signed_in
from tests.support.swarm import drive, finding, prompts_of, submit, verdict
from tests.support.teams import define, use

# The mark in the place of each @ says its file and line.
TEXTS = {
    "app": '"""@"""\nfrom lib import helper  # @\ndef view_@(q):\n    return eval(helper(q))  # @',
    "lib": "a = '@'\ndef helper(q):  # @\n    return q  # @\ndef other(q):  # @\n    pass  # @",
    "far": f"from lib import other  # @\nother('@{'x' * 300}')\nb = '@'",
    "keys": "a = '@'\ntoken = '@ or so'\nb = '@'",
    "wide": f"a = '@{'x' * 40_000}'\nb = '@'",
    "data": "\n".join(["a = '@'"] * 30),
}


@pytest.fixture
def repo(tmp_path):
    files = {
        f"{name}.py": "".join(
            line.replace("@", f"MARK_{name}_{number}_") + "\n"
            for number, line in enumerate(text.split("\n"), 1)
        )
        for name, text in TEXTS.items()
    }
    return make_repo(tmp_path, files)


def arrived(server):
    marks = re.findall(r"MARK_([a-z]+)_(\d+)_", json.dumps([p.body for p in server.prompts]))
    return {(f"{name}.py", int(number)) for name, number in marks}


def receipt(run):
    return {to["address"]: to for to in json.loads(outputs(run)["sent.json"](run))["addresses"]}


def listed(to):
    return {(f["path"], n) for f in to["files"] for a, b in f["ranges"] for n in range(a, b + 1)}


def read(first, last):
    return "read_file", {"path": "data.py", "start_line": first, "end_line": last}


@pytest.mark.slow
def test_a_swarms_receipt_is_the_lines_that_arrived(audit, model, endpoint, admin_user):
    looks = [
        read(2, 3),
        ("read_file", {"path": "wide.py"}),
        ("grep", {"pattern": "data_10_", "context": 1}),
        ("find_definition", {"name": "other"}),
        ("run_sast", {"path": "keys.py"}),
    ]
    flaw = finding("app.py", 4, "return eval(helper(q))")
    model.tasks = ["Read app.py."]
    model.worker = lambda prompt: submit(flaw) if prompt.used else Say(calls=looks)
    # No later call carries the result of this read.
    model.verifier = lambda prompt: Say(calls=[read(20, 21), *verdict(True).calls])
    run = audit(include=["app.py"], verifier_model="skeptic")
    [to] = receipt(run).values()
    assert listed(to) == arrived(endpoint)
    assert {("wide.py", 1), ("data.py", 9), ("far.py", 2), ("keys.py", 2)} <= listed(to)
    assert run.toolcalls.filter(result__contains="MARK_data_20_").exists()
    assert (to["address"], to["calls"]) == (endpoint.url, len(endpoint.prompts))
    assert to["models"] == ["skeptic", "test-model"]
    assert prompts_of("synthesizer", endpoint)

    client = signed_in(admin_user)
    link = f"/runs/{run.pk}/coverage/?path=data.py"
    assert f'{link}&amp;page=1#L9"' in client.get(f"/runs/{run.pk}/sent/").text
    assert "MARK_data_9_" in client.get(link).text

    assert not {receipt_words.UNRECORDED, receipt_words.OLD_CODE} & set(to["also"])
    run.toolcalls.filter(name="run_sast").update(spans=[])  # As 1.0.0 stored it.
    assert receipt_words.UNRECORDED in receipt(run)[endpoint.url]["also"]


@pytest.mark.slow
def test_a_rechecks_old_code_is_told_in_words(audit, model, endpoint, repo):
    audit(include=["app.py"])
    (repo / "app.py").write_text("def view(q):\n    return int(q)\n")
    assert receipt_words.OLD_CODE in receipt(audit(include=["app.py"]))[endpoint.url]["also"]


def test_a_refused_map_was_sent_and_a_call_held_back_was_not(audit, model, endpoint):
    model.orchestrator = lambda prompt: error(401, "Bad key")
    run = audit()
    # The map takes only the names from these two lines, and so not their marks.
    assert "lib.py 5 helper other" in endpoint.prompts[0].user[0]
    assert arrived(endpoint) == {("app.py", 1)}
    assert listed(receipt(run)[endpoint.url]) == {("app.py", 1), ("lib.py", 2), ("lib.py", 4)}
    run.calls.update(error=NOT_SENT)
    assert receipt(run) == {}


def test_a_teams_receipt_keeps_addresses_apart(
    queue_run, team_model, endpoint, monkeypatch, admin_user
):
    drops = [Drop()]

    def scout(prompt):
        if not prompt.used:
            return Say(calls=[read(5, 6), read(7, 8), ("web_search", {"query": "eval"})])
        return drops.pop() if drops else Say("Done.")

    with ScriptedEndpoint(scout) as other, ScriptedEndpoint(scout) as search:
        monkeypatch.setenv("SWARMWEB_SEARXNG_URL", search.url.replace("//", "//me:hunter2@"))
        Provider.objects.create(name="other", base_url=other.url, api="chat")
        define(
            lead={"permissions": {"*": "allow"}},
            scout={"model": "other/small", "permissions": {"*": "allow"}},
        )
        team_model.turns["lead"] = [
            Say(calls=[read(1, 2)]),
            use("delegate", type="scout", task="Look."),
        ]
        run = drive(queue_run(agent="lead", task="Look.", allow=["web"]))
    monkeypatch.delenv("SWARMWEB_SEARXNG_URL")
    found = receipt(run)
    assert found.keys() == {endpoint.url, other.url, search.url}
    for server in (endpoint, other):
        assert listed(found[server.url]) == arrived(server)
        assert found[server.url]["calls"] == len(server.prompts)
    assert found[other.url]["files"] == [{"path": "data.py", "ranges": [[5, 8]]}]
    assert (found[search.url]["kind"], found[search.url]["calls"]) == ("search", 1)
    assert "MARK_data_5_" in signed_in(admin_user).get(f"/runs/{run.pk}/sent/?path=data.py").text


def test_a_remote_type_is_listed_with_its_tasks(queue_run, endpoint):
    define(away={"url": endpoint.url})
    [to] = receipt(drive(queue_run(agent="away", task="Look."))).values()
    assert (to["address"], to["kind"], to["calls"]) == (endpoint.url, "remote type", 1)


def test_an_offline_run_sends_nothing(audit):
    run = audit(provider="offline", base_url="", model="", include=["keys.py"])
    assert run.calls.exists()
    assert receipt(run) == {}
