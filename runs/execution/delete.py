from django.db import transaction

from runs.errors import InputError
from runs.execution.lease import unowned
from runs.models import Blob, Run


@transaction.atomic
def delete_run(run: Run) -> None:
    """Free what only this run used. Cases and their triage belong to the source, and stay."""
    if not unowned().select_for_update().filter(pk=run.pk).exists():
        raise InputError(f"Run {run.pk} is running. Cancel it first.")
    snapshot = run.snapshot
    run.delete()
    if not snapshot.runs.exists():
        snapshot.delete()
        Blob.objects.filter(files=None).only("hash").delete()
