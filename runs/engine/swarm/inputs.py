"""What a swarm is given from outside the engine."""

import operator
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from runs.engine.agent.records import Record
from runs.engine.catalog.briefs import Brief
from runs.engine.code.index.graph import CodeIndex
from runs.engine.code.secrets.records import Secret
from runs.engine.code.spans import Span


async def no_records(index: CodeIndex) -> list[Record]:
    return []


@dataclass(frozen=True)
class SwarmInputs:
    brief: Brief
    scope: list[Span]
    # What the source's owners want every agent to know.
    notes: str = ""
    # Why people dismissed earlier findings in this source as false positives.
    dismissals: list[str] = field(default_factory=list)
    # Saved from earlier swarms, by name, for the orchestrator to use again.
    personas: dict[str, str] = field(default_factory=dict)
    # With --diff: the lines that the change touched.
    changed: list[Span] = field(default_factory=list)
    # Every file that is not in scope, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    # Those that were found on this machine, and are to be findings.
    secrets: list[Secret] = field(default_factory=list)
    # By path: findings that the run shares with an earlier one, each with its results and votes.
    shared: dict[str, list[Record]] = field(default_factory=dict)
    # Whether two kinds of result may be two names for one thing.
    are_related: Callable[[str, str], bool] = operator.eq
    # Asked once the reading is stored: the earlier claims that no worker reported again.
    unreported: Callable[[CodeIndex], Awaitable[list[Record]]] = no_records
