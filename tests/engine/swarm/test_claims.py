"""A claim whose quote is in the source is never lost to its form."""

import pytest

from runs.engine.catalog.briefs import bundled_briefs
from runs.engine.code.workspace import Workspace
from runs.engine.swarm.claims import check, salvage
from runs.engine.swarm.coercion import prune
from runs.reporting.outputs import report_of
from runs.web.presenters.header import render_parts
from runs.web.presenters.rows import Rows
from swarmweb.terminal.progress import progress_of
from tests.support.endpoint import Say
from tests.support.swarm import PROJECT, finding, submit

FLAW = ("app/views.py", 5, "return eval(request.query)")
OTHER = ("jobs/queue.py", 3, "result = eval(job.body)")
GOOD = finding(*FLAW)
AUDIT = bundled_briefs()["audit"]
FILES = PROJECT | {"short.py": "x = 1\nf(x)\n", "copy.py": OTHER[2]}
WORKSPACE = Workspace({path: text.encode() for path, text in FILES.items()})


@pytest.fixture(autouse=True)
def one_worker(model):
    model.tasks = ["Read app/, jobs/ and README.md."]


def without(*names):
    return {name: value for name, value in GOOD.items() if name not in names}


def kept(item):
    return salvage(check(item, AUDIT, WORKSPACE), AUDIT, WORKSPACE, FILES)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (GOOD | {"severity": "Moderate"}, GOOD | {"severity": "medium"}),
        (GOOD | {"severity": "informational"}, GOOD | {"severity": "info"}),
        (GOOD | {"severity": "High (7.5)"}, GOOD),
        (GOOD | {"confidence": "high"}, without("confidence")),
        (GOOD | {"file": "/home/me/shop/app/views.py"}, GOOD),
        (GOOD | {"file": "file:///srv/shop/app/views.py#L5"}, GOOD),
        (GOOD | {"file": "C:\\shop\\app\\views.py"}, GOOD),
        (GOOD | {"file": "shop/app/views.py"}, GOOD),
        (without("line") | {"file": "app/views.py:5:12"}, GOOD),
        (without("file", "line") | {"path": FLAW[0], "lineNumber": "5"}, GOOD),
        (without("evidence", "severity") | {"snippet": FLAW[2], "Severity": "high"}, GOOD),
        (finding("short.py", 2, "f(x)"), finding("short.py", 2, "f(x)")),
    ],
)
def test_what_has_one_reading_is_mended(given, meant):
    claim = check(given, AUDIT, WORKSPACE)
    assert (claim.fault, claim.payload) == ("", meant)


@pytest.mark.parametrize("severity", ["low to high", "not high", "7.5"])
def test_a_severity_with_two_readings_is_not_guessed(severity):
    assert "Invalid severity" in check(GOOD | {"severity": severity}, AUDIT, WORKSPACE).fault


def test_a_bad_item_of_an_optional_list_is_dropped():
    schema = {"properties": {"steps": {"type": "array", "items": {"type": "integer"}}}}
    assert prune({"steps": [1, "far", 3]}, schema) == {"steps": [1, 3]}


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (without("line"), GOOD),
        (without("file"), GOOD),
        (GOOD | {"line": "near the end"}, GOOD),
        (GOOD | {"file": "app/ghost.py"}, GOOD),
        (GOOD | {"file": "app/maths.py"}, GOOD),
        (without("description"), GOOD | {"description": ""}),
        (without("title"), GOOD | {"title": GOOD["description"]}),
        (without("severity"), GOOD | {"severity": "critical"}),
    ],
)
def test_a_real_quote_is_kept_whatever_its_form(given, meant):
    claim = kept(given)
    assert (claim.fault, claim.payload, claim.place) == ("", meant, (FLAW[0], 5, 5))


def test_a_wrong_file_is_not_guessed_among_several():
    assert "There is no file" in kept(finding("ghost.py", *OTHER[1:])).fault


@pytest.mark.parametrize("then", [submit(), Say("I have no more to say.")])
def test_an_uncorrected_severity_counts_as_critical_and_the_run_says_so(audit, model, then):
    sloppy = without("title", "line") | {"severity": "dire"}
    model.worker = lambda prompt: then if prompt.used else submit(sloppy)

    run = audit(verify=False)

    found = run.findings.get()
    assert (found.severity, found.line, found.title) == ("critical", 5, GOOD["description"])
    assert "counts as critical" in run.notices[0]
    assert GOOD["description"] in report_of(run)


def test_a_correction_replaces_only_the_claim_that_it_corrects(audit, model):
    first = [finding(*flaw, title="Eval", severity="dire") for flaw in (FLAW, OTHER)]
    invented = finding("app/maths.py", 1, "os.system(command)", title="Eval")
    model.worker = lambda prompt: (
        submit(first[1] | {"severity": "low"}) if prompt.used else submit(*first, invented)
    )

    run = audit(verify=False)

    severities = dict(run.findings.values_list("path", "severity"))
    assert severities == {FLAW[0]: "critical", OTHER[0]: "low"}
    assert run.results.exclude(rejection="").get().payload == invented


def test_what_stays_invalid_is_said_everywhere(audit, model, capsys):
    model.worker = lambda prompt: submit(finding("app/views.py", 5, "os.system(command)"))
    said = "1 invalid result set aside in rejected.json"

    run = audit()

    progress_of(run).show_outcome()
    assert said in " ".join(capsys.readouterr().out.split())
    assert said in report_of(run).partition("\n## ")[0]
    assert said in render_parts(run, Rows(run))["notices"]
