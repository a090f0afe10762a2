import json

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runs.engine.catalog.files import parse_catalog
from runs.engine.catalog.permissions import Authority
from runs.engine.catalog.types import CATEGORIES, STRICTEST_FIRST, AgentType
from runs.engine.code.origin import Origin, open_origin
from runs.errors import InputError
from runs.fleet import members
from runs.library import catalog, catalog_edits
from runs.library.catalog_files import export_entries, import_layer
from runs.library.personas import save_personas
from runs.models import CatalogEntry, FleetMember, Source
from runs.sources.saved import remember_source
from tests.support.endpoint import Say
from tests.support.swarm import prompts_of
from tests.support.teams import define

GRIDS = st.dictionaries(st.sampled_from(CATEGORIES), st.sampled_from(STRICTEST_FIRST))
TYPES = st.builds(AgentType, name=st.just("t"), tool_permission=GRIDS, grant_permission=GRIDS)
FOREIGN = {
    "scout": {"skills": ["maps"], "tool_permission": {"bash": "allow", "bash_allow": ["ls"]}},
    "patrol": {"stages": ["scout", {"role": "editor", "mode": "plan"}], "loop": {}},
}


def load(content, source=None, is_admin=True):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    return import_layer(parse_catalog(data, "file"), source, by_member=not is_admin)


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.sets(st.sampled_from(["bash", "web"])), st.lists(st.tuples(TYPES, st.booleans()), max_size=5)
)
def test_no_chain_of_types_gains_what_the_run_or_a_caller_withholds(allowed, chain):
    run = holder = Authority.of_run(allowed)
    rank, is_planning = STRICTEST_FIRST.index, False
    for agent_type, plan in chain:
        caller, holder = holder, holder.hand_to(agent_type, plan)
        is_planning |= plan
        for category, level in holder.own.items():
            assert rank(level) <= min(rank(run.own[category]), rank(caller.ceiling[category]))
        assert not is_planning or holder.own["edit"] == holder.own["bash"] == "deny"


def test_layers_merge_field_by_field_and_can_be_reset(db):
    source, bundled = Source.objects.create(identity="s"), catalog.catalog_for(None).types["editor"]
    load({"editor": {"model": "large", "tool_permission": {"web": "deny"}}})
    load({"editor": {"model": "small"}}, source)
    local = catalog.catalog_for(source).types["editor"]
    assert (local.model, local.system_prompt) == ("small", bundled.system_prompt)
    assert local.levels == bundled.levels | {"web": "deny"}
    catalog_edits.reset("type", "editor", None)
    assert catalog.catalog_for(None).types["editor"] == bundled


def test_a_type_in_use_cannot_vanish(db):
    with pytest.raises(InputError, match="The team writing needs the type editor"):
        catalog_edits.set_hidden("type", "editor", None, True)
    catalog_edits.set_hidden("type", "lead", None, True)
    assert {"editor", "lead"} & set(catalog.catalog_for(None).types) == {"editor"}


def test_a_save_stores_only_the_difference_and_overwrites_nothing_unseen(db):
    edited = catalog.catalog_for(None).types["editor"].model_copy(update={"model": "mine"})
    catalog_edits.save(edited, None, revision="")
    assert CatalogEntry.objects.get().fields == {"model": "mine"}
    with pytest.raises(InputError, match="in the meantime"):
        catalog_edits.save(edited, None, revision="")


def test_another_tools_fields_are_kept_and_named_and_its_restrictions_deny(db):
    assert "bash_allow, skills" in load(FOREIGN)[1]
    known = catalog.catalog_for(None)
    assert known.types["scout"].levels == {"bash": "deny"}
    assert [stage.type for stage in known.teams["patrol"].stages] == ["scout", "editor"]
    load(export_entries(None))
    assert catalog.catalog_for(None) == known


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_the_same(encoding):
    listed = [{"name": name, **fields} for name, fields in FOREIGN.items()]
    saved = json.dumps(listed, indent=2).replace("\n", "\r\n").encode(encoding)
    assert parse_catalog(saved, "file") == parse_catalog(json.dumps(FOREIGN).encode(), "file")


def test_a_token_is_an_admins_bound_to_its_url_and_never_exported(db):
    remote = {"url": "http://127.0.0.1:9/a", "token": "very-private"}
    with pytest.raises(InputError, match="Only an admin"):
        load({"far": remote}, is_admin=False)
    define(far=remote)
    source, far = Source.objects.create(identity="s"), catalog.catalog_for(None).types["far"]
    assert catalog.token_for(far, source) == "very-private"
    assert catalog.token_for(far.model_copy(update={"url": "http://127.0.0.1:9/b"}), source) == ""
    assert "very-private" not in str([export_entries(None), *CatalogEntry.objects.values()])


def test_a_saved_persona_is_offered_to_the_next_swarm(audit, model, endpoint, as_admin):
    as_admin.post(f"/runs/{audit().pk}/save-team/")
    task = ("assign_task", {"agent": "hunter", "prompt": "Read app/ and jobs/ and README.md."})
    model.orchestrator = lambda prompt: Say("Done.", [] if prompt.used else [task])
    audit()
    assert "- hunter: You hunt" in prompts_of("orchestrator", endpoint)[-1].text
    assert "You hunt injection." in prompts_of("worker", endpoint)[-1].system


def test_a_members_import_cannot_bring_back_a_url_that_an_admin_cleared(db):
    source = Source.objects.create(identity="s")
    load({"far": {"url": "https://far.invalid"}})
    load({"far": {"url": ""}}, source)
    with pytest.raises(InputError, match="Only an admin"):
        load({"far": {"description": "Mine."}}, source, is_admin=False)
    assert not catalog.catalog_for(source).types["far"].url


WORDS = st.sampled_from([None, "", "Mine."])
CLEARABLE = st.none() | st.dictionaries(
    st.sampled_from(["edit", "bash", "web"]), st.sampled_from([None, *STRICTEST_FIRST])
)
TAGS = st.sampled_from([None, [], ["persona"]])
TYPE_EDITS = st.fixed_dictionaries(
    {},
    optional={
        "system_prompt": WORDS,
        "tags": TAGS,
        "tool_permission": CLEARABLE,
        "grant_permission": CLEARABLE,
    },
)
TEAM_EDITS = st.fixed_dictionaries(
    {"loop": st.sampled_from([None, {}, {"from": 0, "until": 1}])},
    optional={"description": WORDS, "tags": TAGS, "is_hidden": st.booleans()},
)
EDITS = st.fixed_dictionaries({"editor": TYPE_EDITS, "mine": TYPE_EDITS, "programming": TEAM_EDITS})


@pytest.mark.slow
@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=15,
    suppress_health_check=list(HealthCheck),
)
@given(EDITS, EDITS, st.booleans())
def test_export_then_import_changes_nothing_here_or_in_a_new_home(db, below, above, merge):
    with transaction.atomic():
        source = Source.objects.create(identity="s")
        load(below)
        load(above, source)
        wanted, rows = catalog.catalog_for(source), list(CatalogEntry.objects.values())
        exported = parse_catalog(json.dumps(export_entries(source)).encode(), "file")
        import_layer(exported, source, merge=merge)
        assert list(CatalogEntry.objects.values()) == rows
        CatalogEntry.objects.all().delete()
        import_layer(exported, None, merge=merge)
        assert catalog.catalog_for(None) == wanted
        transaction.set_rollback(True)


def test_a_file_in_sections_is_imported_and_any_other_wrapper_is_refused(db):
    load(
        {
            "types": {"writing": {"description": "x"}},
            "teams": [{"name": "duo", "stages": ["writing"]}],
        }
    )
    known = catalog.catalog_for(None)
    assert (known.types["writing"].description, "types" in known.types) == ("x", False)
    assert known.teams["duo"].stages[0].type == "writing"
    with pytest.raises(InputError, match="agents holds entries"):
        load({"agents": {"a": {"description": "x"}}})
    load({"types": {"tool_permission": {"edit": "deny"}}})
    assert catalog.catalog_for(None).types["types"].levels == {"edit": "deny"}


def test_the_base_of_an_override_cannot_be_deleted(db):
    define(checker={"tool_permission": {"edit": "deny"}})
    load({"checker": {"model": "small"}}, Source.objects.create(identity="s", name="shop"))
    with pytest.raises(InputError, match="override in the layer local to shop"):
        catalog_edits.reset("type", "checker", None)


@pytest.mark.parametrize("is_local", [False, True])
def test_what_a_fleet_member_runs_or_is_run_by_cannot_vanish(db, repo, is_local):
    with open_origin(Origin(str(repo))) as checkout:
        source = remember_source(checkout) if is_local else None
    load({"checker": {"description": "x"}}, source)
    options = {"agent": "checker", "path": str(repo)}
    member = FleetMember.objects.create(name="far", port=9, options=options)
    with pytest.raises(InputError, match="fleet member far runs"):
        catalog_edits.reset("type", "checker", source)
    with pytest.raises(InputError, match="fleet member far runs"):
        catalog_edits.set_hidden("type", "checker", source, True)
    load({"far": {"description": "Edited."}, "trip": {"stages": ["far"]}}, source)
    with pytest.raises(InputError, match=r"The team trip.* needs the type far"):
        members.remove(member)


def test_personas_are_saved_once_under_free_names(audit):
    run = audit()
    workers = list(run.agents.all()[:3])
    for agent, name in zip(workers, ["Охотник", "editor", "!!!"], strict=True):
        run.agents.filter(pk=agent.pk).update(name=name, spec={"persona": f"You are {name}."})
    assert {"охотник", "editor-2", "persona"} <= set(save_personas(run))
    with pytest.raises(InputError, match="saved already"):
        save_personas(run)
