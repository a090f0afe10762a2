"""The report that is handed over, and one finding copied from it."""

import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from markdown_it import MarkdownIt

from runs.models import Run, Source
from runs.reporting.findings import standing
from runs.reporting.inert import contained, labelled, literal, phrase
from runs.reporting.markup import render_contained
from runs.reporting.masking import Mask
from runs.reporting.report import describe
from tests.support.cases import QUEUE, VIEWS, case_in, mark, output
from tests.support.endpoint import Say
from tests.support.repos import commit
from tests.support.site import user_named
from tests.support.swarm import finding, submit, verdict

HOST = "https://git.example/acme/shop"
READERS = [
    MarkdownIt("commonmark"),
    MarkdownIt("commonmark").enable("table"),
    MarkdownIt("js-default"),
]
ESCAPES = [
    "```\nopen",
    "````\n```\nopen",
    "~~~\n```\n~~~\n```",
    "- a\n  ```\n  open\n```",
    "> ```\n> <!--",
    "<!-- open",
    "<script>",
    "<pre>\n\n<?php",
    "<![CDATA[",
    "[1]: //evil.example\n\n[1]",
    "- [x]:\n  //evil.example",
    "# Forged",
    "Forged\n===",
    "Forged\n---",
    "> 1. ## Forged",
    "&#35; Forged &#10;&#10;&#60;!--",
    "---",
    "`a | <b>`\n-|-",
    "www.a.example`<b>`",
    "``` a `` <b> ```",
    "a\r# Forged",
]


@pytest.mark.parametrize("text", ESCAPES)
def test_no_text_leaves_its_place(text):
    written = (contained(text), labelled("Fix", text), f"- {phrase(text)}", literal(text))
    for markdown in written:
        for reader in READERS:
            found = {}
            html = reader.render(f"{markdown}\n\n## Next", found)
            assert html.endswith("<h2>Next</h2>\n")
            assert not re.search(r"<(h\d|hr|a |b>|script|[!?])", html.replace("<h2>Next", ""))
            assert not found.get("references")
    assert not re.search(r"<(h\d|a |b>|script|[!?])", render_contained(text))


@pytest.mark.parametrize(
    "text",
    [
        "**Bold**, *slanted* and `a<b`.",
        "```python\nif a<b: pass\n```",
        "1. One\n    - Inner\n2. Two",
        "| a | b |\n| --- | --- |\n| `c` | d |",
    ],
)
def test_ordinary_markdown_is_kept(text):
    assert contained(text) == text


def test_what_only_some_readers_act_on_is_defused():
    assert contained("$$\n\n```mermaid\na\n```\n\n__init__") == (
        "\\$$\n\n```\na\n```\n\n\\_\\_init\\_\\_"
    )


def test_a_report_and_a_copy_say_where_each_finding_is_from(audit, model, as_viewer, settings):
    settings.SITE_URL = "https://swarm.example"
    said = {"title": "Text reaches `eval`", "description": "So:\n```\na<b", "tier": "exploitable"}
    model.worker = lambda prompt: submit(finding(VIEWS, 5, "return eval(request.query)", **said))
    model.synthesizer = lambda prompt: Say("````\n```\nnever closed")
    run = audit(exclude=["README.md"])
    Source.objects.update(web_url=HOST)
    case = case_in(run, VIEWS)
    case.assignee = user_named("grace")
    case.save()

    html = output(run, "report.html")
    rendered = MarkdownIt("js-default").render(output(run, "report.md"))
    tab = as_viewer.get(f"/runs/{run.pk}/report/").text
    copy = as_viewer.get(f"/sightings/{run.sightings.get().pk}/").context["as_markdown"]
    for page in (html, rendered, tab, MarkdownIt().render(copy)):
        assert f'href="{HOST}/blob/{run.commit}/{VIEWS}#L5"' in page
        assert f'/runs/{run.pk}/findings/?case={case.pk}"' in page
        assert f"{run.created_at:%Y-%m-%d}" in page
        assert "Text reaches <code>eval</code>" in page
        assert "<code>a&lt;b" in page
        assert "CWE-95: Improper Neutralization of Directives" in page
        assert "grace" in page
    for page in (html, rendered, tab):
        assert "<h2>Verified findings (1)</h2>" in page
        assert "without README.md" in page
    assert f"<{HOST}>" in copy
    task = " ".join(describe(standing(run)[0], run))
    assert not re.search(r"grace|swarm\.example", task)
    assert f"(https://swarm.example/runs/{run.pk}/" in copy
    assert '<span class="k">return</span>' in html
    assert f'href="#case-{case.pk}"' in html
    assert "| Severity | Exploitable | To act on |" in output(run, "report.md")


def test_a_persons_word_replaces_the_verifiers_but_not_in_the_data(audit):
    run = audit()
    mark(case_in(run, QUEUE), "confirmed")
    for state, section, word in (
        ("accepted_risk", "dismissed", "Accepted risk"),
        ("fixed", "fixed", "Fixed"),
    ):
        mark(case_in(run, VIEWS), state)
        text, html = output(run, "report.md"), output(run, "report.html")
        assert "## Confirmed findings (1)" in text
        assert (
            f"| To act on | {section.capitalize()} |\n| --- | --- | --- |\n| High | 1 | 1 |" in text
        )
        assert f"~~Code injection in {VIEWS}~~ | `{VIEWS}:5` | {word} |" in text
        assert f'class="entry is-{section}"' in html
        assert "accepted_risk" not in text + html.partition("</style>")[2]
        item = json.loads(output(run, "findings.json"))[0]
        assert (item["verification"], item["triage"]["state"]) == ("confirmed", state)


def test_a_sarif_rule_has_its_weaknesss_name_and_keeps_its_id(audit):
    [rule] = json.loads(output(audit(), "findings.sarif"))["runs"][0]["tool"]["driver"]["rules"]
    assert rule["id"] == "audit/CWE-95/high"
    assert rule["name"] == rule["shortDescription"]["text"]
    assert rule["name"].endswith("('Eval Injection')")


@pytest.mark.slow
def test_a_longer_report_takes_no_more_queries_and_one_mask(audit, model, repo, monkeypatch):
    masks, build = [], Mask.__init__
    monkeypatch.setattr(Mask, "__init__", lambda *given: masks.append(1) or build(*given))
    model.verifier = lambda prompt: verdict(True)
    costs = []
    for size in (1, 4):
        lines = [f"x{n} = eval(a{n})" for n in range(size)]
        commit(repo, {f"part{size}/a.py": "\n".join(lines) + "\n"})
        found = [finding("a.py", n, line) for n, line in enumerate(lines, 1)]
        model.worker = lambda prompt, found=found, lines=lines: submit(*found, leads=lines[:3])
        run = Run.objects.get(pk=audit(path=str(repo / f"part{size}")).pk)
        assert run.findings.count() == size
        masks.clear()
        with CaptureQueriesContext(connection) as queries:
            output(run, "report.md"), output(run, "report.html")
        costs.append((len(queries), len(masks)))
    assert costs[0] == costs[1] == (costs[0][0], 2)
