"""Briefs whose work divides by itself, a dependency or a document at a time, with no planner."""

from typing import NamedTuple

from runs.engine.agent.records import Agent
from runs.engine.code.dependencies import Dependency, read_dependencies
from runs.engine.code.slices import cut
from runs.engine.code.spans import Span, by_path, merge
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.coverage import WORKER
from runs.engine.swarm.worker import Assignment, dispatch, slice_bytes

# A direct dependency's use is looked up in the code. An indirect one needs only its advisories.
BATCH = {"direct": 3, "indirect": 25}


class Unit(NamedTuple):
    name: str
    task: str
    spans: list[Span]


def dispatch_units(swarm: Swarm) -> None:
    """All commit together, so a resumed run has either all of them or none."""
    if swarm.ledger.find(Agent, role=WORKER):
        return
    units = _dependencies(swarm) if swarm.brief.unit == "dependency" else _documents(swarm)
    for number, unit in enumerate(units):
        if spans := swarm.coverage.within_scope(merge(unit.spans)):
            assignment = Assignment(key=f"unit/{number}", name=unit.name, task=unit.task, wave=1)
            slices = cut(spans, swarm.workspace, slice_bytes(swarm), index=swarm.index)
            dispatch(swarm, assignment, slices)


def _documents(swarm: Swarm) -> list[Unit]:
    files = by_path(swarm.coverage.wanted).items()
    return [Unit("reader", f"Your source is {path}.", spans) for path, spans in files]


def _dependencies(swarm: Swarm) -> list[Unit]:
    dependencies, _ = read_dependencies(swarm.workspace, list(by_path(swarm.inputs.scope)))
    units = []
    for kind, size in BATCH.items():
        chosen = [d for d in dependencies if d.is_direct == (kind == "direct")]
        for start in range(0, len(chosen), size):
            batch = chosen[start : start + size]
            task = "\n".join([f"Review these {kind} dependencies:", *map(_describe, batch)])
            units.append(Unit(f"{kind} dependencies", task, [s for d in batch for s in d.spans]))
    return units


def _describe(dependency: Dependency) -> str:
    versions = ", ".join(sorted(dependency.versions)) or "no exact version"
    return f"- {dependency.ecosystem} {dependency.name}: {versions}"
