"""The top of the run page, which every tab shares and the socket keeps current."""

from typing import Any

from django.template.loader import render_to_string

from runs.engine.agent.budget import is_shortage
from runs.engine.swarm.offline import LABEL
from runs.execution.obstacles import can_resume_help, providers_at_fault, rounds_used_up, why_stuck
from runs.execution.resume_plan import MAX_MORE_ROUNDS
from runs.models import Run
from runs.reporting.counts import Counts
from runs.reporting.figures import figures
from runs.reporting.wording import amount_left_out, invalid_of, reasons_left_out
from runs.web.presenters.rows import Rows, agent_states
from runs.web.presenters.tree import RUNNING

# Each is a template under runs/parts/ and the id of the element that holds it.
PARTS = ("status", "notices", "system_notes", "figures", "controls", "caps", "command")
# An estimate from less reading than this share would be noise.
LEAST_SHARE_FOR_ESTIMATE = 0.05


def is_driven(run: Run) -> bool:
    return run.status == Run.Status.RUNNING and run.is_owned


def header_context(run: Run, rows: Rows) -> dict[str, Any]:
    driven = is_driven(run)
    states = agent_states(run, driven)
    facts = figures(run)
    options = run.options
    typed = rows.mask({"focus": options.focus, "task": options.task})
    return {
        "run": run,
        "mask": rows.mask,
        "options": options.model_copy(update=typed),
        "imported": run.scope.imported if options.findings and run.is_prepared else None,
        "driven": driven,
        "stuck": why_stuck(run),
        "offers_resume": can_resume_help(run),
        "rounds_used_up": rounds_used_up(run),
        "max_more_rounds": MAX_MORE_ROUNDS,
        "is_at_cap": is_shortage(run.reason),
        "is_priced": all(config.price for config in run.model_configs.values()),
        "providers_at_fault": providers_at_fault(run),
        "offline_label": LABEL if run.is_offline else "",
        "left_out": amount_left_out(run.left_out),
        "why_left_out": reasons_left_out(run.left_out),
        "spend": facts.spend,
        "counts": facts.shown_findings,
        "other_counts": _other_counts(run, facts.shown_findings),
        "invalid": invalid_of(facts) if facts.invalid else "",
        "agent_count": states.total(),
        "states": dict(states, running=sum(states[state] for state in RUNNING)),
        "seconds_left": _seconds_left(run) if driven else None,
    }


def render_parts(run: Run, rows: Rows) -> dict[str, str]:
    context = header_context(run, rows)
    return {part: render_to_string(f"runs/parts/{part}.html", context) for part in PARTS}


def _other_counts(run: Run, counts: Counts) -> str:
    """What stands under the headline, which counts the verified if the run verifies."""
    if run.frozen_brief and run.brief.verify and run.options.verify:
        others = [f"{count:,} {word}" for word, count in counts.items() if word != "verified"]
    else:
        found = [(word, count) for word, count in counts.items() if count and word != "unverified"]
        others = ["unverified", *(f"{count:,} {word}" for word, count in found)]
    return " · ".join(others)


def _seconds_left(run: Run) -> float | None:
    """Of reading, at the pace so far."""
    if not LEAST_SHARE_FOR_ESTIMATE * run.lines_total < run.lines_read < run.lines_total:
        return None
    return run.seconds * (run.lines_total - run.lines_read) / run.lines_read
