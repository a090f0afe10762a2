from collections.abc import Collection

from django.db import transaction
from django.db.models import F

from runs.models import Event, Run


@transaction.atomic(savepoint=False)
def announce(run_id: int, subjects: Collection[str] = ("run",)) -> None:
    """Call it in the transaction that makes the change."""
    run = Run.objects.filter(pk=run_id)
    # The update locks the run's row, so events commit in the order of their numbers.
    run.update(last_seq=F("last_seq") + len(subjects))
    first = run.values_list("last_seq", flat=True).get() - len(subjects) + 1
    Event.objects.bulk_create(
        Event(run_id=run_id, seq=seq, subject=subject)
        for seq, subject in enumerate(subjects, first)
    )
