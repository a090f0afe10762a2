"""Takes the words out of a run's calls, and leaves their times, tokens and costs."""

from typing import Any

from django.db.models import Func, IntegerField, QuerySet, Sum, TextField
from django.db.models.functions import Cast

from runs.models import Agent, Call, Event, Run, ToolCall
from runs.sources.batches import TurnTaking, in_batches

EMPTIED: dict[Any, dict[str, Any]] = {
    Call: {"reply": None, "remark": ""},
    ToolCall: {"arguments": "", "result": "", "spans": []},
}
# An agent's task, slice and answer stay, because the tree and the outputs show them.
EMPTIED_IN_SPEC = {"instructions": "", "preface": "", "history": [], "references": []}


def transcript_bytes(run_id: int) -> int:
    """Near enough: it counts characters, and no index."""
    columns = {**EMPTIED, Agent: [f"spec__{key}" for key in EMPTIED_IN_SPEC], Event: ["subject"]}
    return sum(
        total_length(table.objects.filter(run=run_id), Cast(name, TextField()))
        for table, names in columns.items()
        for name in names
    )


def total_length(rows: QuerySet[Any], column: Any) -> int:
    length = Func(column, function="LENGTH", output_field=IntegerField())
    return rows.aggregate(total=Sum(length))["total"] or 0


def drop_transcripts(run_id: int, turns: TurnTaking) -> None:
    tables: list[Any] = [Agent, *EMPTIED, Event]
    for table in tables:
        for batch in in_batches(
            list(table.objects.filter(run=run_id).values_list("pk", flat=True))
        ):
            with turns.atomic():
                # Against its deletion, and against another worker that is doing the same.
                list(Run.objects.locked().filter(pk=run_id).values_list("pk"))
                rows = table.objects.filter(pk__in=batch)
                if table is Event:
                    rows.delete()
                else:
                    _empty(rows)


def _empty(rows: QuerySet[Any]) -> None:
    """SQLite frees no page when a row shrinks in place, so each is deleted and stored anew."""
    table = rows.model
    emptied = EMPTIED.get(table, {})
    names = [field.attname for field in table._meta.concrete_fields if field.name not in emptied]
    kept = list(rows.values(*names))
    for row in kept if table is Agent else ():
        row["spec"] |= EMPTIED_IN_SPEC
    # Nothing cascades. Foreign keys are checked at the commit, when the rows are back.
    rows._raw_delete(rows.db)
    table.objects.bulk_create(table(**row, **emptied) for row in kept)
