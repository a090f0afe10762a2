"""Workers: each is sent one slice, and answers for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from runs.engine.agent.limiter import Priority
from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, AgentState, Spec, ToolCall
from runs.engine.agent.role import NoAnswer
from runs.engine.agent.sizing import bytes_for
from runs.engine.code.slices import cut
from runs.engine.code.spans import Span, count_lines, describe, intersect, merge
from runs.engine.code.surroundings import leaned_on
from runs.engine.llm.errors import ModelError, Overflow
from runs.engine.llm.messages import Reply
from runs.engine.swarm import prompts
from runs.engine.swarm.context import SMALLEST_SLICE_BYTES, Swarm, SwarmRole
from runs.engine.swarm.coverage import WORKER
from runs.engine.swarm.findings import file_claim, gravest_first, listed
from runs.engine.swarm.records import ReadState
from runs.engine.swarm.submissions import SubmitResults
from runs.engine.tools.base import Tool
from runs.engine.tools.read_file import ReadFile, has_whole_lines
from runs.engine.tools.toolbox import granted

LONG_SLICE_LINES = 300
MAX_REPORTED_TOLD = 40

# Outside definitions may add this share to a slice, and a small slice may have this much.
REFERENCES_SHARE = 0.06
LEAST_REFERENCES_BYTES = 4000
# What a successor keeps of the worker that it supersedes.

INHERITED = {"role", "name", "parent_id", "tool_call_id", "wave", "pass_number", "retry", "sweep"}


@dataclass(frozen=True)
class Assignment:
    """What the workers of one task have in common."""

    key: str
    name: str
    task: str
    wave: int
    persona: str = ""
    pass_number: int = 1
    sweep: bool = False
    parent_id: UUID | None = None
    tool_call_id: UUID | None = None


class Worker(SwarmRole):
    def __init__(self, agent: Agent, swarm: Swarm) -> None:
        super().__init__(agent, swarm)
        self.submit = SubmitResults(swarm, agent)

    def tools(self) -> Sequence[Tool[Any]]:
        return [*self.granted_tools(), self.submit]

    def priority(self, turn: int) -> Priority:
        return Priority.READING_ON if turn else Priority.READING

    def conclude(self, reply: Reply) -> None:
        self._hand_in()

    def fail(self, error: ModelError | NoAnswer) -> None:
        # Having failed to correct some results, it has still answered with the others.
        if self._hand_in():
            return
        super().fail(error)
        if isinstance(error, Overflow) and self._split():
            self.agent.state = AgentState.SUPERSEDED
            return
        refused = self.agent.state == AgentState.REFUSED
        state = ReadState.REFUSED if refused else ReadState.FAILED
        self.swarm.coverage.record(self.agent, self.agent.spec.spans, state)

    def _hand_in(self) -> bool:
        swarm, agent = self.swarm, self.agent
        if not (outcome := self.submit.outcome()):
            return False
        last_turn, submission = outcome
        agent.state, agent.answer = AgentState.DONE, submission.status
        agent.leads = {
            f"L{agent.number}.{number}": lead for number, lead in enumerate(submission.leads, 1)
        }
        # A search shows lines without reading them, and the last turn's results were never sent.
        fetched = [
            span
            for call in swarm.ledger.find(ToolCall, agent_id=agent.id)
            if call.name == ReadFile.name and call.turn < last_turn and has_whole_lines(call.result)
            for span in call.spans
        ]
        swarm.coverage.record(agent, agent.spec.spans + fetched, ReadState.ANSWERED)
        for claim in gravest_first(submission.claims):
            file_claim(swarm, agent, claim)
        return True

    def _split(self) -> bool:
        """Hand the slice to successors that each take less of it."""
        swarm, agent, spans = self.swarm, self.agent, self.agent.spec.spans
        size = sum(map(swarm.workspace.size, spans))
        if size <= SMALLEST_SLICE_BYTES or count_lines(spans) < 2:
            return False
        if swarm.options.solo:
            slices = [take(swarm, spans, min(solo_bytes(swarm), size * 3 // 4))]
        else:
            limit = min(slice_bytes(swarm), size * 2 // 3)
            slices = cut(spans, swarm.workspace, limit, index=swarm.index)
        for number, part in enumerate(slices):
            successor = Agent(
                **agent.model_dump(include=INHERITED),
                key=f"{agent.key}/{number}",
                supersedes_id=agent.id,
                spec=agent.spec.model_copy(update={"spans": part, "references": []}),
            )
            _start(swarm, successor)
        return True


def dispatch(swarm: Swarm, assignment: Assignment, slices: list[list[Span]]) -> list[Agent]:
    """Start a worker for each slice, as far as --max-agents allows."""
    allowed = slices[: _places_left(swarm)]
    if len(allowed) < len(slices):
        swarm.ledger.notice(f"The limit of {swarm.options.max_agents} workers was reached.")
    is_part = len(slices) > 1 and not assignment.sweep
    workers = [
        Agent(
            key=f"{assignment.key}/{number}",
            role=WORKER,
            name=assignment.name,
            parent_id=assignment.parent_id,
            tool_call_id=assignment.tool_call_id,
            wave=assignment.wave,
            pass_number=assignment.pass_number,
            retry=swarm.session.retry,
            sweep=assignment.sweep,
            spec=Spec(
                model=swarm.model_for(WORKER),
                instructions=swarm.instructions(WORKER),
                persona=assignment.persona,
                preface=f"Your task, for the source below:\n{assignment.task}"
                if count_lines(spans) > LONG_SLICE_LINES
                else "",
                task=_task(swarm, assignment, spans, is_part),
                spans=spans,
                references=_references(swarm, spans),
                tools=granted(swarm.brief.tools.worker, swarm.options),
                finisher=SubmitResults.name,
                max_rounds=swarm.rounds,
            ),
        )
        for number, spans in enumerate(allowed)
    ]
    for worker in workers:
        _start(swarm, worker)
    return workers


def slice_bytes(swarm: Swarm) -> int:
    """Half a window at most: the rest is for tool results and the reply."""
    return min(bytes_for(swarm.options.slice_tokens), swarm.room(WORKER, 0.5))


def solo_bytes(swarm: Swarm) -> int:
    return swarm.room(WORKER, 0.75)


def take(swarm: Swarm, spans: list[Span], limit_bytes: int) -> list[Span]:
    """As much from the start of the spans as fits."""
    taken: list[Span] = []
    room = limit_bytes
    for piece in cut(spans, swarm.workspace, max(limit_bytes // 20, SMALLEST_SLICE_BYTES)):
        room -= sum(swarm.workspace.size(span) + len(span.path) for span in piece)
        if taken and room < 0:
            break
        taken += piece
    return merge(taken)


def _start(swarm: Swarm, worker: Agent) -> None:
    swarm.coverage.hold(worker)
    swarm.session.start(Worker(worker, swarm))


def _places_left(swarm: Swarm) -> int | None:
    if swarm.options.max_agents is None:
        return None
    workers = swarm.ledger.find(Agent, role=WORKER)
    used = sum(not worker.supersedes_id for worker in workers)
    return max(0, swarm.options.max_agents - used)


def _task(swarm: Swarm, assignment: Assignment, spans: list[Span], is_part: bool) -> str:
    changed = intersect(spans, swarm.inputs.changed) if swarm.inputs.changed else []
    return paragraphs(
        f"Your task:\n{assignment.task}",
        # A further pass is of use only if it looks with fresh eyes.
        _reported_in(swarm, spans) if assignment.pass_number == 1 else "",
        prompts.SPLIT if is_part else "",
        "" if spans else prompts.GATHER,
        f"The change touched {describe(changed)}. The rest is context." if changed else "",
    )


def _references(swarm: Swarm, spans: list[Span]) -> list[Span]:
    share = int(sum(map(swarm.workspace.size, spans)) * REFERENCES_SHARE)
    room = min(max(share, LEAST_REFERENCES_BYTES), swarm.room(WORKER, 0.05))
    return leaned_on(spans, swarm.workspace, swarm.index, room)


def _reported_in(swarm: Swarm, spans: list[Span]) -> str:
    known = [
        finding
        for path, start, end in spans
        for finding in swarm.findings_in(path)
        if finding.stands and start <= finding.line <= end
    ]
    return f"{prompts.REPORTED}\n{listed(known, MAX_REPORTED_TOLD)}" if known else ""
