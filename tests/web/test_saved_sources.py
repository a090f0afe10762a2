"""A source is saved with its settings, and the launcher starts from them."""

import pytest

from runs.accounts.launch_policy import allow
from runs.errors import Forbidden, InputError
from runs.models import Case, Run, Source
from runs.models.sources import SourceQuerySet
from runs.options import RunOptions
from runs.planning.repeating import options_for
from runs.watching.sources import add_source, change_source, remove_source, with_saved_token
from tests.support.launcher import filled, shown
from tests.support.repos import write_files

pytestmark = pytest.mark.django_db

ADDRESS = "https://127.0.0.1/acme/shop"
WITH_TOKEN = "https://bot:s3cr3t@127.0.0.1/acme/shop"
OFFLINE = {"provider": "offline"}


@pytest.fixture
def folder(tmp_path):
    return {"path": str(write_files(tmp_path / "app", {"a.py": "a()\n"})), **OFFLINE}


@pytest.fixture
def hosted(admin):
    return add_source(admin, {"repo": WITH_TOKEN, "ref": "stable", **OFFLINE})


def hide_all(monkeypatch):
    monkeypatch.setattr(SourceQuerySet, "visible_to", lambda self, user: self.none())


def test_a_folder_is_added_listed_and_launched_from_its_settings(as_admin, folder):
    settings = folder | {"exclude": "docs/", "budget": "$3", "notes": "Internal"}
    page = as_admin.post("/sources/add/", settings, follow=True)
    source = Source.objects.get()
    assert page.redirect_chain == [(f"/sources/{source.pk}/settings/", 302)]
    assert (source.options, source.notes) == (
        folder | {"exclude": ["docs/"], "budget": "3"},
        "Internal",
    )
    assert f"/sources/{source.pk}/" in as_admin.get("/").text
    assert "Run now" in as_admin.get(f"/sources/{source.pk}/").text
    form = filled(as_admin.get(f"/launch/?source={source.pk}").context["form"])
    assert as_admin.post("/launch/", shown(as_admin, form)).status_code == 302
    run = Run.objects.get()
    assert (run.source, run.options.exclude, run.options.budget) == (source, ["docs/"], 3)


def test_a_recent_button_swaps_the_settings_and_keeps_the_rest(as_admin, admin, folder, hosted):
    source = add_source(admin, folder | {"budget": 2})
    assert [s for _, s in as_admin.get("/launch/").context["recent"]] == [source, hosted]
    typed = {"repo": ADDRESS, "ref": "stable", "exclude": "x/", "focus": "Login"}
    form = filled(as_admin.post("/launch/", typed | {"recent": source.pk}).context["form"])
    assert (form["path"], form["budget"], form["focus"]) == (folder["path"], "2", "Login")
    assert not form.keys() & {"repo", "ref", "exclude"}


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({"repo": ""}, "path"),
        ({"ref": "--upload-pack"}, "ref"),
        ({"budget": "lots"}, "budget"),
        ({"provider": "nobody"}, "provider"),
        ({"brief": "research"}, "brief"),
        ({"base_url": "http://127.0.0.1"}, "base_url"),
    ],
)
def test_what_a_launch_would_refuse_is_not_saved(admin, values, field):
    with pytest.raises(InputError) as refusal:
        add_source(admin, {"repo": ADDRESS, **OFFLINE} | values)
    assert (refusal.value.field, Source.objects.count()) == (field, 0)


def test_a_member_adds_and_changes_only_where_members_may_launch(member, folder, hosted):
    with pytest.raises(InputError, match="not open to members"):
        add_source(member, folder)
    with pytest.raises(Forbidden):
        change_source(hosted, member, {}, "Mine now")
    allow(folder["path"])
    assert change_source(add_source(member, folder), member, {"tests": True}).options["tests"]


def test_adding_again_leads_to_it_unless_it_is_hidden(as_admin, hosted, monkeypatch):
    before = list(Source.objects.values())
    again = {"repo": f"{ADDRESS}.git", "notes": "New", **OFFLINE}
    assert as_admin.post("/sources/add/", again).url == f"/sources/{hosted.pk}/settings/"
    as_admin.get("/")
    hide_all(monkeypatch)
    page = as_admin.post("/sources/add/", again)
    assert page.context["form"].errors == {"repo": ["That place is not open to you. Ask an admin."]}
    assert list(Source.objects.values()) == before


def test_a_token_is_never_shown(as_admin, hosted):
    assert options_for(hosted)["repo"] == WITH_TOKEN
    settings = f"/sources/{hosted.pk}/settings/"
    pages = [
        as_admin.get(settings),
        as_admin.get(f"/launch/?source={hosted.pk}"),
        as_admin.post("/launch/", {"recent": hosted.pk}),
        as_admin.post(settings, {"repo": WITH_TOKEN, "budget": "lots"}),
        as_admin.post("/sources/add/", {"path": WITH_TOKEN, **OFFLINE}),
    ]
    assert [(ADDRESS in page.text, "s3cr3t" in page.text) for page in pages] == [(True, False)] * 5
    assert "s3cr3t" not in str(list(Source.objects.values()))
    launcher = as_admin.post("/launch/", {"repo": ADDRESS, **OFFLINE, "team": "x"}).context["form"]
    launcher.cleaned_data["task"] = "Look."
    assert launcher.options().repo == WITH_TOKEN


def test_a_token_is_lent_for_its_address_to_those_who_may_launch(
    hosted, admin, member, viewer, monkeypatch
):
    def lent(user, repo=ADDRESS):
        return "s3cr3t" in with_saved_token(RunOptions(repo=repo), user).repo

    assert lent(admin)
    others = [ADDRESS.replace("https", "http"), f"{ADDRESS}2", f"{ADDRESS}/tree/main/docs"]
    assert not any(lent(admin, other) for other in others)
    assert not lent(member)
    allow("127.0.0.1/acme")
    assert (lent(member), lent(viewer)) == (True, False)
    hide_all(monkeypatch)
    assert not lent(member)


def test_a_token_stays_with_its_address(as_admin, admin, hosted):
    def saved(**values):
        form = {"repo": ADDRESS, **OFFLINE} | values
        assert as_admin.post(f"/sources/{hosted.pk}/settings/", form).status_code == 302
        return options_for(Source.objects.get())["repo"]

    assert saved(budget="4") == WITH_TOKEN
    assert saved(forget_token="on") == ADDRESS
    assert saved(repo=WITH_TOKEN) == WITH_TOKEN
    assert saved(repo="http://127.0.0.1/acme/shop") == "http://127.0.0.1/acme/shop"


def test_a_source_cannot_become_another(admin, hosted, folder):
    for place in ({"repo": f"{ADDRESS}2"}, folder):
        with pytest.raises(InputError, match="source of its own"):
            change_source(hosted, admin, place)
    assert change_source(hosted, admin, {"ref": None}).options == {"repo": ADDRESS, **OFFLINE}


def test_a_source_from_a_run_appears_as_it_is_and_stays(queue_run, as_admin, repo):
    source = queue_run(exclude=["docs/"]).source
    form = filled(as_admin.get(f"/sources/{source.pk}/settings/").context["form"])
    assert (form["path"], form["exclude"]) == (str(repo), "docs/")
    assert "Delete its runs" in as_admin.post(f"/sources/{source.pk}/remove/", follow=True).text
    assert Source.objects.get().options is None


def test_only_an_admin_removes_a_source_with_limits_or_cases(as_member, member, admin, folder):
    allow(folder["path"])
    assert as_member.post(f"/sources/{add_source(member, folder).pk}/remove/").url == "/"
    source = add_source(member, folder)
    for limit in ({"monthly_budget": 0}, {"monthly_budget": None, "never_send": "*.pem"}):
        Source.objects.update(**limit)
        with pytest.raises(Forbidden):
            remove_source(source, member)
    Case.objects.create(source=source, brief="audit", fingerprint="a", title="Old")
    remove_source(source, admin)
    assert not Source.objects.exists()


def test_settings_lists_what_each_role_may_open(as_admin, as_viewer):
    def listed(client):
        groups = client.get("/settings/").context["groups"]
        return {page.url for pages in groups.values() for page in pages}

    everything = listed(as_admin)
    assert {"/providers/", "/users/", "/limits/", "/briefs/", "/catalog/", "/fleet/"} < everything
    assert listed(as_viewer) == {url for url in everything if as_viewer.get(url).status_code == 200}
    assert 'aria-current="true">Settings' in as_admin.get("/providers/add/").text
