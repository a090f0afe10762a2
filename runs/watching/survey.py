"""What a schedule's turn would read and cost. Finding out changes nothing."""

from decimal import Decimal
from typing import Any

from django.conf import settings
from pydantic import BaseModel

from runs.accounts.monthly_caps import is_held_by_cap
from runs.engine.agent.model_config import ModelConfig
from runs.engine.code.spans import count_lines
from runs.errors import InputError
from runs.models import File, Run, Schedule
from runs.options import RunOptions
from runs.planning.incremental import plan_carry
from runs.planning.plan import Plan
from runs.planning.planner import plan_run
from runs.sources.snapshots import unchanged_paths


class Survey(BaseModel):
    # The machine that could read the source, and so the one to start the run.
    home_id: str
    options: dict[str, Any]
    # Of the lines to be read, the share that is changed or was never read.
    new_share: float
    least: Decimal
    most: Decimal
    # A monthly cap paused the last run in the middle of this very work.
    resumes: bool


def survey(schedule: Schedule, options: RunOptions) -> Survey | None:
    """None if there is nothing to do."""
    plan = plan_run(options, schedule.user)
    if plan.loaded.checkout.identity != schedule.source.identity:
        raise InputError("Its folder or address now leads to another source. Check its settings.")
    if _is_done(plan):
        return None
    read_before = plan.carry
    if plan.previous and not read_before:
        read_before = plan_carry(plan.previous, plan.loaded.workspace, plan.scope.spans)
    new = plan.lines - count_lines(read_before.spans if read_before else [])
    to_read = plan.lines - count_lines(plan.carry.spans if plan.carry else [])
    least, most = plan.estimate.dollars or (Decimal(0), Decimal(0))
    if options.budget is not None:
        least, most = min(least, options.budget), min(most, options.budget)
    last = schedule.run
    return Survey(
        home_id=settings.HOME_ID,
        options=options.shareable().chosen(),
        new_share=new / to_read if to_read else 0,
        least=least,
        most=most,
        resumes=bool(last and is_held_by_cap(last) and _is_same_work(last, plan)),
    )


def _is_done(plan: Plan) -> bool:
    if not (previous := plan.previous):
        return False
    since = (
        previous.source.runs.swarms()
        .mainline()
        .without_imports()
        .filter(name=previous.name, pk__gte=previous.pk)
    )
    return not since.exclude(status=Run.Status.COMPLETE).exists() and _is_same_work(previous, plan)


def _is_same_work(run: Run, plan: Plan) -> bool:
    """By what the files hold: a commit's id says nothing of uncommitted edits."""
    files, workspace = File.objects.filter(snapshot=run.snapshot_id), plan.loaded.workspace
    return (
        run.is_prepared
        and run.brief == plan.brief
        and run.options.focus == plan.options.focus
        and _models(run.model_configs) == _models(plan.configs)
        and run.scope.spans == list(plan.scope.spans)
        and files.count() == len(workspace.paths) == len(unchanged_paths(files, workspace))
    )


def _models(configs: dict[str, ModelConfig]) -> dict[str, tuple[str, str]]:
    return {role: (config.model, config.endpoint.base_url) for role, config in configs.items()}
