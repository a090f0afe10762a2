"""Pause, cancel and resume. A user says what they want; a run's owner carries it out."""

from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from runs.accounts.run_actions import Action, authorize
from runs.cases.sharing import take_alone
from runs.engine.agent.model_config import ModelConfig
from runs.errors import InputError
from runs.execution.events import announce
from runs.execution.lease import unowned
from runs.execution.prepare import resubmitted
from runs.execution.resume_plan import (
    ResumePlan,
    Unseen,
    add_rounds,
    check_not_pruned,
    check_resumable,
    leave_former_models,
    plan_resume,
)
from runs.execution.stopping import CANCELLED, PAUSED, run_stopped
from runs.execution.wake import wake
from runs.models import Finding, Run, User
from runs.options import RunOptions
from runs.providers.model_configs import require_keys, require_prices


@transaction.atomic
def pause(run: Run, user: User | None) -> None:
    """The calls in flight are awaited and stored first."""
    authorize(user, Action.PAUSE, run)
    if not _only(run).filter(status__in=Run.ACTIVE).update(desired=Run.Desired.PAUSE):
        raise InputError(f"Run {run.pk} is not running, so there is nothing to pause.")
    _stop_if_idle(run, Run.Status.PAUSED, PAUSED)


@transaction.atomic
def cancel(run: Run, user: User | None) -> None:
    """For good: the calls in flight are given up, and the run cannot be resumed."""
    authorize(user, Action.CANCEL, run)
    if not _only(run).filter(status__in=Run.UNFINISHED).update(desired=Run.Desired.CANCEL):
        raise InputError(f"Run {run.pk} has ended, so there is nothing to cancel.")
    _stop_if_idle(run, Run.Status.CANCELLED, CANCELLED)


@transaction.atomic
def resume(
    run: Run,
    user: User | None,
    *,
    in_terminal: bool = False,
    no_budget: bool = False,
    more_rounds: int | None = None,
    seen: str | None = None,
    **given: Any,
) -> ResumePlan:
    """Queue the run again, with its providers as they now stand and any of `resume_plan.CHOICES`.

    `seen` is the digest of the changes that the user was shown. Any others raise Unseen.
    """
    run.refresh_from_db(from_queryset=Run.objects.locked())
    plan = plan_resume(run, user, given, no_budget, more_rounds)
    if seen is not None and plan.digest not in ("", seen):
        raise Unseen("The run's provider has changed since this was shown. Resume again.")
    columns = add_rounds(run, more_rounds) if more_rounds else {}
    _queue(run, user, plan.options, plan.configs, in_terminal, **columns)
    return plan


@transaction.atomic
def carry_on(
    run: Run,
    user: User | None,
    budget: Decimal | None = None,
    max_tokens: int | None = None,
    in_terminal: bool = False,
) -> None:
    """Queue the run again with the models that it has, for a caller who shows no changes."""
    run.refresh_from_db(from_queryset=Run.objects.locked())
    authorize(user, Action.RESUME, run)
    check_resumable(run)
    caps = {"budget": budget, "max_tokens": max_tokens}
    options = RunOptions.parse(
        run.frozen_options | {name: cap for name, cap in caps.items() if cap is not None}
    )
    if options.budget is not None:
        require_prices(run.model_configs)
    _queue(run, user, options, run.model_configs, in_terminal)


@transaction.atomic
def ask_for_another_verdict(run: Run, finding: Finding, user: User | None) -> None:
    """Widen the panel of one of the run's findings, and queue the run again to seat it."""
    run.refresh_from_db(from_queryset=Run.objects.locked())
    authorize(user, Action.VERIFY_AGAIN, run)
    check_not_pruned(run)
    if run.is_active or run.status == Run.Status.CANCELLED or not finding.panel:
        raise InputError("Only a stopped run that verifies, and was not cancelled, can ask again.")
    Finding.objects.filter(pk=take_alone(run, finding).pk).update(panel=F("panel") + 2)
    _only(run).update(status=Run.Status.PAUSED)
    carry_on(run, user)


def _queue(
    run: Run,
    user: User | None,
    options: RunOptions,
    configs: dict[str, ModelConfig],
    in_terminal: bool,
    **columns: Any,
) -> None:
    # Whoever resumes in a terminal vouches for the key there: it may be the mended one.
    configs = require_keys(configs) if in_terminal else configs
    columns |= leave_former_models(run, configs)
    if not run.is_active:
        # What failed gets new attempts, and a server may have been given a larger window.
        columns |= {"retries": run.retries + 1, "windows": {}}
    if not _take_over(
        run,
        status=Run.Status.QUEUED,
        desired=Run.Desired.RUN,
        reason="",
        in_terminal=in_terminal,
        submission=resubmitted(run, user),
        # No option is added: a run of release 1.0.0 is known by those that it lacks.
        frozen_options=options.model_dump(mode="json", exclude_unset=True),
        frozen_cards={name: config.model_dump(mode="json") for name, config in configs.items()},
        **columns,
    ):
        raise InputError(f"Run {run.pk} is being driven by another process.")
    _changed(run)
    wake(run)


def _stop_if_idle(run: Run, status: Run.Status, reason: str) -> None:
    """A run that has an owner is stopped by that owner."""
    was_idle = _take_over(run, status=status, reason=reason)
    _changed(run)
    if was_idle:
        run_stopped(run)


def _take_over(run: Run, **changes: Any) -> bool:
    """Change a run that nobody drives. The new epoch shuts out an owner that was only frozen."""
    changed = (
        unowned()
        .filter(pk=run.pk)
        .update(
            lease_epoch=F("lease_epoch") + 1,
            lease_expires=None,
            status_since=timezone.now(),
            **changes,
        )
    )
    return bool(changed)


def _only(run: Run) -> QuerySet[Run]:
    return Run.objects.filter(pk=run.pk)


def _changed(run: Run) -> None:
    announce(run.pk)
    run.refresh_from_db()
