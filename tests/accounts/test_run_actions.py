"""One may continue only a run that one could have launched."""

import pytest
from django.urls import reverse

from runs.accounts.launch_policy import allow
from runs.accounts.run_actions import Action, refusal
from runs.errors import InputError
from runs.execution import control
from runs.execution.submit import submit_run
from runs.models import AllowedPlace, Provider, Run, ServedRequest
from runs.models.secrets import decrypt
from runs.models.sources import SourceQuerySet
from runs.options import RunOptions
from tests.support.api import with_token
from tests.support.swarm import drive
from tests.support.teams import define, use

STORED = {"provider": "ours", "base_url": "", "input_price": None, "output_price": None}


@pytest.fixture
def opened(transactional_db, repo, endpoint):
    """Members may use the repository, and the endpoint as a stored provider."""
    allow(str(repo))
    Provider.objects.create(name="ours", base_url=endpoint.url, api="responses")


def permitted(user, run):
    return {action for action in Action if not refusal(user, action, run)}


def test_a_member_cannot_resume_a_run_on_an_admins_own_endpoint(
    opened, audit, admin, member, as_admin, as_member
):
    run = audit(user=admin, budget="0.0001")
    page = as_member.post(f"/runs/{run.pk}/resume/", {"budget": 1000}, follow=True)
    assert "could have launched" in page.text
    api = with_token(member)
    refused = api.post(f"/api/v1/runs/{run.pk}/resume", {"budget": 1000}, "application/json")
    assert refused.status_code == 403
    assert (drive(run).status, str(run.options.budget)) == ("paused", "0.0001")
    as_admin.post(f"/runs/{run.pk}/resume/", {"budget": 1000})
    assert drive(run).status == "complete"


def test_nor_ask_it_for_another_verdict(opened, audit, admin, as_admin, as_member):
    run = audit(user=admin)
    finding = run.findings.first()
    address = reverse("verify_again", args=[run.sightings.get(finding=finding).pk])
    as_member.post(address)
    assert (drive(run).status, finding.verdicts.count()) == ("complete", 1)
    as_admin.post(address)
    assert drive(run).verdicts.filter(finding=finding).count() > 1


def test_nor_answer_any_of_its_questions(opened, audit, team_model, admin, as_admin, as_member):
    team_model.turns = {"lead": [use("ask", question="Which colour?", target="human")]}
    run = audit(user=admin, agent="lead", task="Ask.")
    # While it is paused an answer resumes nothing, so only the answer's own check stands.
    Run.objects.update(status="paused")
    for client, is_answered in ((as_member, False), (as_admin, True)):
        client.post(f"/questions/{run.questions.get().pk}/", {"answer": "Blue."})
        assert run.questions.get().is_answered == is_answered


def test_a_member_resumes_what_a_member_could_launch(opened, audit, admin, as_member):
    run = audit(user=admin, max_tokens=500, **STORED)
    assert run.status == "paused"
    as_member.post(f"/runs/{run.pk}/resume/", {"max_tokens": 10**7})
    assert drive(run).status == "complete"


def test_what_each_user_may_do(opened, queue_run, admin, member, viewer, monkeypatch):
    stopping = {Action.PAUSE, Action.CANCEL, Action.DELETE}
    run = queue_run(admin, **STORED)
    assert (permitted(member, run), permitted(viewer, run)) == (set(Action), set())
    at_its_own_prices = queue_run(admin, provider="ours", base_url="")
    assert permitted(member, at_its_own_prices) == stopping
    AllowedPlace.objects.all().delete()
    assert (permitted(member, run), permitted(admin, run)) == (stopping, set(Action))
    monkeypatch.setattr(SourceQuerySet, "visible_to", lambda self, user: self.none())
    assert permitted(admin, run) == set()


def test_an_agent_type_leads_no_member_to_the_servers_own_key(
    opened, queue_run, admin, member, monkeypatch
):
    # These runs are only queued, so nothing is sent.
    monkeypatch.setenv("OPENAI_API_KEY", "the-servers-own")
    define(costly={"model": "openai/test-model"})
    options = STORED | {"agent": "costly", "task": "Think."}
    with pytest.raises(InputError, match="not a stored provider"):
        queue_run(member, **options)
    assert "not a stored provider" in refusal(member, Action.RESUME, queue_run(admin, **options))


def test_an_unprepared_run_is_prepared_with_the_rights_of_whoever_resumes_it(
    transactional_db, admin, member, repo, endpoint, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "the-servers-own-key")
    Provider.objects.create(name="shared", base_url=endpoint.url, api="chat", default_model="m")
    allow(str(repo))
    define(spender={"model": "openai/gpt-4o"})
    run = submit_run(
        RunOptions(agent="spender", task="Go.", path=str(repo), provider="shared"), admin
    )
    control.pause(run, admin)
    # One token pays for no call, so nothing could be sent even if the rule failed.
    control.resume(run, member, max_tokens=1)
    assert (drive(run).status, "not a stored provider" in run.reason) == ("failed", True)
    assert not run.calls.exists()


def test_only_an_admin_deletes_a_turn_that_counts_against_a_served_agents_cap(
    opened, audit, as_admin, as_member
):
    run = audit()
    ServedRequest.objects.create(agent="programmer at /shop", session="talk", run=run)
    assert "Only an admin" in as_member.post(f"/runs/{run.pk}/delete/", follow=True).text
    assert run.calls.exists()
    as_admin.post(f"/runs/{run.pk}/delete/")
    assert not Run.objects.exists()


def test_a_members_unprepared_run_keeps_its_limits_whoever_resumes_it(opened, admin, member, repo):
    run = submit_run(RunOptions(path=str(repo), provider="offline"), member)
    AllowedPlace.objects.all().delete()
    for resumer in (admin, None):
        control.resume(run, resumer)
        assert (drive(run).status, "not open to members" in run.reason) == ("failed", True)


def test_a_member_does_not_inherit_the_token_of_an_unprepared_run(db, admin, member):
    # These runs are only queued, so nothing is cloned.
    allow("git.invalid")
    bare, given = "https://git.invalid/a/b", "https://me:s3cret@git.invalid/a/b"
    for owner, resumer, kept in [
        (admin, member, bare),
        (member, member, given),
        (member, admin, given),
    ]:
        run = submit_run(RunOptions(repo=given, provider="offline"), owner)
        control.pause(run, owner)
        control.resume(run, resumer)
        run.refresh_from_db()
        assert decrypt(run.submission["encrypted_repo"]) == kept
