"""One agent's conversation, as its inspector shows it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from runs.engine.agent.records import Spec
from runs.models import Agent, Call, ToolCall
from runs.reporting.masking import Mask
from runs.reporting.spend import spend
from runs.web.presenters.rows import shown_state


@dataclass(frozen=True)
class TurnRecord:
    number: int
    attempts: list[Call]
    # Each with its arguments laid out for reading.
    tool_calls: list[tuple[ToolCall, str]]


def inspect(agent: Agent) -> dict[str, Any]:
    about = agent.run.findings.filter(pk=agent.finding_id).first() if agent.finding_id else None
    mask = Mask(agent.run).about(about)
    attempts, tool_calls = defaultdict(list), defaultdict(list)
    for call in agent.calls.all():
        attempts[call.turn].append(call)
    for tool_call in agent.tool_calls.prefetch_related("agents"):
        tool_calls[tool_call.turn].append((tool_call, _laid_out(tool_call.arguments, mask)))
    if agent.run.pruned_at:
        attempts.clear()
    return {
        "agent": agent,
        "state": shown_state(agent.role, agent.state, agent.answer),
        "mask": mask,
        "spec": Spec.model_validate(agent.spec),
        "agent_spend": spend(agent.calls.all()),
        "turns": [TurnRecord(turn, calls, tool_calls[turn]) for turn, calls in attempts.items()],
    }


def _laid_out(arguments: str, mask: Mask) -> str:
    """Masked while it is parsed, since each layer of JSON spells a secret otherwise."""
    try:
        return json.dumps(mask(json.loads(arguments)), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return arguments
