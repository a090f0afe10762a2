"""Moves the engine's records to and from their tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from runs import models
from runs.engine.agent import records as agent
from runs.engine.agent.records import Progress, Record
from runs.engine.swarm import records as swarm
from runs.engine.teams import records as teams
from runs.models.runs import Recorded
from runs.models.storable import storable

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
    for kind, table in TABLES.items():
        rows = table._default_manager.filter(run=run).values(*kind.model_fields)
        yield from map(kind.model_validate, rows)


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
