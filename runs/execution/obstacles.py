"""What holds a run up, for the pages, the list and the API."""

from django.db.models import Exists, OuterRef

from runs.engine.agent.caller import NOT_SENT
from runs.engine.agent.records import AgentState, CallState
from runs.engine.swarm.fix_check import FIX_CHECK
from runs.engine.teams.members import MEMBER
from runs.engine.teams.remote import REMOTE
from runs.engine.teams.stages import OUT_OF_ROUNDS, VERDICT
from runs.execution.prepare import can_prepare_here
from runs.models import Call, Provider, Run
from runs.providers.credentials import stored_provider, why_no_keys


def why_stuck(run: Run) -> str:
    """Why a run that waits for a worker may never get one, if that is so."""
    if not run.is_active or run.is_owned or run.in_terminal:
        return ""
    if why := why_no_keys(run):
        return why
    if not can_prepare_here(run):
        return (
            "Only a worker of the server that it was launched on can read its source. "
            "If that one is gone, resume the run here."
        )
    return ""


def rounds_used_up(run: Run) -> int:
    """How many rounds its team had, if it stopped for lack of another. Otherwise 0."""
    is_ended_team = run.kind == Run.Kind.TEAM and run.status == Run.Status.INCOMPLETE
    return int(found[1]) if is_ended_team and (found := OUT_OF_ROUNDS.fullmatch(run.reason)) else 0


def can_resume_help(run: Run) -> bool:
    """A run that came to its end does more only where an agent failed, or with more rounds."""
    if run.status == Run.Status.INCOMPLETE and not run.pruned_at:
        if run.kind == Run.Kind.SWARM:
            return run.agents.filter(state__in=[AgentState.FAILED, AgentState.OPEN]).exists()
        return bool(rounds_used_up(run)) or _did_last_step_fail(run)
    # One that waits goes on with an answer.
    return run.can_resume and run.status != Run.Status.WAITING


def _did_last_step_fail(run: Run) -> bool:
    """A team has already gone on from its earlier attempts, and from its delegates' failures."""
    steps = run.agents.filter(tool_call=None, role__in=[MEMBER, REMOTE, VERDICT, FIX_CHECK])
    return steps.values_list("state", flat=True).last() != AgentState.DONE


def providers_at_fault(run: Run) -> list[Provider]:
    """The stored providers to look at: it cannot reach them, or their last word was an error."""
    configs = run.model_configs
    if why_stuck(run):
        keys = [
            key
            for key, config in configs.items()
            if (stored := stored_provider(config)) and stored.base_url != config.endpoint.base_url
        ]
    elif run.status in Run.RESUMABLE and run.reason and run.desired == Run.Desired.RUN:
        later = Call.objects.filter(agent=OuterRef("agent"), number__gt=OuterRef("number"))
        failed = (
            run.calls.exclude(error__in=["", NOT_SENT])
            .exclude(state=CallState.LOST)
            .exclude(agent__state=AgentState.SUPERSEDED)
            .exclude(Exists(later.exclude(error=NOT_SENT)))
        )
        keys = list(failed.order_by().values_list("agent__spec__model", flat=True).distinct())
    else:
        return []
    return list(dict.fromkeys(filter(None, (stored_provider(configs[key]) for key in keys))))
