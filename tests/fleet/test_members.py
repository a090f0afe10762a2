"""What the Fleet page says of a member, and its budget."""

import pytest

from runs.fleet import health, logs, members
from runs.fleet.served_agent import ServedAgent, served_options
from runs.models import FleetMember, Provider
from runs.options import RunOptions


@pytest.fixture
def add(transactional_db, run_options, service, settings, tmp_path):
    settings.HOME = tmp_path / "home"
    (settings.HOME / "fleet").mkdir(parents=True)
    service.answer = lambda request: (200, {"status": "ok"})

    def add(**given):
        served = members.add("one", served_options({"agent": "planner", **run_options, **given}))
        served.port = service.server_port
        served.save()
        return served

    return add


def state():
    [found] = health.check_all()
    return found.state


def test_a_member_without_its_folder_is_blocked(add, repo, as_viewer):
    add()
    assert "Healthy" in as_viewer.get("/fleet/").text
    repo.rename(repo.with_name("gone"))
    page = as_viewer.get("/fleet/").text
    assert ("Healthy" in page, "Its folder is gone" in page) == (False, True)


def test_a_member_without_its_provider_is_blocked(add, endpoint):
    provider = Provider.objects.create(name="ours", base_url=endpoint.url, api="chat")
    served = add()
    served.options |= {"provider": "ours", "base_url": ""}
    served.save()
    assert state() == "healthy"
    provider.delete()
    assert "There is no provider" in health.check_all()[0].reason


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cap", "nothing", "little", "plenty"),
    [("budget", "0", "0.002", "5"), ("max_tokens", "1", "2000", "900000")],
)
def test_a_spent_budget_blocks_until_it_is_raised(
    cap, nothing, little, plenty, add, as_admin, team_model
):
    served = add(max_output_tokens=200, **{cap: nothing})
    agent = ServedAgent(RunOptions.parse(served.options), served)
    assert state() == "blocked"
    as_admin.post("/fleet/one/edit/", {cap: little})
    assert state() == "healthy"
    assert agent.take_turn("talk", "Long words. " * 300, 0).status == "paused"
    assert "cannot pay for a call" in as_admin.get("/fleet/").text
    assert as_admin.post("/fleet/one/edit/", {cap: "lots"}).context["form"].errors[cap]
    assert as_admin.post("/fleet/one/edit/", {cap: plenty}).url == "/fleet/"
    assert state() == "healthy"
    assert agent.take_turn("talk", "Go.", 0).status == "complete"
    assert f"of {'$5.00' if cap == 'budget' else '900,000 tokens'}" in as_admin.get("/fleet/").text
    as_admin.post("/fleet/one/edit/", {cap: ""})
    assert "with no cap" in as_admin.get("/fleet/").text


def test_a_new_member_does_not_show_a_removed_ones_log(add, as_admin):
    logs.warn(FleetMember(name="one"), "Left behind")
    served = add()
    logs.warn(served, "Its own")
    page = as_admin.get("/fleet/one/log/").text
    assert ("Left behind" in page, "Its own" in page) == (False, True)
    as_admin.post("/fleet/change/", {"action": "remove:one"})
    assert not logs.path_of(served).exists()


def test_type_and_provider_are_lists(add, as_admin, endpoint):
    add()
    Provider.objects.create(name="ours", base_url=endpoint.url, api="chat")
    form = as_admin.get("/fleet/").context["form"]
    assert '<option value="planner"' in str(form["agent"])
    assert '<option value="one"' not in str(form["agent"])
    assert '<option value="ours"' in str(form["provider"])
