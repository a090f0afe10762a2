"""summary.json, coverage.json and swarm-tree.json."""

from collections.abc import Iterable
from decimal import Decimal

from runs.engine.code.spans import Span
from runs.engine.llm.messages import Json
from runs.engine.swarm.offline import LABEL
from runs.models import Agent, Run
from runs.options import KINDS
from runs.reporting.counts import counts_by_run
from runs.reporting.coverage import FileCoverage
from runs.reporting.figures import figures, steps
from runs.reporting.masking import masked_reason


def summary(run: Run) -> Json:
    facts, counted = figures(run), steps(run)
    spend = facts.spend
    return {
        "run": run.pk,
        "status": "partial" if run.status in ("paused", "cancelled") else run.status,
        "state": run.status,
        "reason": masked_reason(run),
        "notices": run.notices,
        "kind": run.kind,
        KINDS[run.kind].named_by: run.name,
        "source": run.source.identity,
        "commit": run.commit or None,
        "analysis": LABEL if run.is_offline else "model",
        "models": {role: config.model for role, config in run.model_configs.items()},
        "former_models": run.former_models(),
        "started_at": run.created_at.isoformat(),
        "seconds": round(run.seconds, 2),
        "tokens": {
            "input_tokens": spend.input_tokens,
            "output_tokens": spend.output_tokens,
            "cached_tokens": spend.cached_tokens,
            "reasoning_tokens": spend.reasoning_tokens,
        },
        "cost": _dollars(spend.cost),
        "known_cost": _dollars(spend.known_cost),
        "cost_is_upper_bound": facts.cost_is_upper_bound,
        "unconfirmed": {
            "tokens": spend.unconfirmed_tokens,
            "cost": _dollars(spend.unconfirmed_cost if run.main_model.price else None),
        },
        "tokens_over_one_reading": facts.tokens_over_one_reading,
        "coverage": {"lines_read": facts.lines_read, "lines_total": facts.lines_total},
        "calls": spend.answered,
        "failed_attempts": spend.attempts - spend.answered - spend.in_flight,
        "findings": counts_by_run([run])[run.pk],
        "invalid_results": run.results.exclude(rejection="").count(),
        "critical_steps": counted.critical,
        "total_steps": counted.total,
        "speedup": counted.speedup,
    }


def coverage(run: Run, files: list[FileCoverage]) -> Json:
    return {
        "lines_read": run.lines_read,
        "lines_total": run.lines_total,
        "files": [
            {
                "path": file.path,
                "state": file.state,
                "read": _ranges(file.read),
                "carried": _ranges(file.carried),
                "carried_since": file.carried_since and file.carried_since.isoformat(),
                "unread": _ranges(file.unread),
                "reason": file.reason or None,
            }
            for file in files
        ],
    }


def tree(run: Run) -> Json:
    agents = list(run.agents.all())
    return {
        "personas": {a.name: a.spec["persona"] for a in agents if a.spec["persona"]},
        "agents": [_agent(agent) for agent in agents],
    }


def _agent(agent: Agent) -> Json:
    return {
        "id": str(agent.pk),
        "parent": agent.parent_id and str(agent.parent_id),
        "supersedes": agent.supersedes_id and str(agent.supersedes_id),
        "role": agent.role,
        "name": agent.name,
        "wave": agent.wave or None,
        "pass": agent.pass_number,
        "sweep": agent.sweep,
        "task": agent.spec["task"],
        "slice": agent.spec["spans"],
        "outcome": "unfinished" if agent.state == "open" else agent.state,
        "note": agent.note or None,
        "answer": agent.answer or None,
        "leads": agent.leads,
        "reported_usage": agent.reported_usage or None,
    }


def _ranges(spans: Iterable[Span]) -> list[list[int]]:
    return [[span.start, span.end] for span in spans]


def _dollars(amount: Decimal | None) -> float | None:
    return None if amount is None else float(round(amount, 6))
