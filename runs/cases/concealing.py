"""Takes secrets out of cases, which outlive the run that knows where those secrets were.

Only a run whose models saw them can have put them there: one with --send-secrets, or of 1.0.0.
"""

from functools import partial

from django.db import transaction

from runs.engine.code.secrets.view import in_texts
from runs.models import Case, Run, Scope, Source
from runs.sources.secrets import load_secrets, secrets_of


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
