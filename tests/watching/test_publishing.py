import random
from base64 import b64decode
from uuid import uuid4

import pytest

from runs import outbox
from runs.errors import InputError
from runs.execution.submit import submit_run
from runs.hosts.gitea import Gitea
from runs.hosts.records import HostError
from runs.models import Delivery, GitHost, HostedRepository, Publication, Run
from runs.options import RunOptions
from runs.planning.planner import plan_run
from runs.sources.ingest import identify
from runs.sources.saved import remember_source
from runs.watching.deliveries import HANDLERS
from runs.watching.publishing.patching import change_of
from tests.support.cases import VIEWS, case_in, state_of
from tests.support.repos import write_files
from tests.support.secrets import token
from tests.support.server import wait_until
from tests.support.swarm import PROJECT, drive
from tests.support.teams import TeamModel, use

SECRET = token(random.Random(1), is_github=False)
FLAWED = f'KEY = "{SECRET}"\n\n\ndef search(request):\n    return eval(request.query)\n'


@pytest.fixture
def draft(endpoint, model, run_options):
    def draft(case, new_text="int(", **options):
        endpoint.script = TeamModel()
        edit = use("edit_file", path=VIEWS, old_text="eval(", new_text=new_text)
        endpoint.script.turns = {"programmer": [edit]}
        options = RunOptions.parse(run_options | {"team": "fix", "task": "Fix it."} | options)
        fix = drive(submit_run(plan_run(options, None), None, fixing=case))
        endpoint.script = model
        return fix

    return draft


def attach(source, url, name="acme/shop", secret="a-token"):
    host = GitHost(kind="gitea", url=url)
    host.token = secret
    host.save()
    return HostedRepository.objects.create(source=source, host=host, name=name)


def on_gitea(gitea, private):
    name = gitea.make_repository(PROJECT | {VIEWS: FLAWED}, private)
    place = {"path": "", "repo": f"{gitea.url}/{name}.git"}
    source = remember_source(identify(RunOptions.parse(place)))
    return attach(source, gitea.url, name, gitea.token), place


def send():
    Delivery.objects.update(retry_at=None)
    for thread in outbox.send_due(HANDLERS):
        thread.join()


def pane(client, case):
    return client.get(f"/sightings/{case.sightings.last().pk}/").text


def break_once(monkeypatch, method, after_writing):
    real = getattr(Gitea, method)

    def broken(*arguments):
        monkeypatch.setattr(Gitea, method, real)
        if after_writing:
            real(*arguments)
        raise HostError("The host did not answer.")

    monkeypatch.setattr(Gitea, method, broken)


@pytest.mark.slow
def test_only_what_may_be_opened_is_queued_and_only_once(audit, draft, as_member, as_viewer):
    case = case_in(audit(), VIEWS)
    as_member.post(f"/cases/{case.pk}/issue/")
    assert "Open an issue" not in pane(as_member, case)
    hosted = attach(case.source, "https://git.example.com")
    attempt = draft(case, "eval(  ")
    answer = as_member.post(f"/runs/{attempt.pk}/pull-request/", follow=True)
    assert "Only a finished fix that passed" in answer.text
    assert "Open a pull request" not in answer.text + pane(as_member, case)
    assert "Open an issue" not in pane(as_viewer, case)
    assert "only the case's number and a link" in pane(as_member, case)
    assert not Publication.objects.exists()

    for _ in range(2):
        as_member.post(f"/cases/{case.pk}/issue/")
    assert Publication.objects.count() == Delivery.objects.count() == 1
    assert "waiting to be opened" in pane(as_viewer, case)
    hosted.delete()
    send()
    assert "no longer connected" in pane(as_viewer, case)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("written", "words"),
    [(SECRET, "copies a secret"), ("__SECRET_key_0123abcd__", "placeholder")],
    ids=["secret", "placeholder"],
)
def test_a_patch_gains_no_secret_or_placeholder(audit, repo, written, words):
    write_files(repo, {"keys.py": f'KEY = "{SECRET}"\n'})
    run = audit()
    data = f'KEY = "{written}"\n'.encode()
    run.edits.create(id=uuid4(), number=0, agent=run.agents.first(), path=VIEWS, data=data)
    with pytest.raises(InputError, match=words):
        change_of(run, "Fix", run.created_at)


@pytest.mark.slow
def test_a_case_goes_from_an_issue_to_a_merged_fix(gitea, audit, draft, as_member, monkeypatch):
    hosted, place = on_gitea(gitea, private=True)
    api = f"/repos/{hosted.name}"
    run = audit(**place, send_secrets=True)
    finding = run.findings.get(path=VIEWS, line=5)
    case = finding.case
    said = f"@owner closes #1 ![a](/a.png) <b>b</b> www.example.com {SECRET}"
    run.findings.filter(pk=finding.pk).update(payload=finding.payload | {"description": said})

    as_member.post(f"/cases/{case.pk}/issue/")
    break_once(monkeypatch, "open_issue", after_writing=True)
    send()
    assert "did not answer. Swarmweb keeps trying" in pane(as_member, case)
    send()
    [issue] = gitea.api("GET", f"{api}/issues")
    assert issue["html_url"] in pane(as_member, case)
    assert f"/sources/{case.source_id}/?case={case.pk})" in issue["body"]
    assert "masked" in issue["body"]
    assert SECRET[-12:] not in issue["body"].replace("\u2060", "")

    fix = draft(case, **place)
    later = gitea.push(hosted.name, {"later.txt": "Later\n"})
    assert "Open a pull request" in as_member.get(f"/runs/{fix.pk}/changes/").text
    as_member.post(f"/runs/{fix.pk}/pull-request/")
    for after_writing in (False, True):
        break_once(monkeypatch, "open_pull_request", after_writing)
        send()
    send()
    [pull] = gitea.api("GET", f"{api}/pulls")
    assert pull["html_url"] in pane(as_member, case)
    assert (pull["merge_base"], pull["base"]["sha"]) == (fix.commit, later)
    pushed = gitea.api("GET", f"{api}/contents/{VIEWS}?ref={pull['head']['sha']}")
    assert b64decode(pushed["content"]).decode() == FLAWED.replace("eval(", "int(")

    wait_until(lambda: gitea.api("GET", f"{api}/pulls/{pull['number']}")["mergeable"])
    gitea.api("POST", f"{api}/pulls/{pull['number']}/merge", {"Do": "merge"})
    assert (state_of(case), gitea.api("GET", f"{api}/issues/1")["state"]) == ("open", "open")
    audit(**place)
    assert state_of(case) == "fixed"
    Run.objects.filter(pk=fix.pk).delete()
    assert pull["html_url"] in pane(as_member, case)


@pytest.mark.slow
def test_a_public_repository_learns_only_what_was_allowed(gitea, audit, draft, as_member):
    hosted, place = on_gitea(gitea, private=False)
    api = f"/repos/{hosted.name}"
    case = audit(**place).findings.get(path=VIEWS, line=5).case
    fix, consent = draft(case, **place), {"details_in_public": ""}
    as_member.post(f"/cases/{case.pk}/issue/", consent)
    as_member.post(f"/runs/{fix.pk}/pull-request/", consent)
    send()
    [issue] = gitea.api("GET", f"{api}/issues")
    assert issue["title"] == f"Swarmweb case {case.pk}"
    assert not any(word in issue["body"] for word in ("views", "eval", "high", "CWE"))
    assert "would show everyone the flaw" in pane(as_member, case)

    HostedRepository.objects.update(details_in_public=True)
    # From a page that was drawn before, and so gave no warning.
    as_member.post(f"/runs/{fix.pk}/pull-request/")
    send()
    assert len(gitea.api("GET", f"{api}/branches")) == 1
    assert "anyone can read all of this" in pane(as_member, case)
    as_member.post(f"/runs/{fix.pk}/pull-request/", consent)
    send()
    [pull] = gitea.api("GET", f"{api}/pulls")
    assert pull["title"] == f"Fix: Code injection in {VIEWS}"
