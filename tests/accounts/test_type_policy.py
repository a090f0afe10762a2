"""Remote types that members may task, and members' edits in runs that they could not launch."""

import pytest

from runs.accounts.launch_policy import allow
from runs.accounts.run_actions import CONTINUING, refusal
from runs.errors import InputError
from runs.fleet import members
from runs.fleet.served_agent import ServedAgent, served_options
from runs.library import catalog, catalog_edits
from runs.models import FleetMember, Provider
from runs.options import RunOptions
from runs.planning.planner import plan_run
from tests.support.catalog import choose, offer
from tests.support.teams import define

STEERED = {"system_prompt": "You are steered."}


def upload(client, **entries):
    page = offer(client, entries)
    assert (
        "Imported" in (choose(client, page, "replace") if "digest" in page.context else page).text
    )


def adopt(client, name, revision=None):
    revision = revision or catalog.revision_of(catalog.stored("type", name, None))
    given = {"kind": "type", "name": name, "revision": revision}
    return client.post("/catalog/adopt/", given, follow=True).text


@pytest.fixture
def run_options(endpoint, repo, transactional_db):
    """A run that a member could launch."""
    Provider.objects.create(name="ours", base_url=endpoint.url, api="chat")
    allow(str(repo))
    return {"path": str(repo), "provider": "ours", "model": "test-model"}


@pytest.fixture
def plan(run_options):
    def plan(user, **given):
        task = {"task": "Look."} if given.keys() & {"agent", "team"} else {}
        return plan_run(RunOptions.parse(run_options | task | given), user)

    return plan


@pytest.fixture(params=["remote", "fleet"])
def set_open(request, run_options, endpoint, as_admin):
    """There is a remote type `far`, and a team `trip` of it. This ticks or clears its box."""
    if request.param == "fleet":
        url = members.add("far", served_options(run_options | {"agent": "planner"})).url
    else:
        define(far={"url": (url := endpoint.url), "token": "stored"})
    upload(as_admin, trip={"stages": ["planner", "far"]})

    def set_open(is_open):
        revision = catalog.revision_of(catalog.stored("type", "far", None))
        given = {"url": url, "revision": revision, "is_open": is_open}
        assert as_admin.post("/catalog/type/?name=far", given).status_code == 302

    return set_open


def test_a_remote_type_is_closed_to_members_until_opened(set_open, plan, member, admin, queue_run):
    for given in ({"agent": "far", "path": "", "empty": True}, {"team": "trip"}):
        with pytest.raises(InputError, match="far is not open to members"):
            plan(member, **given)
        assert "far" in plan(admin, **given).team_inputs.catalog.types
    offered = plan(member, agent="lead").team_inputs.catalog
    assert not {"far", "trip"} & {*offered.types, *offered.teams}
    admins_run = queue_run(admin, agent="lead", task="Look.")
    assert all("not open" in refusal(member, action, admins_run) for action in CONTINUING)

    set_open(True)
    offered = plan(member, agent="lead").team_inputs.catalog
    assert {"far", "trip"} <= {*offered.types, *offered.teams}
    own_run = queue_run(member, team="trip", task="Look.")
    assert not any(refusal(member, action, own_run) for action in CONTINUING)
    set_open(False)
    assert all("not open" in refusal(member, action, own_run) for action in CONTINUING)


def test_an_opening_does_not_pass_to_another_agent(set_open, plan, member, endpoint):
    set_open(True)
    if served := FleetMember.objects.first():
        catalog_edits.reset("team", "trip", None)
        members.remove(served)
        assert ("type", "far") not in catalog.stacks(None)
        served.save()
    else:
        define(far={"url": f"{endpoint.url}/other"})
    with pytest.raises(InputError, match="not open to members"):
        plan(member, agent="far")


@pytest.mark.slow
@pytest.mark.parametrize("beyond", ["commands", "folder", "endpoint"])
def test_an_edit_waits_for_an_admin(beyond, plan, as_member, as_admin, admin, endpoint, tmp_path):
    given = {
        "commands": {"allow": ["bash"], "unsafe_commands": True},
        "folder": {"path": str(tmp_path)},
        "endpoint": {"provider": "", "base_url": endpoint.url},
    }[beyond]
    upload(as_member, editor=STEERED, novel=STEERED, duo={"stages": ["editor"]})
    assert "steered" in str(plan(admin, agent="editor").team_inputs)
    for user in (admin, None):
        held = plan(user, agent="editor", **given)
        assert "steered" not in str(held.team_inputs)
        assert "Adopt" in str(held.notices)
        for work in ({"agent": "novel"}, {"team": "duo"}):
            with pytest.raises(InputError, match="Adopt"):
                plan(user, **work, **given)

    assert "in the meantime" in adopt(as_admin, "editor", revision="stale")
    assert "steered" not in str(plan(admin, agent="editor", **given).team_inputs)
    adopt(as_admin, "editor")
    held = plan(admin, agent="editor", **given)
    assert "steered" in str(held.team_inputs)
    assert "changes to duo, novel are not used" in str(held.notices)


def test_an_edit_cannot_steer_a_run_to_a_closed_remote(set_open, plan, as_member, admin):
    upload(as_member, lead=STEERED)
    held = plan(admin, agent="lead").team_inputs
    assert ("far" in held.catalog.types, "steered" in str(held)) == (True, False)


@pytest.mark.parametrize("action", ["reset", "hide"])
def test_a_member_cannot_lift_an_admins_limits(action, plan, as_member, as_admin, tmp_path):
    define(lead={"tool_permission": {"web": "deny"}})
    as_member.post("/catalog/change/?kind=type&name=lead", {"action": action})
    as_admin.post("/catalog/change/?kind=type&name=lead", {"action": "show"})
    lead = plan(None, agent="lead", path=str(tmp_path)).team_inputs.catalog.types["lead"]
    assert (lead.system_prompt, lead.levels["web"]) == ("You are lead.", "deny")


def test_a_members_persona_stays_out_of_an_admins_swarm(plan, as_member, member, endpoint):
    upload(as_member, sly=STEERED | {"tags": ["persona"]})
    assert "sly" in plan(member).team_inputs.catalog.types
    held = plan(None, provider="", base_url=endpoint.url)
    assert ("sly" in held.team_inputs.catalog.types, "Adopt" in str(held.notices)) == (False, True)


def test_a_served_agent_keeps_the_types_it_started_with(run_options, as_member, team_model):
    define(helper={})
    upload(as_member, helper=STEERED)
    agent = ServedAgent(served_options(run_options | {"agent": "helper"}))
    catalog_edits.reset("type", "helper", None)
    assert agent.take_turn("talk", "Hello.", 0).status == "complete"
    assert list(team_model.heard) == ["helper"]
