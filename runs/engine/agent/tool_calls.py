"""Carries out the tool calls of one turn."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from runs.engine.agent.ledger import Ledger
from runs.engine.agent.limiter import AwaitingPerson
from runs.engine.agent.records import Agent, ToolCall, ToolState, now
from runs.engine.llm.messages import ToolUse
from runs.engine.tools.base import Tool, ToolError
from runs.engine.tools.toolbox import service_of
from runs.errors import InputError

MAX_CALLS_IN_A_TURN = 64
PAST_THE_CAP = (
    f"Error: This call was not carried out, since a turn may make only {MAX_CALLS_IN_A_TURN}. "
    "Make it again if you still need it."
)


async def use_tools(
    agent: Agent, turn: int, uses: Sequence[ToolUse], tools: Mapping[str, Tool[Any]], ledger: Ledger
) -> list[ToolCall]:
    calls = [call for call in ledger.find(ToolCall, agent_id=agent.id) if call.turn == turn]
    if not calls:
        calls = [
            ToolCall(agent_id=agent.id, turn=turn, name=use.name, arguments=use.arguments)
            for use in uses
        ]
        counted = [c for c in calls if c.name not in tools or tools[c.name].counts_towards_cap]
        # Providers refuse a conversation in which a call has no answer.
        for call in counted[MAX_CALLS_IN_A_TURN:]:
            call.state, call.result, call.finished_at = ToolState.FAILED, PAST_THE_CAP, now()
        ledger.save(*calls)
    unfinished = [call for call in calls if call.state in (ToolState.PENDING, ToolState.WAITING)]
    for call in unfinished:
        # The environment names these services, and may name others by the time anyone asks.
        if call.name in tools and (address := service_of(call.name)):
            agent.spec.services[str(call.id)] = address
            ledger.save(agent)
    for group in _side_by_side(unfinished, tools):
        work = [_carry_out(call, tools, ledger) for call in group]
        # When one is halted, the others still store what they get.
        for outcome in await asyncio.gather(*work, return_exceptions=True):
            if outcome is not None:
                raise outcome
    return calls


def _side_by_side(
    calls: list[ToolCall], tools: Mapping[str, Tool[Any]]
) -> Iterator[list[ToolCall]]:
    """In order. A call that may change files is a group by itself."""

    def changes_files(call: ToolCall) -> bool:
        return call.name in tools and tools[call.name].changes_files(call.arguments)

    for run_alone, group in groupby(calls, changes_files):
        alike = list(group)
        yield from ([call] for call in alike) if run_alone else [alike]


async def _carry_out(call: ToolCall, tools: Mapping[str, Tool[Any]], ledger: Ledger) -> None:
    if call.state == ToolState.WAITING:
        call.state = ToolState.PENDING
        ledger.save(call)
    try:
        if call.name not in tools:
            raise ToolError(
                f"There is no tool {call.name!r}. You have: {', '.join(tools) or 'none'}."
            )
        tool = tools[call.name]
        output = await tool.run(tool.parse(call.arguments), call.id)
    except AwaitingPerson:
        call.state = ToolState.WAITING
        ledger.save(call)
        raise
    except (ToolError, InputError) as error:
        call.state, call.result = ToolState.FAILED, f"Error: {error}"
    else:
        call.state, call.result, call.spans = ToolState.DONE, output.text, list(output.spans)
    call.finished_at = now()
    ledger.save(call)
