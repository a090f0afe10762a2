"""The catalog's pages keep what they were given, and can take back each step."""

import pytest
from typer.testing import CliRunner

from runs.library import catalog, catalog_edits
from runs.library.catalog_files import import_layer
from runs.models import CatalogEntry, MemberEdit, Memory, Source
from swarmweb.cli.catalog import app
from tests.support.catalog import choose, offer
from tests.support.teams import define

DENIED = {"tool_permission": {"edit": "deny"}}


def change(client, kind, name, action, **given):
    url = f"/catalog/change/?kind={kind}&name={name}"
    return client.post(url, {"action": action, **given}, follow=True).text


def undo(client):
    step = client.get("/catalog/").context["last_step"]["id"]
    return client.post("/catalog/undo/", {"step": step}, follow=True).text


def checker():
    return catalog.catalog_for(None).types["checker"]


@pytest.mark.parametrize(("way", "levels"), [("merge", {"edit": "deny"}), ("replace", {})])
def test_an_import_over_an_entry_is_previewed_and_asks(as_admin, way, levels):
    define(checker=DENIED)
    before = checker()
    preview = offer(as_admin, {"checker": {"description": "x"}})
    merging, replacing = preview.text.split('aria-label="Replace"')
    assert "widened" not in merging
    assert 'tool_permission.edit <span class="badge warn">widened' in replacing
    assert checker() == before
    choose(as_admin, preview, way)
    assert (checker().description, checker().levels) == ("x", levels)
    undo(as_admin)
    assert checker() == before


def test_a_preview_that_is_out_of_date_imports_nothing(as_admin):
    define(checker={})
    preview = offer(as_admin, {"checker": {"description": "x"}})
    define(checker=DENIED)
    assert "changed since it was shown" in choose(as_admin, preview, "replace").text
    assert checker().levels == {"edit": "deny"}


def test_the_command_merges_or_says_what_it_replaced(db, tmp_path, monkeypatch):
    monkeypatch.setattr("swarmweb.home.prepare", lambda: None)
    define(checker=DENIED)
    (file := tmp_path / "types.json").write_text('{"checker": {"description": "x"}}')
    said = CliRunner().invoke(app, ["import", "--merge", str(file)]).output
    assert "Merged into the type checker: description." in said
    said = CliRunner().invoke(app, ["import", str(file)]).output
    assert "Replaced the type checker: system_prompt, tool_permission.edit (widened)." in said


def test_the_editor_shows_a_restrictions_denial_and_lifts_it_when_asked(as_admin):
    define(checker={"tool_permission": {"bash": "allow", "bash_allow": ["ls"]}})
    url = "/catalog/type/?name=checker"
    page = as_admin.get(url)
    assert page.context["form"]["tool_permission-bash"].value() == "deny"
    assert "cannot enforce bash_allow" in page.text
    given = {"revision": page.context["form"]["revision"].value(), "tool_permission-bash": "allow"}
    assert "for as long as bash_allow is set" in as_admin.post(url, given).text
    as_admin.post(url, given | {"tool_permission-bash-lift": "on"})
    assert checker().levels == {"bash": "allow"}


STAGE = {"slot": "0", "type": "editor", "mode": "build", "task_hint": "", "handoff_note": ""}


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("type", {"tool_permission-bash": "allow"}),
        ("team", {"max_iterations": 3} | {f"stage-{name}": said for name, said in STAGE.items()}),
    ],
)
def test_an_entry_that_goes_while_its_form_is_open_is_saved_after_a_warning(
    kind, fields, as_member
):
    url = f"/catalog/{kind}/?name=gone"
    page = as_member.post(url, fields | {"description": "Mine.", "revision": "an old one"})
    assert "Someone deleted or renamed gone" in page.text
    assert not CatalogEntry.objects.exists()
    shown = {
        name: page.context["form"][name].value() for name in ("name", "description", "revision")
    }
    as_member.post(url, fields | shown)
    assert catalog.stacks(None)[kind, "gone"].entry.description == "Mine."


@pytest.mark.slow
def test_each_step_says_what_it_did_and_is_undone_in_turn(as_admin):
    define(checker=DENIED)
    source = Source.objects.create(identity="s")
    team = {"stages": ["writer", {"role": "checker"}], "loop": {"from": 0, "until": "checker"}}
    import_layer({("team", "duo"): team}, None)
    import_layer({("type", "checker"): {"model": "small"}}, source)
    Memory.objects.create(team="duo", source=source, text="Bees.")

    def state():
        return catalog.catalog_for(source), list(Memory.objects.values_list("team", "text"))

    earlier = []
    for *step, name, said in [
        ("type", "checker", "rename", "judge", "Renamed the type checker to judge."),
        ("team", "duo", "rename", "pair", "Renamed the team duo to pair."),
        ("team", "writing", "copy", "prose", "Copied the team writing as prose."),
        ("team", "prose", "hide", "", "Hid the team prose."),
        ("team", "pair", "delete", "", "Deleted the team pair."),
    ]:
        earlier.append(state())
        assert said in change(as_admin, *step, new_name=name)
    renamed, memories = earlier[2]
    assert (renamed.teams["pair"].loop.until, memories) == ("judge", [("pair", "Bees.")])
    assert (renamed.types["judge"].model, renamed.types["judge"].levels) == (
        "small",
        {"edit": "deny"},
    )
    assert "already a type editor" in change(as_admin, "type", "judge", "rename", new_name="editor")
    earlier.append(state())
    clear = {"seen": "Bees.", "clear": ""}
    page = as_admin.post(f"/catalog/memories/{Memory.objects.get().pk}/", clear, follow=True)
    assert "Cleared the notes" in page.text
    for wanted in reversed(earlier):
        undo(as_admin)
        assert state() == wanted


def test_showing_a_hidden_entry_leaves_no_layer_behind(as_member):
    change(as_member, "type", "lead", "hide")
    change(as_member, "type", "lead", "show")
    assert (CatalogEntry.objects.count(), MemberEdit.objects.count()) == (0, 0)


def test_a_member_cannot_undo_what_an_admin_has_adopted(as_member):
    change(as_member, "type", "editor", "copy", new_name="checker")
    change(as_member, "type", "checker", "hide")
    catalog_edits.adopt("type", "checker", None, catalog.revision_of(CatalogEntry.objects.get()))
    assert "cannot be undone" in undo(as_member)
    assert CatalogEntry.objects.get().is_hidden


def test_the_launcher_offers_a_sources_local_teams(as_admin):
    source = Source.objects.create(identity="s", name="shop")
    import_layer({("team", "duo"): {"stages": ["writer"]}}, source)
    assert "duo (local to shop)" in as_admin.get("/launch/?team=writing").text


def test_a_merge_leaves_a_hidden_type_hidden(as_admin):
    define(checker=DENIED)
    change(as_admin, "type", "checker", "hide")
    preview = offer(as_admin, {"checker": {"description": "x"}})
    choose(as_admin, preview, "merge")
    assert "checker" not in catalog.catalog_for(None).types
    preview = offer(as_admin, {"checker": DENIED})
    assert "hidden (widened)" in choose(as_admin, preview, "replace").text


def test_an_admins_copy_or_merge_does_not_adopt_a_members_edit(as_admin):
    define(checker=DENIED)
    import_layer({("type", "checker"): {"system_prompt": "Edit."}}, None, by_member=True)
    assert "is waiting" in change(as_admin, "type", "checker", "copy", new_name="judge")
    preview = offer(as_admin, {"checker": {"description": "x"}})
    assert "is waiting" in preview.text
    choose(as_admin, preview, "merge")
    adopted = catalog.catalog_for(None, adopted_only=True).types
    assert adopted["checker"].levels == {"edit": "deny"}
    assert "judge" not in adopted


@pytest.mark.slow
@pytest.mark.parametrize("user", ["as_admin", "as_member"])
@pytest.mark.parametrize("has_run", [True, False])
def test_undoing_a_rename_keeps_what_the_team_has_learnt_since(user, has_run, request):
    client, source = request.getfixturevalue(user), Source.objects.create(identity="s")
    import_layer({("team", "duo"): {"stages": ["writer"]}}, None)
    if has_run:
        Memory.objects.create(team="duo", source=source, text="Bees.")
    change(client, "team", "duo", "rename", new_name="pair")
    Memory.objects.update_or_create(team="pair", source=source, defaults={"text": "Wasps."})
    assert "Undid renaming" in undo(client)
    assert list(Memory.objects.values_list("team", "text")) == [("duo", "Wasps.")]
