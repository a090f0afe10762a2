"""Who sees a restricted source, and the ways around it. No address here is contacted."""

import json

import pytest
from django.contrib.auth.models import Group

from runs.accounts.access import set_access
from runs.accounts.launch_policy import allow
from runs.accounts.type_policy import closed_to
from runs.engine.catalog.types import AgentType
from runs.errors import Forbidden, InputError
from runs.execution.submit import submit_run
from runs.fleet import members
from runs.fleet.served_agent import served_options
from runs.models import Case, CatalogEntry, OpenRemote, Provider, Run, Source, User
from runs.models.sources import source_labels
from runs.options import RunOptions
from runs.planning.planner import plan_run, preview
from runs.sources.ingest import identify
from tests.support.api import with_token
from tests.support.repos import git, make_repo, write_files

FILES = {"app/a.py": "print(1)\n", "docs/b.py": "print(2)\n"}
REMOTE = "https://git.invalid/acme/vault.git"
REFUSED = "^That source is not open to you"


def offline(**options):
    return RunOptions(provider="offline", **{name: str(v) for name, v in options.items()})


def launch(folder, user=None):
    return submit_run(offline(path=folder), user).source


def sees(user, source):
    is_visible = Source.objects.visible_to(user).contains(source)
    assert is_visible != Source.objects.hidden_from(user).contains(source)
    assert is_visible == Source.objects.get(pk=source.pk).audience().contains(user)
    return is_visible


@pytest.fixture
def folder(tmp_path, db):
    allow(str(tmp_path))
    allow("git.invalid")
    allow("git.invalid:3000")
    made = make_repo(tmp_path / "code", FILES, "vault")
    git(made, "remote", "add", "origin", REMOTE)
    return made


@pytest.fixture
def vault(folder, admin):
    source = launch(folder)
    set_access(source, admin, restricted=True)
    return source


def test_a_source_is_listed_once_however_many_ways_lead_in(
    vault, admin, member, viewer, django_assert_num_queries
):
    for name in ("red", "blue"):
        member.groups.create(name=name)
    assert [sees(user, vault) for user in (admin, member, viewer)] == [True, False, False]
    set_access(vault, admin, users=["MAX", "ada"], groups=["red", "blue"])
    with django_assert_num_queries(2):
        assert list(Source.objects.visible_to(member)) == [vault]
        assert Run.objects.visible_to(member).count() == 1
    set_access(vault, admin, users=[])
    assert sees(member, vault) and not sees(viewer, vault)
    member.groups.clear()
    assert not sees(member, vault)
    set_access(vault, admin, restricted=False)
    assert sees(viewer, vault)


def test_only_an_admin_sets_access_and_a_wrong_name_changes_nothing(vault, admin, member):
    with pytest.raises(Forbidden):
        set_access(vault, member, restricted=False)
    with pytest.raises(InputError, match="no group 'nope'"):
        set_access(vault, admin, users=["max"], groups=["nope"])
    assert not sees(member, vault)


def test_an_outsider_cannot_reach_its_code_by_another_name(vault, folder, tmp_path, member, admin):
    (tmp_path / "link").symlink_to(folder)
    git(tmp_path, "clone", "--quiet", folder, "local")
    git(tmp_path, "clone", "--quiet", folder, "others/clone")
    git(tmp_path / "others/clone", "remote", "set-url", "origin", "git@git.invalid:acme/vault")
    ignored = write_files(folder, {".gitignore": "build\n", "build/c.py": "1\n"}) / "build"
    paths = [folder, folder / "app", folder.parent, ignored]
    paths += [tmp_path / name for name in ("link", "local", "others", "others/clone/docs")]
    addresses = [REMOTE, "git.invalid/acme/VAULT", "https://git.invalid:3000/acme/vault"]
    addresses += ["https://git.invalid/acme/vault/tree/main/app"]
    ways = [offline(path=path) for path in paths] + [offline(repo=repo) for repo in addresses]
    for options in ways:
        for start in (plan_run, submit_run, lambda *given: preview(*given, "visit")):
            with pytest.raises(InputError, match=REFUSED):
                start(options, member)
    assert (Source.objects.count(), Run.objects.count()) == (1, 1)
    assert launch(write_files(tmp_path / "code/vault-two", FILES), member).restricted is False
    set_access(vault, admin, users=["max"])
    assert all(identify(options, member) for options in ways)


def test_a_worktree_of_a_repository_with_no_remote_is_refused(folder, tmp_path, admin, member):
    git(folder, "remote", "remove", "origin")
    git(folder, "worktree", "add", "--quiet", tmp_path / "tree")
    set_access(launch(folder), admin, restricted=True)
    with pytest.raises(InputError, match=REFUSED):
        launch(tmp_path / "tree", member)


def test_a_plan_that_was_previewed_ends_with_access(vault, folder, admin, member, as_member):
    set_access(vault, admin, users=["max"])
    form = {"path": folder, "provider": "offline", "brief": "audit", "visit": "one"}
    assert preview(offline(path=folder), member, "one").lines
    set_access(vault, admin, users=[])
    with pytest.raises(InputError, match=REFUSED):
        preview(offline(path=folder), member, "one")
    assert "not open to you" in as_member.post("/launch/plan/", form).text
    body = {"path": str(folder), "provider": "offline"}
    assert with_token(member).post("/api/v1/runs", body, "application/json").status_code == 400


def test_a_new_source_with_its_code_follows_its_access(vault, folder, admin, member, viewer):
    member.groups.create(name="red")
    set_access(vault, admin, groups=["red"])
    inner, outer = launch(folder / "app", member), launch(folder.parent)
    assert sees(member, inner) and sees(member, outer)
    assert not sees(viewer, inner) and not sees(viewer, outer)
    set_access(vault, admin, groups=[], users=["vera"])
    assert sees(viewer, inner) and not sees(member, inner)
    # The run on the parent has not closed the folders beside the restricted one.
    assert not launch(write_files(folder.parent / "blog", FILES), member).restricted
    set_access(inner, admin, users=[])
    set_access(vault, admin, restricted=False)
    assert sees(member, outer) and not sees(viewer, inner)


def test_a_source_with_the_code_of_two_is_for_those_who_see_both(
    vault, folder, admin, member, viewer
):
    other = launch(write_files(folder.parent / "other", FILES))
    Group.objects.create(name="red").user_set.set([member, viewer])
    set_access(vault, admin, groups=["red"])
    set_access(other, admin, restricted=True, users=["max"])
    both = launch(folder.parent, member)
    assert sees(member, both) and not sees(viewer, both)


def test_a_label_does_not_tell_of_a_restricted_namesake(db, admin, member):
    ours = Source.objects.create(identity="/a/app", name="app")
    Source.objects.create(identity="/b/app", name="app", restricted=True)
    assert ours.label == source_labels()["/a/app"] == "app"
    assert source_labels(member) == {"/a/app": "app"}
    assert source_labels(admin) == {"/a/app": "a/app", "/b/app": "b/app"}


def test_a_case_is_assigned_only_to_someone_who_sees_it(audit, admin, as_admin, member):
    run = audit()
    case = Case.objects.first()
    set_access(run.source, admin, restricted=True)
    form = {"cases": json.dumps({case.pk: case.version}), "assignee": member.pk}
    assert "cannot see" in as_admin.post("/triage/", form).json()["error"]
    body = {"version": case.version, "assignee": "max"}
    answer = with_token(admin).patch(f"/api/v1/cases/{case.pk}", body, "application/json")
    assert (answer.status_code, answer.json()["field"]) == (400, "assignee")
    page = as_admin.get(f"/sightings/{case.sightings.get().pk}/")
    assert list(page.context["form"].fields["assignee"].queryset) == [admin]
    set_access(run.source, admin, users=["max"])
    assert as_admin.post("/triage/", form).status_code == 200
    assert Case.objects.get(pk=case.pk).assignee == member


def test_a_fleet_member_is_as_restricted_as_its_folder(vault, folder, endpoint, admin, member):
    Provider.objects.create(name="ours", base_url=endpoint.url, api="chat")
    given = {"provider": "ours", "model": "test-model"}
    url = members.add("far", served_options(given | {"path": str(folder), "agent": "planner"})).url
    OpenRemote.objects.create(name="far", url=url)

    def types(user, agent, **where):
        options = RunOptions.parse(given | {"agent": agent, "task": "Look."} | where)
        return plan_run(options, user).team_inputs.catalog.types

    with pytest.raises(InputError, match="There is no type 'far'"):
        types(member, "far", empty=True)
    assert closed_to(member, [AgentType(name="far", url=url)]) == ["far"]
    set_access(vault, admin, users=["max"])
    assert "far" in types(member, "far", empty=True)
    assert "far" in types(member, "lead", path=str(folder))
    assert "far" not in types(admin, "lead", empty=True)


def test_a_refused_change_to_the_catalog_does_not_tell_of_its_layer(vault, as_member, as_admin):
    CatalogEntry.objects.create(kind="type", name="spare", fields={"system_prompt": "Help."})
    CatalogEntry.objects.create(
        kind="team", name="heist", source=vault, fields={"stages": ["spare"]}
    )

    def refusal(client):
        url = "/catalog/change/?kind=type&name=spare"
        return client.post(url, {"action": "delete"}, follow=True).text

    told = refusal(as_member)
    assert "Something that you cannot see" in told and "heist" not in told
    assert "The team heist of acme/vault" in refusal(as_admin)


def test_an_admin_manages_groups_and_access_on_pages(folder, as_admin, member):
    inner, source = launch(folder / "app"), launch(folder)
    page = as_admin.post("/groups/", {"name": "Red", "users": [member.pk]}, follow=True)
    assert "Saved the group Red" in page.text
    assert "already a group" in as_admin.post("/groups/", {"name": "red"}).text
    group, url = Group.objects.get(), f"/sources/{source.pk}/access/"
    page = as_admin.post(url, {"restricted": "on", "groups": [group.pk]}, follow=True)
    assert page.context["sharing"] == [inner] and "Open to all</span>" in page.text
    assert sees(member, source) and not sees(User.objects.create_user("other"), source)
    assert url in as_admin.get("/groups/").text and "Red" in as_admin.get("/users/").text
    assert " checked" in as_admin.get(f"/groups/{group.pk}/").text
    as_admin.post(f"/groups/{group.pk}/", {"name": "Blue"})
    assert Group.objects.get().name == "Blue" and not sees(member, source)
    as_admin.post(f"/groups/{group.pk}/delete/")
    assert not Group.objects.exists() and Source.objects.get(pk=source.pk).restricted


def test_the_export_leaves_out_an_alias_of_a_hidden_fleet_member(
    vault, folder, endpoint, as_member, as_admin
):
    Provider.objects.create(name="ours", base_url=endpoint.url, api="chat")
    given = {"provider": "ours", "model": "test-model", "path": str(folder), "agent": "planner"}
    url = members.add("far", served_options(given)).url
    CatalogEntry.objects.create(kind="type", name="alias", fields={"url": url})
    exports = [client.get("/catalog/export/").text for client in (as_member, as_admin)]
    assert [url in text for text in exports] == [False, True]
