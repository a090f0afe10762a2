from django.db import transaction

from runs.accounts.run_actions import Action, authorize
from runs.cases.concealing import conceal_earlier_cases
from runs.cases.history import keep_last_sightings
from runs.cases.sharing import hand_over
from runs.errors import InputError
from runs.execution.lease import unowned
from runs.models import Run, User
from runs.sources.saved import forget_if_unused
from runs.sources.snapshots import free_snapshot


@transaction.atomic
def delete_run(run: Run, user: User | None) -> None:
    """Free what only this run used. Cases and their triage belong to the source, and stay."""
    authorize(user, Action.DELETE, run)
    if not (locked := unowned().locked().filter(pk=run.pk).first()):
        raise InputError(f"Run {run.pk} is running. Cancel it first.")
    locked.source.lock()
    conceal_earlier_cases(locked.source)
    hand_over(locked.own_findings.all())
    keep_last_sightings(locked)
    locked.delete()
    if locked.snapshot:
        free_snapshot(locked.snapshot)
    if not locked.is_prepared:
        forget_if_unused(locked.source)
