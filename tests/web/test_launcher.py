"""Money is spent only on the plan that was shown, and what was typed is kept."""

from decimal import Decimal

import pytest

from runs.engine.catalog.types import AgentType
from runs.models import Run, Source
from runs.planning import team_plan
from tests.support.endpoint import error
from tests.support.launcher import filled, shown
from tests.support.repos import write_files
from tests.support.swarm import drive

pytestmark = pytest.mark.django_db(transaction=True)

UNPRICED = {"input_price": "", "output_price": ""}


@pytest.fixture
def form(run_options):
    return run_options | {"verify": "on", "visit": "one"}


def again(client, run):
    return client.get(f"/launch/?again={run.pk}").context["form"]


def test_only_the_plan_that_was_shown_is_launched(as_admin, form, repo, tmp_path):
    assert "no plan had been shown" in as_admin.post("/launch/", form).text
    seen = shown(as_admin, form)
    other = write_files(tmp_path / "other", {"a.py": "a()\n"})
    for change in ({"budget": "9"}, {"max_tokens": "9"}, {"path": other}, {"model": "dearer"}):
        assert "the plan has changed" in as_admin.post("/launch/", seen | change).text
    views = repo / "app/views.py"
    views.write_text(views.read_text().replace("eval", "exec"))
    assert "the plan has changed" in as_admin.post("/launch/", seen).text
    assert not Run.objects.exists()
    assert as_admin.post("/launch/", shown(as_admin, form) | {"focus": "Login"}).status_code == 302


def test_a_source_that_changes_in_the_queue_spends_nothing(as_admin, form, repo, endpoint):
    as_admin.post("/launch/", shown(as_admin, form))
    write_files(repo, {"more.py": "a()\n"})
    run = drive(Run.objects.get())
    assert (run.status, endpoint.prompts) == ("failed", [])
    assert "changed after its plan" in run.reason
    as_admin.post(f"/runs/{run.pk}/resume/")
    assert drive(run).status == "complete"


def test_no_cap_is_a_choice(as_admin, form):
    seen = shown(as_admin, form | UNPRICED)
    assert "Nothing was launched" in as_admin.post("/launch/", seen).text
    assert as_admin.post("/launch/", seen | {"no_cap": "on"}).status_code == 302
    by_tokens = shown(as_admin, form | UNPRICED | {"max_tokens": "90000"})
    assert as_admin.post("/launch/", by_tokens).status_code == 302


def test_a_recheck_with_no_price_asks_for_that_choice(audit, as_admin):
    case = audit(input_price=None, output_price=None).findings.standing().first().case
    form = as_admin.post(f"/cases/{case.pk}/recheck/", follow=True).context["form"]
    assert (form["recheck"].value(), Run.objects.count()) == (str(case.pk), 1)
    as_admin.post("/launch/", shown(as_admin, filled(form)) | {"no_cap": "on"})
    assert Run.objects.first().options.recheck == [case.pk]


def test_a_run_with_nothing_new_to_read_is_capped_too(audit, as_admin, form):
    audit()
    plan = as_admin.post("/launch/plan/", form | {"incremental": "on"}).context["plan"]
    assert plan.carry and plan.options.budget > 0


def test_an_unrelated_type_with_no_price_leaves_a_team_its_cap(as_admin, form, monkeypatch):
    catalog = team_plan.catalog_for(None)
    odd = catalog.types["lead"].model_dump() | {"name": "odd", "model": "ollama/unheard-of"}
    catalog.types["odd"] = AgentType.model_validate(odd)
    monkeypatch.setattr(team_plan, "catalog_for", lambda *_, **__: catalog.model_copy(deep=True))
    plan = as_admin.post("/launch/plan/", form | {"agent": "lead", "task": "Look"}).context["plan"]
    assert plan.options.budget > 0
    assert any("odd is left out" in notice for notice in plan.notices)


@pytest.mark.slow
def test_run_again_carries_only_what_was_chosen(as_admin, form, audit, repo):
    for typed, carried in (("", None), ("7.5", "7.5")):
        as_admin.post("/launch/", shown(as_admin, form | {"budget": typed}))
        assert again(as_admin, Run.objects.first())["budget"].value() == carried
    as_admin.post("/launch/", shown(as_admin, {"path": repo, "provider": "offline", "verify": 1}))
    assert again(as_admin, drive(Run.objects.first()))["verify"].value() is True

    old = audit(max_output_tokens=16_384, timeout=600, verify=False)
    assert again(as_admin, old)["timeout"].value() == 600
    del old.frozen_options["send_secrets"]
    old.save()
    refilled = filled(again(as_admin, old))
    assert not {"timeout", "max_output_tokens", "verify"} & refilled.keys()
    assert "“Verify” is off" in as_admin.post("/launch/plan/", refilled).text


def test_a_small_cap_is_warned_of_and_must_be_raised_to_resume(as_admin, form, audit):
    for cap in ({"budget": "0.01"}, {"max_tokens": "900"}):
        assert "cannot pay for one call" in as_admin.post("/launch/plan/", form | cap).text
    assert "cannot pay" not in as_admin.post("/launch/plan/", form).text
    run = audit(budget=Decimal("0.01"))
    assert "it would reserve $0.0" in run.reason
    address = f"/runs/{run.pk}/resume/"
    assert "would stop again" in as_admin.post(address, {"budget": "0.01"}).text
    as_admin.post(address, {"budget": "5"})
    assert drive(run).status == "complete"


def test_resume_is_offered_only_where_something_is_tried_again(audit, as_admin, model):
    def offers(run):
        assert run.status == "incomplete"
        return "resume-button" in as_admin.get(run.get_absolute_url()).text

    assert not offers(audit(max_agents=1))
    model.verifier = lambda prompt: error(400, "No.")
    assert offers(audit())


def test_the_tabs_keep_what_was_typed(as_admin, form):
    typed = form | {"focus": "Login", "notes": "Ours", "notes_for": "a", "budget": "x"}
    del typed["verify"]
    team = as_admin.post("/launch/", typed | {"tab": "team"}).context["form"]
    assert (team.kind, team["path"].value(), team["notes"].value()) == (
        "team",
        form["path"],
        "Ours",
    )
    back = as_admin.post("/launch/", filled(team) | {"tab": "swarm"}).context["form"]
    assert all(back[name].value() == str(value) for name, value in typed.items())
    assert not back["verify"].value() and not Run.objects.exists()


def test_typed_notes_follow_to_another_source_and_stored_ones_do_not(as_admin, form, audit):
    audit()
    Source.objects.update(notes="Its own", never_send="*.pem")
    typed = {"notes_for": "a", "notes_seen": "Of a", "notes": "Of a\r\nMine", "patterns": "keys/"}
    notes = as_admin.post("/launch/plan/", form | typed).context["notes_form"].initial
    assert (notes["notes"], notes["patterns"]) == ("Its own\nMine", "*.pem\nkeys/")


def test_recent_folders_of_one_name_are_told_apart(queue_run, as_admin, tmp_path):
    for parent in ("ours", "theirs"):
        queue_run(path=str(write_files(tmp_path / parent / "app", {"a.py": "a()\n"})))
    recent = as_admin.get("/launch/").context["recent"]
    assert [name for name, _ in recent] == ["theirs/app", "ours/app"]


def test_a_link_that_turns_an_option_off_shows_it_unticked(as_admin):
    assert as_admin.get("/launch/?verify=False").context["form"]["verify"].value() is False


def test_the_plan_speaks_of_fields(as_admin, form):
    for typed, words in (
        ({"model": "a\nb"}, "“Model”: Give one line of plain text."),
        ({"budget": "lots"}, "“Budget”: Give a number"),
        ({"recheck": "one"}, "“Recheck”: Give a whole number"),
        ({"brief": "dependencies"}, "“Take”"),
    ):
        assert words in as_admin.post("/launch/plan/", form | typed).text
