"""Runs that verify another scanner's results."""

import json
import random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.cases.fixes import check_fixable
from runs.errors import InputError
from runs.execution import control
from runs.models import Case, Run
from runs.options import RunOptions
from runs.planning.planner import plan_run
from runs.planning.repeating import options_for
from runs.reporting.outputs import outputs
from runs.scanners import placing
from runs.scanners.uploads import load_alerts
from runs.watching.publishing.wording import details_of
from tests.support.cases import OFFLINE, QUEUE, VIEWS, case_in, gate, listed, output, state_of
from tests.support.launcher import shown
from tests.support.repos import write_files
from tests.support.sarif import BACKLOG, log, result, scan
from tests.support.secrets import token
from tests.support.site import signed_in
from tests.support.swarm import drive, finding, prompts_of, role_of, submit, verdict


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (file := tmp_path / "scan.sarif").write_bytes(data)
        return str(file)

    return save


def test_results_become_cases_once_and_the_lost_are_listed(audit, saved, endpoint, admin):
    run = audit(findings=saved(BACKLOG), fail_on="high")
    assert {role_of(prompt) for prompt in endpoint.prompts} <= {"probe", "verifier"}
    assert (run.status, run.lines_read, gate(run)) == ("incomplete", 0, [(VIEWS, 5)])
    assert case_in(run, VIEWS).title == "Text is run as code (Lint no-eval)"
    rejected = [(r["rejected"], r["file"]) for r in json.loads(output(run, "rejected.json"))]
    assert rejected == [("refuted", "app/maths.py"), ("set_aside", "gone.py")]
    assert "gone.py:1" in output(run, "report.md")
    page = signed_in(admin).get(run.get_absolute_url()).text
    assert "gone.py:1" in page and "From another scanner" in page
    assert "swarmweb/audit-imported/" in output(run, "findings.sarif")
    again = audit(findings=saved(BACKLOG))
    assert (Case.objects.count(), case_in(again, VIEWS)) == (2, case_in(run, VIEWS))


@pytest.mark.slow
def test_it_gives_no_all_clear(audit, saved, model, repo, admin):
    full = audit(exclude=["README.md"])
    views, queue = case_in(full, VIEWS), case_in(full, QUEUE)
    write_files(repo, {QUEUE: "def run(job):\n    job.start()\n"})
    model.verifier = lambda prompt: verdict(False, "none")
    run = audit(findings=saved(log(scan(result(VIEWS, 5)))), model="other")
    assert (run.status, case_in(run, VIEWS), state_of(queue)) == ("complete", views, "open")
    assert {views.pk, queue.pk} <= listed(run.source).keys()
    assert Case.objects.get(pk=views.pk).claim == views.claim
    page = signed_in(admin).get(f"/runs/{run.pk}/findings/?view=refuted")
    assert "Text is run as code" in page.text
    assert options_for(run.source)["model"] == "test-model"
    assert audit(incremental=True, exclude=["README.md"]).previous == full


def test_only_a_verifier_closes_an_imported_case(audit, saved, repo):
    case = case_in(audit(findings=saved(log(scan(result(QUEUE, 3))))), QUEUE)
    write_files(repo, {QUEUE: "def run(job):\n    job.start()\n"})
    audit(findings=saved(log(scan())))
    assert state_of(case) == "open"
    assert (audit(incremental=True).previous, state_of(case)) == (None, "fixed")


def test_it_resumes_without_the_file(queue_run, saved, tmp_path, endpoint):
    run = drive(queue_run(findings=saved(BACKLOG), max_tokens=10))
    assert run.status == "paused"
    (tmp_path / "scan.sarif").unlink()
    control.resume(run, None, max_tokens=10**7)
    assert (drive(run).findings.count(), len(prompts_of("verifier", endpoint))) == (2, 2)


@pytest.mark.slow
def test_secrets_are_neither_sent_nor_shown(audit, saved, repo, endpoint):
    ours, theirs = (token(random.Random(seed), is_github=True) for seed in (1, 2))
    write_files(repo, {"keys.py": f'KEY = "{ours}"\n', "private/a.py": "plans = 'merger'\n"})
    results = (
        result("keys.py", 1, snippet=f'KEY = "{ours}"', text=f"Found {ours[:20]}"),
        result(VIEWS, 5, text=f"Both {ours} and {theirs} reach eval."),
        result("private/a.py", 1, snippet="plans = 'merger'", text="It says merger."),
    )
    run = audit(findings=saved(log(scan(*results))), never_send=["private/"])
    texts = [*(p.text for p in endpoint.prompts), *(make(run) for make in outputs(run).values())]
    everything = " ".join([*texts, str(run.scope.frozen_import)])
    assert [word for word in (ours[:20], theirs, "merger") if word in everything] == []
    assert (run.status, run.findings.count()) == ("complete", 2)
    assert "private/a.py:1" in output(run, "report.md")


def test_placing(db, run_options, saved):
    moved, windows = "result = eval(job.body)", "C:\\agent\\s\\"
    scans = {
        "windows": [result(f"{windows}app\\views.py", 5), result(f"{windows}README.md", 1)],
        "uri": [result("file:///ci/shop/app/views.py", 4), result("/opt/other/README.md", 2)],
        "base": [result("./app/maths.py", 2, "requires login", base="%SRCROOT%")],
        "moved": [result(QUEUE, 40, moved), result("queue.py", 1, "def run(job):")],
        "lost": [result(QUEUE, 3, "exec(job.other)"), result(QUEUE, 9), result(QUEUE, None)],
        "library": [result("/usr/lib/site-packages/app/views.py", 1)],
        "namesake": [result("app/README.md", 3)],
        "deleted": [result("manual/README.md", 3)],
        "above": [result("shop/README.md", 2)],
    }
    scans["bandit"] = [misquoted := result(QUEUE, 2, "job.end()")]
    around = {"startLine": 3, "snippet": {"text": f"    {moved}\n    job.end()\n"}}
    misquoted["locations"][0]["physicalLocation"]["contextRegion"] = around
    scans["uri"].append(result("file:///ci/shop/app/maths.py", 2))
    file = saved(log(*(scan(*results, name=name) for name, results in scans.items())))
    imported = planned(run_options, file)
    assert {c.place[:2]: [s.split()[0] for s in c.scanners] for c in imported.claims} == {
        (VIEWS, 5): ["windows"],
        ("README.md", 1): ["windows"],
        (VIEWS, 4): ["uri"],
        ("app/maths.py", 2): ["uri", "base"],
        (QUEUE, 3): ["moved"],
        (QUEUE, 1): ["moved"],
        (QUEUE, 2): ["bandit"],
        ("README.md", 2): ["above"],
    }
    assert [each.reason for each in imported.set_aside] == [
        placing.NO_SUCH_FILE,
        *(placing.CHANGED, placing.NO_SUCH_LINE, placing.NO_LINE_NAMED),
        *[placing.NO_SUCH_FILE] * 3,
    ]


def planned(run_options, file, **more):
    return plan_run(RunOptions.parse(run_options | {"findings": file} | more), None).imported


@pytest.mark.parametrize("root", ["", "/ci/shop/"])
def test_exclude_reaches_files_that_the_snapshot_lacks(db, run_options, saved, repo, root):
    (repo / "blob.bin").write_bytes(bytes(100))
    paths = (VIEWS, ".venv/lib/a.py", "blob.bin", "gone.py")
    file = saved(log(scan(*(result(root + path, 1) for path in paths))))
    aside = planned(run_options, file, exclude=[".venv/", "*.bin"], include=["app/"]).set_aside
    assert [each.is_on_purpose for each in aside] == [True, True, False]


def test_two_results_that_move_to_one_line_are_not_taken_for_one(db, run_options, saved, repo):
    write_files(repo, {"twins.py": "#\n#\n#\neval(job.body)\neval(job.body)\n"})
    file = saved(log(scan(*(result("twins.py", line, "eval(job.body)") for line in (1, 2, 2)))))
    imported = planned(run_options, file)
    assert [claim.place.start for claim in imported.claims] == [4]
    assert [(each.line, each.reason) for each in imported.set_aside] == [(1, placing.TAKEN)]
    assert imported.shortfalls


def test_a_file_in_latin_1_and_a_rule_that_only_sounds_secret(db, run_options, saved, repo):
    (repo / "old.py").write_bytes((code := 'run("café" + query)').encode("latin-1"))
    found = result("old.py", 1, code, text="Joined " * 20, ruleId="hardcoded_sql")
    [claim] = planned(run_options, saved(log(scan(found)))).claims
    assert claim.title.endswith(" Joined… (Lint hardcoded_sql)")


@pytest.mark.parametrize("root", ["", "/ci/shop/"])
def test_a_folder_beside_the_source_is_not_taken_for_it(db, run_options, saved, repo, root):
    theirs = [result(f"{root}jobs/{name}", 1) for name in ("views.py", "maths.py")]
    file = saved(log(scan(*theirs, result(root + VIEWS, 5))))
    imported = planned(run_options, file, path=str(repo / "app"))
    assert [claim.place[:2] for claim in imported.claims] == [("views.py", 5)]
    assert len(imported.set_aside) == 2


@pytest.mark.slow
def test_a_case_is_told_by_its_newest_finding_and_not_by_a_scanners_echo(audit, saved, model):
    audit()
    trace = [{"file": QUEUE, "line": 1, "evidence": "def run(job):", "note": "It starts here."}]
    newer = finding(VIEWS, 5, "return eval(request.query)", description="Newer.", trace=trace)
    model.worker = lambda prompt: submit(newer, status="Read it all.")
    case = case_in(audit(), VIEWS)
    assert case_in(audit(findings=saved(log(scan(result(VIEWS, 5))))), VIEWS) == case
    assert "Newer" in details_of(case)
    with pytest.raises(InputError, match=f"{QUEUE} is never sent"):
        check_fixable(case, RunOptions(never_send=["jobs/"]))


@pytest.mark.parametrize("more", [OFFLINE, {"verify": False}, {"incremental": True}, {"diff": "a"}])
def test_it_needs_a_verifier_and_sets_the_scope(more):
    with pytest.raises(InputError, match="--findings"):
        RunOptions.parse({"findings": "scan.sarif"} | more)


def test_the_launcher_takes_an_upload_and_no_file(transactional_db, run_options, admin, member):
    client = signed_in(admin)

    def upload(data):
        return client.post("/launch/findings/", {"sarif": SimpleUploadedFile("ci.sarif", data)})

    assert "is not SARIF" in upload(b"<xml/>").text
    form = run_options | {
        "verify": "on",
        "findings": upload(BACKLOG).context["form"].upload().as_option,
    }
    assert "gone.py:1" in client.post("/launch/plan/", form).text
    refused = client.post("/launch/", form).text
    assert all(part in refused for part in ("Nothing was launched", "ci.sarif", form["findings"]))
    assert "Only a terminal" in client.post("/launch/", form | {"findings": __file__}).text
    with pytest.raises(InputError, match="not yours"):
        load_alerts(form["findings"], member)
    assert client.post("/launch/", shown(client, form)).status_code == 302
    assert drive(Run.objects.get()).findings.count() == 2
