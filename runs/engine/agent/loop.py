"""The one agent loop.

Each reply and tool result comes from the ledger if it is there. So a resumed agent runs this same
code from its first turn, and spends nothing until it reaches the place where it stopped.
"""

from runs.engine.agent import prompts
from runs.engine.agent.caller import Caller, Turn
from runs.engine.agent.output_limit import was_cut_off_thinking
from runs.engine.agent.records import ToolState
from runs.engine.agent.role import AgentRole, NoAnswer
from runs.engine.agent.tool_calls import use_tools
from runs.engine.code.workspace import Workspace
from runs.engine.llm.messages import Message, Reply, ToolChoice, ToolSpec

# Turns beyond its rounds that an agent gets to mend its answer.
CORRECTIONS = 2
# Listed for an agent that has no tools at all, and called one none the less.
NO_TOOL = ToolSpec("no_tool", "Never call this.", {"type": "object", "properties": {}})


async def converse(role: AgentRole, caller: Caller, workspace: Workspace) -> Reply:
    """Talk with the model until it has answered, and return its last reply."""
    agent, spec = role.agent, role.agent.spec
    history = prompts.opening(spec, workspace)
    tools = {tool.spec.name: tool for tool in role.tools()}
    all_specs = [tool.spec for tool in tools.values()]
    closing_turn = spec.max_rounds - 1
    remark, turn, garbled_in_a_row = "", 0, 0

    while True:
        if closing := turn >= closing_turn:
            tools = {name: tool for name, tool in tools.items() if name == spec.finisher}
        if earlier_attempts := caller.calls(agent, turn):
            remark = earlier_attempts[0].remark
        if remark:
            history.append(Message(role="user", text=remark))

        offered = [tool.spec for tool in tools.values()]
        choice: ToolChoice = "required" if closing and spec.finisher else "auto"
        if not offered and any(message.tool_uses for message in history):
            # Bedrock refuses a history of tool calls in a request that lists no tools.
            offered, choice = all_specs or [NO_TOOL], "none"
        reply = await caller.reply(
            Turn(agent, turn, remark, history, offered, choice, role.priority(turn))
        )
        uses, garbled = reply.message.tool_uses, reply.message.garbled_call
        garbled_in_a_row = garbled_in_a_row + 1 if garbled else 0
        in_prose = not uses and not garbled
        if in_prose and not spec.finisher:
            return reply
        # Another turn would end the same way. Release 1.0.0 went on, and what it bought is used.
        if was_cut_off_thinking(reply) and not caller.calls(agent, turn + 1):
            raise NoAnswer(_why_no_answer(reply, spec.finisher))

        calls = await use_tools(agent, turn, uses, tools, caller.ledger)
        finished = any(c.name == spec.finisher and c.state == ToolState.DONE for c in calls)
        if finished or role.is_done(turn):
            return reply
        if turn >= closing_turn + CORRECTIONS or garbled_in_a_row > CORRECTIONS:
            raise NoAnswer(_why_no_answer(reply, spec.finisher))

        history.append(reply.message)
        history += [
            Message(role="tool", text=call.result, tool_use_id=use.id)
            for use, call in zip(uses, calls, strict=True)
        ]
        if in_prose:
            # It has nothing more to look up.
            closing_turn = min(closing_turn, turn + 1)
        remark = prompts.CUT_OFF if reply.cut_off else ""
        if garbled:
            may_call = spec.finisher or (tools and turn + 1 < closing_turn)
            remark += prompts.NOT_CARRIED_OUT
            remark += prompts.CALL_AGAIN if may_call else prompts.NO_TOOLS
        remark += role.remark(turn)
        turn += 1
        if turn >= closing_turn:
            remark = prompts.paragraphs(remark, _call_to_finish(spec.finisher))


def _call_to_finish(finisher: str) -> str:
    return prompts.CALL_FINISHER.format(finisher=finisher) if finisher else prompts.ANSWER_NOW


def _why_no_answer(reply: Reply, finisher: str) -> str:
    if reply.cut_off:
        return "Its reply was cut off at the output limit. Raise --max-output-tokens."
    if reply.message.garbled_call:
        return "It kept writing a tool call as text that could not be carried out."
    if finisher:
        return f"It never made a valid call to {finisher}."
    return "It used up its rounds without an answer. Raise --max-rounds."
