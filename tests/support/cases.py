"""What a person does with cases and runs, and sees of them."""

from runs.cases import triage
from runs.execution import control
from runs.models import Case
from runs.reporting.findings import failing
from runs.reporting.outputs import outputs
from runs.web.presenters.triage_list import listing, of_source
from tests.support.site import user_named
from tests.support.swarm import drive

VIEWS, QUEUE, MATHS = "app/views.py", "jobs/queue.py", "app/maths.py"
OFFLINE = {"provider": "offline", "base_url": "", "model": ""}


def case_in(run, path):
    return run.findings.get(path=path).case


def change_of(case, run):
    return run.sightings.get(case=case).change


def state_of(case):
    return Case.objects.get(pk=case.pk).state


def mark(case, state, **values):
    version = Case.objects.get(pk=case.pk).version
    return triage.decide(user_named("ada"), {case.pk: version}, {"state": state, **values})


def dismiss(case):
    return mark(case, "false_positive", reason="Only staff reach it.")


def verify_again(finding, run=None):
    control.ask_for_another_verdict(run := run or finding.run, finding, None)
    return drive(run)


def gate(run):
    """The places that fail it."""
    assert run.options.fail_on
    return sorted((item["file"], item["line"]) for item in failing(run))


def output(run, name):
    run.refresh_from_db()
    return outputs(run)[name](run)


def listed(source, **query):
    """The rows of the source's Findings page, by case."""
    return {row.case: row for _, row in listing(of_source(source), query)["rows"]}
