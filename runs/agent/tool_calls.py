"""Carries out the tool calls of one turn."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from runs.agent.ledger import Ledger
from runs.agent.records import Agent, ToolCall, ToolState, now
from runs.errors import InputError
from runs.llm.messages import ToolUse
from runs.tools.base import Tool, ToolError


async def use_tools(
    agent: Agent, turn: int, uses: Sequence[ToolUse], tools: Mapping[str, Tool[Any]], ledger: Ledger
) -> list[ToolCall]:
    calls = [call for call in ledger.find(ToolCall, agent_id=agent.id) if call.turn == turn]
    if not calls:
        calls = [
            ToolCall(agent_id=agent.id, turn=turn, name=use.name, arguments=use.arguments)
            for use in uses
        ]
        ledger.save(*calls)
    pending = [_carry_out(call, tools, ledger) for call in calls if call.state == ToolState.PENDING]
    # When one is halted, the others still store what they get.
    for outcome in await asyncio.gather(*pending, return_exceptions=True):
        if outcome is not None:
            raise outcome
    return calls


async def _carry_out(call: ToolCall, tools: Mapping[str, Tool[Any]], ledger: Ledger) -> None:
    try:
        if call.name not in tools:
            raise ToolError(
                f"There is no tool {call.name!r}. You have: {', '.join(tools) or 'none'}."
            )
        tool = tools[call.name]
        output = await tool.run(tool.parse(call.arguments), call.id)
    except (ToolError, InputError) as error:
        call.state, call.result = ToolState.FAILED, f"Error: {error}"
    else:
        call.state, call.result, call.spans = ToolState.DONE, output.text, list(output.spans)
    call.finished_at = now()
    ledger.save(call)
