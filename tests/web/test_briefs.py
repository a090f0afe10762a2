"""The brief editor keeps what it is given, or says why not."""

import csv
import io
from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.engine.catalog.briefs import MAX_BRIEF_BYTES, SEVERITIES, bundled_briefs
from runs.library.briefs import find_brief, save_brief
from runs.models import StoredBrief
from runs.reporting.findings import rejected
from tests.support.cases import output
from tests.support.swarm import finding, submit

TOML = """
name = "mine"
unit = "file"
prompts = { worker = "Look.", synthesizer = "Sum up." }
[result]
key = "findings"
tier = "area"
[result.schema.properties]
area = { type = "string", enum = ["front", "back, far"], maxLength = 20 }
score = { type = "integer", minimum = 1, maximum = 5 }
severity = { type = "string", enum = ["high", "P2"] }
state = { type = "string" }
reason = { type = "string" }
result_state = { type = "string" }
version = { type = "string" }
"""
AREA, SCORE, SEVERITY, NEW = 0, 1, 2, 7


@pytest.fixture
def send(as_admin):
    def send(url, changes, meanwhile=lambda: None):
        form = as_admin.get(url).context["form"]
        meanwhile()
        rows = form.result_fields
        fields = [*form, *rows.management_form, *(field for row in rows for field in row)]
        shown = {field.html_name: field.value() for field in fields}
        data = {k: v for k, v in shown.items() if v is not None and v is not False}
        return as_admin.post(url, data | changes)

    return send


@pytest.fixture
def edit(send, admin):
    save_brief(TOML, admin)
    return lambda row, **given: send(
        "/briefs/mine/edit/", {f"fields-{row}-{name}": value for name, value in given.items()}
    )


def test_a_renamed_field_keeps_its_schema_and_its_role(edit):
    before = find_brief("mine").result.properties
    edit(AREA, name="side")
    edit(SCORE, name="area")
    after = find_brief("mine").result
    assert (after.properties["side"], after.properties["area"]) == (before["area"], before["score"])
    assert after.tier == "side"


@pytest.mark.parametrize(("page", "name"), [("edit", "mine"), ("copy", "my-mine")])
def test_a_brief_that_is_deleted_while_its_form_is_open_is_still_saved(page, name, send, admin):
    fields = save_brief(TOML, admin).result.properties
    send(f"/briefs/mine/{page}/", {"worker": "Look twice."}, StoredBrief.objects.all().delete)
    saved = find_brief(name)
    assert (saved.prompts.worker, saved.result.properties) == ("Look twice.", fields)


def test_a_brief_that_is_changed_while_its_form_is_open_is_not_overwritten(send, admin):
    save_brief(TOML, admin)
    theirs = partial(send, "/briefs/mine/edit/", {"worker": "Theirs."})
    page = send("/briefs/mine/edit/", {"worker": "Look twice."}, theirs).text
    assert "Someone changed this brief" in page and "Look twice." in page
    assert find_brief("mine").prompts.worker == "Theirs."


def test_a_brief_at_the_size_limit_can_be_shortened(send, admin):
    lines = "Look here.\n" * ((MAX_BRIEF_BYTES - len(TOML)) // 11 - 2)
    save_brief(f'rubric = """{lines}"""{TOML}', admin)
    send("/briefs/mine/edit/", {"rubric": "Short."})
    assert find_brief("mine").rubric == "Short."


@pytest.mark.parametrize(
    "given", [{"key": "my findings"}, {"worker": ""}, {"name": "audit"}, {"fields-0-name": "a b"}]
)
def test_every_refusal_says_that_nothing_was_saved(given, send):
    assert send("/briefs/audit/copy/", given).text.count("Nothing was saved.") == 1


@pytest.mark.parametrize("name", bundled_briefs())
def test_a_copy_has_the_same_fields(name, send):
    send(f"/briefs/{name}/copy/", {})
    assert find_brief(f"my-{name}").result.properties == find_brief(name).result.properties


@pytest.mark.parametrize(
    ("row", "given", "kept"),
    [
        (SCORE, {"choices": "1, 3"}, {"enum": [1, 3], "maximum": 5}),
        (SCORE, {"type": "number", "choices": "1.5"}, {"enum": [1.5], "minimum": 1}),
        (AREA, {"choices": 'front, "back, far", up'}, {"enum": ["front", "back, far", "up"]}),
        (
            NEW,
            {"name": "n", "type": "array", "choices": "a"},
            {"items": {"type": "string", "enum": ["a"]}},
        ),
        (NEW, {"name": "n", "type": "number", "minimum": "0"}, {"minimum": 0}),
        (SEVERITY, {"choices": ""}, {"enum": list(SEVERITIES)}),
    ],
)
def test_choices_and_ranges_are_kept(row, given, kept, edit):
    assert edit(row, **given).status_code == 302
    assert kept.items() <= list(find_brief("mine").result.properties.values())[row].items()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "given", "said"),
    [
        (SCORE, {"choices": "1, many"}, "must be a whole number"),
        (SCORE, {"choices": "9"}, "rule out the choice 9"),
        (SCORE, {"type": "string"}, "Only a number has a minimum"),
        (SCORE, {"minimum": "6"}, "below the minimum"),
        (AREA, {"type": "boolean"}, "can have choices"),
        (SEVERITY, {"choices": "high, urgent"}, "A severity of urgent counts as none"),
        (SEVERITY, {"type": "integer", "choices": ""}, "anything but text"),
    ],
)
def test_what_cannot_be_kept_is_refused(row, given, said, edit):
    before = find_brief("mine")
    assert said in edit(row, **given).text
    assert find_brief("mine") == before


def test_an_older_brief_runs_with_a_warning_and_keeps_the_triage_columns(as_admin, audit, model):
    upload = SimpleUploadedFile("mine.toml", TOML.encode())
    page = as_admin.post("/briefs/import/", {"file": upload}, follow=True)
    assert "A severity of P2 counts as none" in page.text
    found = finding("app/views.py", 5, "", state="Ohio", reason="Mine", result_state="Third")
    model.worker = lambda prompt: submit(found)
    run = audit(brief="mine")
    assert any("A severity of P2" in notice for notice in run.notices)
    run.source.cases.update(state="confirmed", reason="Seen")
    row = next(csv.DictReader(io.StringIO(output(run, "findings.csv"))))
    assert (row["state"], row["reason"], row["version"]) == ("confirmed", "Seen", "")
    own = [row[name] for name in ("result_result_state", "result_reason", "result_state")]
    assert own == ["Ohio", "Mine", "Third"]


def test_a_rejected_result_keeps_its_own_reason_beside_ours(as_admin, audit, model):
    as_admin.post("/briefs/import/", {"file": SimpleUploadedFile("mine.toml", TOML.encode())})
    found = finding("app/views.py", 5, "", reason="Mine")
    model.worker = lambda prompt: submit(found)
    run = audit(brief="mine")
    run.findings.update(verification="refuted")
    run.results.update(rejection="No such line.")
    reasons = [(item["rejected"], item["reason"], item["result_reason"]) for item in rejected(run)]
    assert set(reasons) == {("refuted", None, "Mine"), ("invalid", "No such line.", "Mine")}
