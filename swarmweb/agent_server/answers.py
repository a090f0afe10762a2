"""A turn's outcome, in the words of the protocol."""

import json
from contextlib import suppress

from runs.engine.agent.records import AgentState
from runs.engine.llm.messages import Json
from runs.models import Run
from runs.reporting.amounts import duration, money
from runs.reporting.spend import spend
from runs.reporting.team_outputs import patch
from swarmweb.terminal.escapes import printable

STATUSES: dict[str, str] = {
    Run.Status.COMPLETE: "ok",
    Run.Status.CANCELLED: "cancelled",
    Run.Status.QUEUED: "cancelled",
}


def refusal(session: str, message: str) -> Json:
    """A turn that could not start."""
    nothing = dict.fromkeys(("content", "thinking", "usage", "model", "provider", "patch", "run"))
    return nothing | {
        "status": "error",
        "session": session,
        "session_id": session,
        "errors": [{"code": "not_started", "message": message}],
        "tool_calls": [],
        "duration": 0,
    }


def answer(session: str, run: Run) -> Json:
    agent = run.agents.filter(parent=None).last()
    last = run.calls.filter(agent=agent, reply__isnull=False).last()
    reply, used = (last and last.reply) or {}, spend(run.calls.all())
    status = STATUSES.get(run.status, "error")
    if agent and agent.state == AgentState.FAILED and last == agent.calls.last() and reply:
        is_empty = not (reply["message"]["text"].strip() or reply["message"]["tool_uses"])
        status = "truncated" if reply["cut_off"] else "empty" if is_empty else status
    usage = {
        "prompt_tokens": used.input_tokens,
        "completion_tokens": used.output_tokens,
        "total_tokens": used.tokens,
        "cost": None if used.cost is None else float(used.cost),
    }
    return {
        "content": (agent and agent.answer) or None,
        "status": status,
        "session": session,
        "session_id": session,
        "errors": [] if status == "ok" else [{"code": run.status, "message": run.reason}],
        "tool_calls": [
            {"name": call.name, "arguments": _arguments(call.arguments)}
            for call in run.toolcalls.filter(agent=agent)
        ],
        "usage": usage if used.tokens else None,
        "duration": round(run.seconds, 2),
        "model": last.model if last else run.main_model.model,
        "provider": run.main_model.endpoint.provider,
        "thinking": reply.get("message", {}).get("reasoning") or None,
        "patch": patch(run).decode(errors="replace") or None,
        "run": run.pk,
    }


def outline(answer: Json) -> str:
    """One line for the log, with neither the prompt nor the reply."""
    facts = [answer["status"]]
    if answer["run"]:
        facts += [f"run {answer['run']}", duration(answer["duration"])]
    if usage := answer["usage"]:
        facts += [f"{usage['total_tokens']:,} tokens", f"cost {money(usage['cost'])}"]
    reasons = (word for error in answer["errors"] for word in error["message"].split())
    return printable(" ".join([f"{', '.join(facts)}.", *reasons]))


def _arguments(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text
