"""Starts the runs that are due. Any number of workers may do it at once, and die at any point.

Each time that a schedule comes due is one turn. A worker first surveys it, which means planning
the run without storing it. It then claims the turn by a conditional update, in the same
transaction that stores the run.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from runs.accounts.monthly_caps import is_held_by_cap
from runs.engine.code.origin import folder_named
from runs.errors import InputError
from runs.execution import control
from runs.models import Run, Schedule, Source
from runs.options import RunOptions
from runs.reporting.masking import masked_reason
from runs.watching.cron import next_time
from runs.watching.priority import DueRun, prioritize
from runs.watching.schedules import scheduled_options
from runs.watching.survey import Survey, survey
from runs.watching.unattended import submit_capped

logger = logging.getLogger(__name__)

# A turn that finds no worker for twice this long counts as failed.
SURVEY_LIFETIME = timedelta(hours=1)


def start_due_runs() -> None:
    _note_how_runs_ended()
    # At random, so that workers seldom clone the same repository at once.
    for pk in list(_due().order_by("?").values_list("pk", flat=True)):
        if schedule := _due().filter(pk=pk).first():
            with _failing_alone(schedule):
                _look_at(schedule)
    surveyed = _due().filter(surveyed_at__gt=timezone.now() - SURVEY_LIFETIME)
    due_runs = [DueRun(s, Survey.model_validate(s.survey)) for s in surveyed if not _held_by(s.run)]
    for due_run, waits_for in prioritize(due_runs):
        if waits_for:
            _update(due_run.schedule, waits_for=waits_for)
        elif due_run.survey.home_id == settings.HOME_ID:
            with _failing_alone(due_run.schedule):
                _start(due_run)


def _due() -> QuerySet[Schedule]:
    due = Schedule.objects.filter(next_at__lte=timezone.now())
    return due.select_related("source", "user", "run")


def _look_at(schedule: Schedule) -> None:
    if waits_for := _held_by(schedule.run) or _held_by(_at_work_on(schedule.source)):
        _update(schedule, waits_for=waits_for, surveyed_at=None)
        return
    options, now = scheduled_options(schedule.source, schedule.user), timezone.now()
    is_fresh = schedule.surveyed_at and schedule.surveyed_at > now - SURVEY_LIFETIME
    if is_fresh and schedule.survey["options"] == options.shareable().chosen():
        return
    if _is_elsewhere(options):
        # The turn stays due, for a worker that has the folder.
        if now - (schedule.surveyed_at or schedule.next_at) > 2 * SURVEY_LIFETIME:
            _update(schedule, failure="No worker has its folder. Check the source's settings.")
        elif not schedule.surveyed_at:
            _update(schedule, waits_for="It waits for a worker that has its folder.")
    elif found := survey(schedule, options):
        _update(schedule, survey=found.model_dump(mode="json"), surveyed_at=now, failure="")
    else:
        _claim(schedule, skipped_at=now)


def _is_elsewhere(options: RunOptions) -> bool:
    is_on_disk = options.path or options.repo.startswith("/")
    return bool(is_on_disk) and not folder_named(options.path or options.repo).exists()


def _at_work_on(source: Source) -> Run | None:
    """A swarm that a turn would pay for again. One in a terminal may be interrupted for good."""
    return source.runs.swarms().mainline().filter(status__in=Run.ACTIVE, in_terminal=False).first()


def _held_by(last: Run | None) -> str:
    """Only a run at work, or one that a person paused, holds the next one back."""
    if last and last.is_active:
        return f"It waits for run {last.pk} to end."
    if last and last.status == Run.Status.PAUSED and last.desired == Run.Desired.PAUSE:
        return f"It waits for run {last.pk}, which a person paused. Resume or cancel that run."
    return ""


@transaction.atomic
def _start(due_run: DueRun) -> None:
    schedule = due_run.schedule
    last = Run.objects.locked().filter(pk=schedule.run_id or 0).first()
    if _held_by(last) or not _claim(schedule, skipped_at=None):
        return
    options = scheduled_options(schedule.source, schedule.user)
    if last and due_run.survey.resumes and is_held_by_cap(last):
        control.carry_on(last, schedule.user, options.budget)
        run = last
    else:
        if last and last.can_cancel:
            control.cancel(last, schedule.user)
        run = submit_capped(options, schedule.user)
    Schedule.objects.filter(pk=schedule.pk).update(run=run, run_status=run.status)


def _claim(schedule: Schedule, **changes: Any) -> bool:
    """End this turn. The next is counted from now, so all missed times make one turn."""
    next_at = next_time(schedule.cron, schedule.time_zone, timezone.now())
    ended = {"next_at": next_at, "surveyed_at": None, "failure": "", "waits_for": ""}
    return bool(_unchanged(schedule).update(**ended | changes))


def _update(schedule: Schedule, **changes: Any) -> None:
    if any(getattr(schedule, name) != value for name, value in changes.items()):
        _unchanged(schedule).update(**changes)


def _unchanged(schedule: Schedule) -> QuerySet[Schedule]:
    """Its row, unless a worker or a person has got to it since it was read."""
    names = ("pk", "next_at", "surveyed_at", "cron", "time_zone", "user_id", "run_id")
    return Schedule.objects.filter(**{name: getattr(schedule, name) for name in names})


@contextmanager
def _failing_alone(schedule: Schedule) -> Iterator[None]:
    """One source's trouble ends its own turn, and no other."""
    try:
        yield
    except DatabaseError:
        raise
    except InputError as error:
        _claim(schedule, failure=str(error))
    except Exception as error:
        logger.exception("The schedule of source %s failed", schedule.pk)
        _claim(schedule, failure=f"An internal error: {error!r}. The log has more.")


def _note_how_runs_ended() -> None:
    changed = Schedule.objects.exclude(run_status=F("run__status")).select_related("run")
    for schedule in changed.filter(run__isnull=False):
        assert schedule.run
        run, failure, waits_for = schedule.run, "", ""
        is_asked_for = run.desired != Run.Desired.RUN
        if is_held_by_cap(run):
            waits_for = f"Run {run.pk} is paused. {run.reason}"
        elif run.status in Run.RESUMABLE and not is_asked_for:
            failure = f"Run {run.pk} stopped as {run.status}. {masked_reason(run)}"
        _update(schedule, run_status=run.status, failure=failure, waits_for=waits_for)
