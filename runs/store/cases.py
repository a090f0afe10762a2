"""Ties a run's findings to the source's cases."""

from collections.abc import Sequence
from uuid import UUID

from runs.models import Case, Finding, Run


def attach(run_id: int, finding_ids: Sequence[UUID]) -> None:
    """Give each of these findings a case, unless it has one."""
    for finding in Finding.objects.filter(pk__in=finding_ids, case=None).select_related("run"):
        finding.case, _ = Case.objects.get_or_create(
            source_id=finding.run.source_id, brief=finding.run.name, fingerprint=finding.key
        )
        finding.save(update_fields=["case"])


def settle(run: Run) -> None:
    """Called in the transaction in which a run stops."""


def dismissals(run: Run) -> list[str]:
    """Why people dismissed this source's earlier findings as false positives."""
    return []
