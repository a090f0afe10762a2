"""Takes secrets out of cases and carried findings, which outlive the run that knows of them.

Only a run whose models saw them can have put them there: one with --send-secrets, or of 1.0.0.
"""

from collections.abc import Mapping
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import prefetch_related_objects

from runs.engine.code.secrets.view import in_texts
from runs.models import Case, Finding, Result, Run, Scope, Source, Verdict
from runs.sources.secrets import load_secrets, secrets_of

# The columns that hold a model's words or the source's.
TEXTS = {
    Finding: ("title", "kind", "quote", "payload", "trace", "group"),
    Result: ("finder", "payload"),
    Verdict: ("reasoning", "trace"),
}


def conceal_earlier_cases(source: Source) -> None:
    """For runs whose source was never searched for secrets. Each is done once."""
    for run in source.runs.prepared().filter(scope__secrets__isnull=True).order_by("-pk"):
        secrets = secrets_of(run)
        # Together, because a run that has its secrets is not looked at again.
        with transaction.atomic():
            source.lock()
            Scope.objects.filter(run=run, secrets__isnull=True).update(secrets=secrets)
            conceal_cases(run)


@transaction.atomic
def conceal_cases(run: Run) -> None:
    if not (view := load_secrets(run)).secrets:
        return
    run.source.lock()
    for finding in run.findings.filter(case__isnull=False).select_related("case"):
        case = finding.case
        assert case
        about = partial(view.conceal_about, path=finding.path, lines=finding.quoted_lines)
        claim = case.claim and case.claim | in_texts(
            {name: case.claim[name] for name in ("payload", "quote")}, about
        )
        Case.objects.filter(pk=case.pk).update(title=about(case.title), claim=claim)


def conceal_findings(run: Run, findings: Mapping[Finding, list[Verdict]]) -> set[UUID]:
    """In memory, with their results and these verdicts. Returns those that held a secret."""
    told = Run.objects.filter(pk=run.pk).given_secrets().first()
    if not (told and (view := load_secrets(told)).secrets):
        return set()
    prefetch_related_objects(list(findings), "results")
    changed = set()
    for finding, verdicts in findings.items():
        about = partial(view.conceal_about, path=finding.path, lines=finding.quoted_lines)
        for row in (finding, *finding.results.all(), *verdicts):
            for name in TEXTS[type(row)]:
                if (clean := in_texts(getattr(row, name), about)) != getattr(row, name):
                    setattr(row, name, clean)
                    changed.add(finding.pk)
    return changed
