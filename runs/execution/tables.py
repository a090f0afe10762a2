"""Moves the engine's records to and from their tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from runs import models
from runs.engine.agent import records as agent
from runs.engine.agent.records import Progress, Record
from runs.engine.swarm import records as swarm
from runs.engine.teams import records as teams
from runs.models.runs import Recorded
from runs.models.storable import storable
from runs.providers.changes import is_same_route

Row = dict[str, Any]
Rows = dict[type[Record], list[Row]]

TABLES: dict[type[Record], type[Recorded]] = {
    agent.Agent: models.Agent,
    agent.Call: models.Call,
    agent.ToolCall: models.ToolCall,
    swarm.Read: models.Read,
    swarm.Result: models.Result,
    swarm.Finding: models.Finding,
    swarm.Verdict: models.Verdict,
    teams.Edit: models.Edit,
    teams.Question: models.Question,
}
# These are columns of the run itself.
PROGRESS_FIELDS = [name for name in Progress.model_fields if name not in Record.model_fields]


def read_records(run: models.Run) -> Iterator[Record]:
    yield Progress(**{name: getattr(run, name) for name in PROGRESS_FIELDS})
    foreign = _answered_elsewhere(run)
    for kind, table in TABLES.items():
        rows = table._default_manager.filter(run=run).values(*kind.model_fields)
        for record in map(kind.model_validate, rows):
            if isinstance(record, agent.Call) and record.id in foreign:
                _make_portable(record)
            yield record


def _answered_elsewhere(run: models.Run) -> set[UUID]:
    """The calls that went to another endpoint or model than their agent's next one will."""
    *former, present = run.legs
    found: set[UUID] = set()
    for numbers, configs in former:
        keys = [key for key, old in configs.items() if not is_same_route(old, present.configs[key])]
        calls = run.calls.filter(number__range=(numbers[0], numbers[-1]))
        found.update(calls.filter(agent__spec__model__in=keys).values_list("pk", flat=True))
    return found


def _make_portable(call: agent.Call) -> None:
    """Drop what only its own provider can read. An answered call's row is never written again."""
    if call.reply:
        call.reply.message.replay = []
        for index, use in enumerate(call.reply.message.tool_uses):
            # Providers refuse each other's ids. Nine letters and digits suit the strictest.
            use.id = f"c{call.number:06x}{index:02x}"


def as_rows(records: Iterable[Record]) -> Rows:
    rows: Rows = defaultdict(list)
    for record in records:
        rows[type(record)].append(record.model_dump())
    return dict(rows)


def write_rows(run_id: int, rows: Rows) -> None:
    for kind, table in TABLES.items():
        if kind in rows:
            table._default_manager.bulk_create(
                [table(run_id=run_id, **storable(row)) for row in rows[kind]],
                update_conflicts=True,
                unique_fields=["id"],
                update_fields=[name for name in kind.model_fields if name != "id"],
            )
