"""No page shows a secret unless a member asks, and a source's never-sent files are set on pages."""

import re
from html import unescape

import pytest

from runs.execution.delete import delete_run
from runs.models import Run, Scope, Source
from runs.reporting.findings import standing
from runs.reporting.receipt import sent
from runs.web.presenters.live_state import LiveState
from swarmweb.terminal.progress import progress_of
from tests.support.api import with_token
from tests.support.endpoint import Say
from tests.support.launcher import shown
from tests.support.swarm import finding, shown_lines, submit, verdict
from tests.support.teams import TeamModel, use

CONF = 'PASSWORD = "hunter22"; eval(x)\nDB_PASSWORD = "tulip"\nDEBUG = True\n'
LEAK = re.compile(r"hunter2|tulip|__SECRET_[a-z]+_\d", re.IGNORECASE)


@pytest.fixture
def swarm(audit, model, repo):
    """`swarm(**options)` is a run whose agents repeat what they were shown."""
    (repo / "app/conf.py").write_text(CONF)

    def worker(prompt):
        lines = [line for line in shown_lines(prompt.user[0]) if "eval(x)" in line[2]]
        return submit(*(finding(*line, title=line[2], description=line[2]) for line in lines))

    model.worker = worker
    model.verifier = lambda prompt: verdict(True, reasoning=prompt.user[0][-1500:])
    return lambda **options: audit(focus="Is hunter22 safe?", **options)


@pytest.fixture
def team(audit, endpoint, repo):
    """`team(**options)` is a run that has edited beside a secret, and waits with a question."""
    (repo / "app/conf.py").write_text(CONF)

    def run(**options):
        endpoint.script = TeamModel()
        endpoint.script.turns["programmer"] = [
            use("read_file", path="app/conf.py"),
            use("edit_file", path="app/conf.py", old_text="True", new_text="False"),
            lambda prompt: Say(prompt.outputs[0]),
        ]
        return audit(agent="programmer", task=f"{'.' * 113}hunter22 is old.", **options)

    return run


def crawl(client):
    pages, waiting = {}, ["/", "/runs/", "/runs/compare/"]
    while waiting:
        if (url := waiting.pop()) in pages:
            continue
        response = client.get(url, follow=True)
        assert response.status_code in (200, 403), url
        pages[url] = response.content.decode(errors="replace")
        for link in re.findall(r'(?:href|data-url|data-live)="([/?][^"#]*)', pages[url]):
            link = url.partition("?")[0] * link.startswith("?") + unescape(link)
            is_new_view = "?" not in link or re.search(r"\?(path|run)=[^&]*$", link)
            if (
                link.startswith(("/runs/", "/sources/", "/findings/", "/sightings/", "/inbox/"))
                and is_new_view
            ):
                waiting.append(link)
    return pages


@pytest.mark.slow
def test_a_viewer_finds_no_secret_on_any_page(swarm, team, audit, endpoint, as_viewer, capsys):
    runs = [swarm(), swarm(send_secrets=True), team(send_secrets=True)]
    endpoint.script.turns["lead"] = [use("ask", question="Keep hunter22?", target="human")]
    runs.append(audit(agent="lead", task="Ask."))
    Run.objects.update(system_notes="It signs in with hunter22.")
    runs[1].source.cases.update(reason="hunter22 is a sample.")
    pages = crawl(as_viewer)
    pages["compare"] = as_viewer.get(f"/runs/compare/?a={runs[1].pk}&b={runs[0].pk}").text
    for run in runs:
        pages[f"socket {run.pk}"] = str(LiveState(run.pk).since(0, True))
    progress = progress_of(runs[2])
    progress.ended.clear()
    progress.catch_up()
    pages["terminal"] = capsys.readouterr().err
    assert {url: found[0] for url, text in pages.items() if (found := LEAK.search(text))} == {}
    for part in ("sightings", "agents", "changes/", "inbox", "conf.py", "socket", "terminal"):
        assert any(part in url and "[masked]" in text for url, text in pages.items()), part
    assert not any('id="reveal"' in text for text in pages.values())
    assert [sent(run)["secrets_held_back"] for run in runs] == [2, 0, 0, 2]


@pytest.mark.slow
def test_a_run_of_the_first_release_is_masked_and_search_is_no_oracle(swarm, as_viewer):
    run = swarm(send_secrets=True)
    del run.frozen_options["send_secrets"]
    run.save()
    Scope.objects.update(secrets=None)
    for url in (f"/runs/{run.pk}/findings/", f"/sources/{run.source_id}/"):
        assert not LEAK.search(as_viewer.get(url).text)
        assert as_viewer.get(url, {"q": "EVAL(x) conf"}).context["rows"]
        assert not as_viewer.get(url, {"q": '"hun'}).context["rows"]
    assert sent(run)["secrets_held_back"] == 0


@pytest.mark.slow
def test_only_a_member_reveals_or_downloads_a_secret(swarm, team, viewer, as_viewer, as_member):
    run, edited = swarm(), team()
    sighting = run.sightings.filter(path="app/conf.py").first()
    for url in (
        f"/sightings/{sighting.pk}/?",
        f"/runs/{run.pk}/coverage/?path=app/conf.py",
        f"/runs/{edited.pk}/sent/?path=app/conf.py",
        f"/runs/{edited.pk}/changes/?",
    ):
        masked = as_member.get(url).text
        assert "Reveal secrets" in masked
        assert not LEAK.search(masked)
        assert "hunter22" in as_member.get(f"{url}&reveal=1").text
        assert as_viewer.get(f"{url}&reveal=1").status_code == 403
    assert "Reveal" not in as_member.get(f"/runs/{run.pk}/coverage/?path=app/views.py").text
    api = with_token(viewer)
    urls = [f"/runs/{edited.pk}/outputs/{name}" for name in ("changes.patch", "files.zip")]
    for url in urls:
        assert as_member.get(url).status_code == 200
        for refused in (as_viewer.get(url), api.get(f"/api/v1{url}")):
            assert refused.status_code == 403
            assert "holds a secret" in refused.text
    edited.edits.update(path="new.py", data=b"DEBUG = False\n")
    assert [as_viewer.get(url).status_code for url in urls] == [200, 200]


def test_members_add_patterns_and_only_admins_remove_them(as_member, as_admin):
    source = Source.objects.create(identity="shop", name="shop", never_send="*.pem")

    def save(client, typed, seen):
        form = {"patterns": typed, "patterns_seen": seen}
        text = client.post(f"/sources/{source.pk}/never-send/", form).text
        source.refresh_from_db()
        return text

    assert "Saved." in save(as_member, "keys/\r\n*.pem", "*.pem")
    assert "Only an admin may remove" in save(as_member, "keys/", source.never_send)
    assert "Only an admin may add" in save(as_member, "!a.pem", "")
    assert "not a gitignore pattern" in save(as_admin, "a\\", "")
    assert source.never_send == "*.pem\nkeys/"
    # This admin has not seen what the member added.
    save(as_admin, "", "*.pem")
    assert source.never_send == "keys/"


def test_the_launcher_saves_a_new_sources_patterns(transactional_db, run_options, as_admin):
    blank = as_admin.get("/launch/").context["form"]
    form = {field.name: field.value() for field in blank if field.value()} | run_options
    form |= {"provider": run_options.get("provider", "")}
    notes_form = as_admin.post("/launch/plan/", form).context["notes_form"]
    form |= {"patterns": "jobs/", "notes_for": "another"}
    assert "saved when you launch" in as_admin.post("/launch/plan/", form).text
    form = shown(as_admin, form)
    assert "typed for another source" in as_admin.post("/launch/", form).text
    as_admin.post("/launch/", form | {"notes_for": notes_form.initial["notes_for"]})
    Run.objects.update(status="cancelled")
    delete_run(Run.objects.get(), None)
    assert Source.objects.get().never_send == "jobs/"


def test_a_fix_keeps_never_send_and_is_refused_for_such_a_file(audit, run_options, as_admin):
    run = audit(never_send=["*.pem"])
    found = run.findings.get(path="app/views.py")
    for query in (f"again={run.pk}", f"fix={found.pk}"):
        page = as_admin.get(f"/launch/?{query}")
        assert page.context["form"]["never_send"].value() == "*.pem"
    form = {field.name: field.value() for field in page.context["form"] if field.value()}
    assert "is never sent" in as_admin.post("/launch/", form | {"never_send": "app/"}).text
    Source.objects.update(never_send="views.py")
    assert "app/views.py is never sent" in as_admin.get(f"/launch/?fix={found.pk}").text
    assert Run.objects.count() == 1


def test_the_changes_tab_spells_out_what_would_reorder_a_line(team, as_viewer):
    run = team()
    run.edits.update(path="new\u202e.py", data="safe = 1  # \u202e\n".encode())
    page = as_viewer.get(f"/runs/{run.pk}/changes/").text
    assert "+safe = 1  # &lt;U+202E&gt;" in page
    assert "\u202e" not in page


def test_a_runs_reason_is_masked_in_the_api(swarm, viewer):
    run = swarm(send_secrets=True)
    Run.objects.update(reason="The provider said: cannot read hunter22.")
    api = with_token(viewer)

    for url in ("/api/v1/runs", f"/api/v1/runs/{run.pk}"):
        assert "cannot read [masked]" in (text := api.get(url).text)
        assert not LEAK.search(text)


@pytest.mark.slow
@pytest.mark.parametrize("is_removed", [False, True])
def test_an_incremental_run_carries_no_secret(swarm, model, repo, as_viewer, is_removed):
    (repo / "app/other.py").write_text("eval(y)\n")
    if is_removed:
        elsewhere = finding("app/other.py", 1, "eval(y)", description="It can read hunter22.")
        model.worker = lambda p: submit(*[elsewhere] * ("eval(y)" in p.user[0]))
    model.verifier = lambda prompt: verdict(True, reasoning="It is beside hunter22.")
    first = swarm(send_secrets=True)
    assert "hunter22" in str(list(first.findings.values("payload")))
    (repo / "app/conf.py").write_text("DEBUG = True\n" if is_removed else CONF)
    second = swarm(incremental=True)
    delete_run(first, None)
    shown = [
        as_viewer.get(f"/runs/{second.pk}/findings/").text,
        str(standing(second)),
        str(list(second.source.cases.values_list("title", "claim"))),
    ]
    assert [LEAK.search(text) for text in shown[:2]] == [None, None]
    assert "hunter2" not in shown[2]
    assert {(item["carried"], item["verification"]) for item in standing(second)} == {
        (True, "confirmed")
    }
