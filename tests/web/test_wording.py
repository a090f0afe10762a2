import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from runs.errors import InputError
from runs.models import Source
from runs.models.sources import source_labels
from runs.options import RunOptions
from runs.reporting.comparison import analysis
from runs.reporting.figures import figures
from runs.reporting.outputs import report_of
from runs.reporting.wording import tally_of
from runs.web.forms.options import in_form_words
from tests.support.cases import QUEUE, VIEWS, case_in, dismiss, mark, output
from tests.support.endpoint import Say, error
from tests.support.repos import commit, make_repo
from tests.support.swarm import PROJECT, verdict

JARGON = re.compile(r"(?<![\w-])--[a-z][a-z-]+|\^[\[\\$]|\['|accepted_risk|Input should")


def text_of(response):
    assert response.status_code == 200
    shown = re.sub(r'<code id="command".*?</code>', "", response.text, flags=re.S)
    return " ".join(html.unescape(strip_tags(shown.replace("<", " <"))).split())


@pytest.mark.slow
def test_a_verifier_verifies_and_closed_cases_are_counted_apart(audit, as_viewer):
    run = audit()
    for url in ("/runs/", run.get_absolute_url(), f"/runs/{run.pk}/coverage/?path={VIEWS}"):
        text = text_of(as_viewer.get(url)).lower()
        assert "2 verified" in text
        assert "confirmed" not in text

    dismiss(case_in(run, VIEWS))
    mark(case_in(run, QUEUE), "fixed")
    for url in ("/runs/", run.get_absolute_url()):
        text = text_of(as_viewer.get(url))
        assert "1 dismissed" in text
        assert "1 fixed" in text
        assert not re.search(r"[12] verified|Verified", text)
    assert 'class="found"' not in as_viewer.get(f"/runs/{run.pk}/coverage/").text
    assert tally_of(run, figures(run)).startswith("0 verified, 1 refuted")
    assert '"confirmed": 2' in output(run, "summary.json")
    # It is seen again after it was marked fixed.
    assert figures(audit()).shown_findings["verified"] == 1


def test_a_persons_word_looks_the_same_on_every_page(audit, as_viewer):
    run = audit()
    mark(case_in(run, VIEWS), "confirmed")
    for url in (
        f"/runs/{run.pk}/findings/",
        f"/runs/{run.pk}/coverage/?path={VIEWS}",
        f"/runs/compare/?a={run.pk}&b={audit().pk}",
    ):
        page = as_viewer.get(url).text
        assert '<span class="badge decided upheld">Confirmed</span>' in page, url
        assert '<span class="badge verified">Verified</span>' in page, url


def test_a_fix_that_a_later_run_finds_is_counted_as_one(audit, repo):
    first = audit()
    commit(repo, {QUEUE: "def run(job):\n    job.start()\n    job.end()\n"})
    audit()
    assert figures(first).shown_findings["fixed"] == 1


def test_compare_gives_each_runs_verdict(audit, model, as_viewer):
    first = audit()
    model.verifier = lambda prompt: verdict(False, "none")
    second = audit()
    page = as_viewer.get("/runs/compare/", {"a": first.pk, "b": second.pk})
    assert [len(rows) for rows in page.context["groups"].values()] == [0, 0, 2, 0, 1]
    assert f"{VIEWS}:5 Verified High Refuted" in text_of(page)
    written = analysis({"a": first, "b": second})
    assert f"({VIEWS}) | verified | refuted |" in written
    assert "(app/maths.py) | refuted | refuted |" in written


@pytest.mark.slow
def test_the_pages_of_troubled_runs_name_no_flag(audit, model, as_admin):
    runs = [audit(budget="0.0001"), audit(max_files=1), audit(max_agents=1)]
    model.worker = lambda prompt: Say("I was about to", cut_off=True)
    runs.append(audit())
    urls = ["/runs/", f"/runs/compare/?a={runs[1].pk}&b={runs[2].pk}"]
    for run in runs:
        tabs = ["", "coverage/", f"coverage/?path={QUEUE}", "timeline/", "costs/", "sent/"]
        tabs += ["report/", "findings/"]
        urls += [run.get_absolute_url() + tab for tab in tabs]
        urls += [f"/runs/{run.pk}/agents/{a.pk}/" for a in run.agents.exclude(note="")]
    texts = {url: text_of(as_admin.get(url)) for url in urls}
    assert {url: found for url, text in texts.items() if (found := JARGON.findall(text))} == {}
    for field in ("Budget", "Max files", "Max agents", "Max output tokens"):
        assert f"“{field}”" in " ".join(texts.values())


def test_a_teams_report_names_fields_on_its_tab_and_flags_in_its_file(audit, team_model, as_admin):
    run = audit(agent="programmer", task="Add a --model flag.", budget="0.0001")
    shown = as_admin.get(f"{run.get_absolute_url()}report/").context["report"]
    assert JARGON.findall(shown.replace("\\", "")) == ["--model"]
    assert "“Budget”" in shown
    assert "--budget" in report_of(run).replace("\\", "")


def test_a_providers_own_words_stay(audit, model, as_viewer):
    model.probe = model.orchestrator = lambda prompt: error(401, "Start me with --api chat")
    assert "Start me with --api chat" in text_of(as_viewer.get(audit().get_absolute_url()))


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Use --api chat, or --budget alone.", "Use “API: chat”, or “Budget” alone."),
        ("Use --allow advisories or --goal.", "Use “Allow: advisories” or “Focus”."),
        ("Run with --no-verify.", "Run with “Verify” off."),
        ("It is accepted_risk, of ['a', 'b'].", "It is accepted risk, of a, b."),
        ("Run `swarmweb run --path .` in /x/--path.", "Run `swarmweb run --path .` in /x/--path."),
        (
            "h said (HTTP 400): See --model ['a']. Lower --max-output-tokens.",
            "h said (HTTP 400): See --model ['a']. Lower “Max output tokens”.",
        ),
    ],
)
def test_messages_are_put_in_a_pages_words(written, shown):
    assert in_form_words(written) == in_form_words(shown) == shown


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"model": "a\nb"}, "Give one line"),
        ({"budget": "lots"}, "Give a number"),
        ({"budget": "-1"}, "Give 0 or more"),
        ({"timeout": "0"}, "Give a number above 0"),
        ({"api": "grpc"}, "Choose responses, chat or messages"),
    ],
)
def test_a_bad_option_is_told_how_to_mend(given, said):
    with pytest.raises(InputError, match=said):
        RunOptions.parse(given)


def test_a_bad_name_is_refused_without_its_pattern(as_admin):
    files = {
        "/briefs/import/": ("brief.toml", b'name = "!bad"'),
        "/catalog/import/": ("types.json", b'[{"name": "!bad", "instructions": "Go."}]'),
    }
    for url, file in files.items():
        text = text_of(as_admin.post(url, {"file": SimpleUploadedFile(*file)}, follow=True))
        assert "Use up to 64 letters" in text, url
        assert not JARGON.search(text), url


@pytest.mark.slow
def test_two_folders_of_one_name_are_told_apart(audit, tmp_path, as_admin):
    for parent in ("work", "home"):
        (tmp_path / parent).mkdir()
        run = audit(path=str(make_repo(tmp_path / parent, PROJECT, name="shop")))
    for url in ("/", "/runs/", "/findings/", "/costs/", "/catalog/", "/runs/compare/", "/launch/"):
        text = text_of(as_admin.get(url))
        assert "work/shop" in text, url
        assert "home/shop" in text, url
    assert "Audit of home/shop" in text_of(as_admin.get(run.get_absolute_url()))


def test_a_label_is_as_short_as_tells_it_apart(db):
    sources = {
        "/srv/a/x/shop": ("shop", "a/x/shop"),
        "/srv/b/x/shop": ("shop", "b/x/shop"),
        "/shop": ("shop", "/shop"),
        "github.com/acme/api": ("acme/api", "github.com/acme/api"),
        "gitlab.com/acme/api": ("acme/api", "gitlab.com/acme/api"),
        "/srv/blog": ("blog", "blog"),
    }
    for identity, (name, _) in sources.items():
        Source.objects.create(identity=identity, name=name)
    labels = {identity: label for identity, (_, label) in sources.items()}
    assert source_labels() == {s.identity: s.label for s in Source.objects.all()} == labels
