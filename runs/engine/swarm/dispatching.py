"""The orchestrator's tools for building a team and handing out work."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, Field

from runs.engine.agent.records import Agent, AgentState, ToolCall
from runs.engine.code.slices import cut, named_spans
from runs.engine.code.spans import Span, count_lines, subtract
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.coverage import WORKER
from runs.engine.swarm.findings import listed
from runs.engine.swarm.notes import publish_notes
from runs.engine.swarm.records import Finding, Result
from runs.engine.swarm.worker import Assignment, dispatch, slice_bytes, take
from runs.engine.tools.base import Output, Tool, ToolError, clip, unquote_json

MAX_RESULTS_TOLD = 40
MAX_STATUS_CHARS = 8000

Name = Annotated[str, Field(min_length=1, max_length=100)]


@dataclass
class Dispatcher:
    swarm: Swarm
    orchestrator: Agent

    def calls(self) -> list[ToolCall]:
        return self.swarm.ledger.find(ToolCall, agent_id=self.orchestrator.id)

    def waves(self) -> dict[int, int]:
        """The wave that each dispatching turn started."""
        ledger = self.swarm.ledger
        return {
            ledger.get(ToolCall, worker.tool_call_id).turn: worker.wave
            for worker in ledger.find(Agent, role=WORKER)
            if worker.tool_call_id
        }

    async def assign(
        self, call_id: UUID, part: int, name: str, persona: str, task: str, named: list[Span]
    ) -> str:
        """Have the task done, and say briefly how it went."""
        swarm, key = self.swarm, f"task/{call_id.hex}/{part}"
        await swarm.session.indexed()
        if not swarm.ledger.find(Agent, key=f"{key}/0"):
            swarm.ledger.enter_stage("reading")
            # The notes may come later in the same turn.
            publish_notes(swarm, self.calls())
            waves = self.waves()
            assignment = Assignment(
                key=key,
                name=name,
                persona=persona,
                task=task,
                wave=waves.get(swarm.ledger.get(ToolCall, call_id).turn, len(waves) + 1),
                parent_id=self.orchestrator.id,
                tool_call_id=call_id,
            )
            if not dispatch(swarm, assignment, self._slices(named)):
                return "Not started: the run's limit on workers is reached."

        def workers() -> list[Agent]:
            started = swarm.ledger.find(Agent, tool_call_id=call_id)
            return [worker for worker in started if worker.key.startswith(f"{key}/")]

        await swarm.session.wait_for(workers)
        findings = self._findings(workers())
        if workers()[0].wave < swarm.options.max_waves:
            # Only a further wave could make use of the verdicts.
            await swarm.session.wait_for(
                lambda: [a for f in findings for a in swarm.ledger.find(Agent, finding_id=f.id)]
            )
        return self._status(workers(), findings)

    def _slices(self, named: list[Span]) -> list[list[Span]]:
        swarm, limit = self.swarm, slice_bytes(self.swarm)
        fresh = swarm.coverage.gaps(pass_number=1, among=named)
        # A second look is worth one context, not a second reading of a whole folder.
        again = take(swarm, subtract(swarm.coverage.within_scope(named), fresh), limit)
        return cut(fresh + again, swarm.workspace, limit, index=swarm.index) or [[]]

    def _findings(self, workers: list[Agent]) -> list[Finding]:
        ledger = self.swarm.ledger
        results = (
            result for worker in workers for result in ledger.find(Result, agent_id=worker.id)
        )
        ids = dict.fromkeys(result.finding_id for result in results)
        return [ledger.get(Finding, id) for id in ids if id]

    def _status(self, workers: list[Agent], findings: list[Finding]) -> str:
        done = [worker for worker in workers if worker.state == AgentState.DONE]
        read = count_lines(span for worker in done for span in worker.spec.spans)
        lines = [f"Read {read:,} lines. Results: {len(findings)}."]
        lines += [f"Lead {id}: {lead}" for worker in done for id, lead in worker.leads.items()]
        lines += [
            f"A worker failed: {worker.note}"
            for worker in workers
            if worker.state in (AgentState.FAILED, AgentState.REFUSED)
        ]
        lines += [worker.answer for worker in done if worker.answer]
        lines += [listed(findings, MAX_RESULTS_TOLD)] if findings else []
        return clip(
            "\n".join(lines), min(MAX_STATUS_CHARS, self.swarm.room(self.orchestrator.role, 0.05))
        )


# Kimi models were trained on these two tools with exactly these parameters.
class Persona(BaseModel):
    name: Name
    system_prompt: str


class Task(BaseModel):
    agent: str
    prompt: str


@dataclass
class CreateSubagent(Tool[Persona]):
    name = "create_subagent"
    counts_towards_cap = False
    description = "Define a reusable specialist under a unique name."
    arguments = Persona

    async def run(self, arguments: Persona, call_id: UUID) -> Output:
        # The stored call is the definition: see `personas`.
        return Output(f"Created {arguments.name}.")


def personas(calls: list[ToolCall]) -> dict[str, str]:
    """The system prompts that an orchestrator's calls define, by name."""
    defined = {}
    for call in calls:
        if call.name == CreateSubagent.name:
            with suppress(ToolError):
                persona = CreateSubagent().parse(call.arguments)
                defined[persona.name] = persona.system_prompt
    return defined


@dataclass
class AssignTask(Tool[Task]):
    name = "assign_task"
    counts_towards_cap = False
    description = "Give a task to a specialist that you created. Calls in one turn run together."
    arguments = Task

    dispatcher: Dispatcher

    async def run(self, arguments: Task, call_id: UUID) -> Output:
        name, task = arguments.agent, arguments.prompt
        known = self.dispatcher.swarm.inputs.personas | personas(self.dispatcher.calls())
        if name not in known:
            created = ", ".join(known) or "none yet"
            raise ToolError(f"No agent is named {name!r}. You have created: {created}.")
        named = named_spans(task, self.dispatcher.swarm.workspace)
        return Output(await self.dispatcher.assign(call_id, 0, name, known[name], task, named))


class Share(BaseModel):
    role: Name
    focus: str
    paths: Annotated[list[str], BeforeValidator(unquote_json)] = Field(
        [], description="Folders, ending in /, or files"
    )


class Wave(BaseModel):
    workers: Annotated[list[Share], BeforeValidator(unquote_json)]


@dataclass
class DispatchWorkers(Tool[Wave]):
    name = "dispatch_workers"
    description = "Start a wave of workers, and wait for them."
    arguments = Wave

    dispatcher: Dispatcher

    async def run(self, arguments: Wave, call_id: UUID) -> Output:
        shares = list(enumerate(arguments.workers))
        statuses = await asyncio.gather(*(self._assign(call_id, *share) for share in shares))
        return Output(clip("\n\n".join(statuses)) or "No workers were named.")

    async def _assign(self, call_id: UUID, part: int, share: Share) -> str:
        workspace = self.dispatcher.swarm.workspace
        named = [
            span for path in share.paths for span in map(workspace.whole, workspace.under(path))
        ] + named_spans("\n".join(f"`{path}`" for path in share.paths), workspace)
        persona = self.dispatcher.swarm.inputs.personas.get(share.role, f"Your role: {share.role}.")
        status = await self.dispatcher.assign(
            call_id, part, share.role, persona, share.focus, named
        )
        return f"{share.role}: {status}"
