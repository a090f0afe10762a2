import csv
import io
import json

import pytest

from runs.cases import triage
from runs.reporting.highlight import numbered
from runs.reporting.outputs import outputs
from tests.support.endpoint import Say
from tests.support.repos import commit
from tests.support.site import user_named
from tests.support.swarm import finding, submit, verdict


def output(run, name):
    return outputs(run)[name](run)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        'API_KEY = "s3cr3t_Value*9"',
        "password: s3cr3t_Value*9",
        "export TOKEN=s3cr3t_Value*9",
        'URL = "postgres://shop:s3cr3t_Value*9@db/shop"',
        '{"password": "s3cr3t_Value*9"}',
    ],
)
def test_no_output_spreads_a_leaked_secret(line, audit, repo, model):
    commit(repo, {"app/settings.txt": line + "\n"})
    said = "It holds s3cr3t_Value*9."
    leak = finding("app/settings.txt", 1, line, cwe="CWE-798", title=said, description=said)
    model.worker = lambda prompt: submit(leak, status=said, leads=[said])
    model.verifier = lambda prompt: verdict(True, reasoning=said)
    model.synthesizer = lambda prompt: Say(said)
    run = audit()
    assert "[masked]" in output(run, "findings.json")
    assert [name for name in outputs(run) if "s3cr3t" in output(run, name)] == []


def test_a_spreadsheet_runs_nothing_that_a_model_wrote(audit, model):
    hostile = finding("app/views.py", 5, "eval(request.query)", title="=1+1", description=" @A1")
    model.worker = lambda prompt: submit(hostile)
    [row] = csv.DictReader(io.StringIO(output(audit(), "findings.csv").removeprefix("\ufeff")))
    assert row["title"] == "'=1+1"
    assert row["description"].startswith("'")


@pytest.mark.slow
def test_each_folder_of_a_repository_has_its_own_sarif_category(audit, repo):
    runs = [audit(path=str(repo / folder)) for folder in ("", "app", "jobs")]
    scans = [json.loads(output(run, "findings.sarif"))["runs"][0] for run in runs]
    assert [scan["automationDetails"]["id"] for scan in scans] == [
        "swarmweb/audit/",
        "swarmweb/audit/app/",
        "swarmweb/audit/jobs/",
    ]


def test_sarif_has_paths_from_the_git_root_and_leaves_out_the_dismissed(audit, repo):
    run = audit(path=str(repo / "app"))
    [scan] = json.loads(output(run, "findings.sarif"))["runs"]
    [result], [rule] = scan["results"], scan["tool"]["driver"]["rules"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "app/views.py"
    assert (result["ruleId"], rule["properties"]["security-severity"]) == (rule["id"], "8.0")

    triage.decide(
        user_named("ada"), {run.findings.standing().get().case_id: 0}, {"state": "accepted_risk"}
    )
    assert json.loads(output(run, "findings.sarif"))["runs"][0]["results"] == []


def test_the_html_report_is_inert_and_needs_nothing_else(audit, model):
    model.synthesizer = lambda prompt: Say("<script>alert(1)</script> ![](https://example.com/x)")
    html = output(audit(), "report.html")
    assert "Code injection in app/views.py" in html
    assert not any(tag in html for tag in ("<script", "<img", "<link"))


def test_a_character_that_reorders_code_is_shown():
    [(_, html)] = numbered(["admin \u202e = 1"], "notes.txt")
    assert html == "admin &lt;U+202E&gt; = 1"
