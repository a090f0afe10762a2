"""Setting a source's schedule, and what its runs are launched with."""

from django.db import transaction
from django.utils import timezone

from runs.errors import Forbidden, InputError
from runs.models import Schedule, Source, User
from runs.options import RunOptions
from runs.planning.repeating import options_for
from runs.watching.cron import NAMED, cron_line, in_words, next_time
from runs.watching.sources import change_source, check_may_change
from runs.watching.unattended import check_unattended, may_run


@transaction.atomic
def set_schedule(source: Source, user: User, text: str, time_zone: str = "UTC") -> Schedule | None:
    """`text` is "daily", "weekly", a cron line, or "" for none. Its runs get the user's rights."""
    if not may_run(user, source):
        raise Forbidden("Setting a schedule needs the member role. An admin can give it to you.")
    if not text.strip():
        check_may_change(source, user)
        Schedule.objects.filter(source=source).delete()
        return None
    line = cron_line(text)
    next_at = next_time(line, time_zone, timezone.now())
    scheduled_options(source, user)
    same = Schedule.objects.select_for_update().filter(
        source=source, cron=line, time_zone=time_zone
    )
    values = {
        "user": user,
        "cron": line,
        "time_zone": time_zone,
        # Taking a schedule over does not lose a turn that is due.
        "next_at": same.values_list("next_at", flat=True).first() or next_at,
        "failure": "",
        "waits_for": "",
        "surveyed_at": None,
    }
    schedule = Schedule.objects.update_or_create(source=source, defaults=values)[0]
    if source.options is None:
        # Or the next run that anyone launched would decide what the schedule does.
        change_source(source, user, options_for(source))
    return schedule


def describe(schedule: Schedule) -> str:
    return f"{in_words(schedule.cron)} ({schedule.time_zone})"


def as_text(schedule: Schedule) -> str:
    """As `set_schedule` takes it."""
    return next((name for name, line in NAMED.items() if line == schedule.cron), schedule.cron)


def scheduled_options(source: Source, user: User | None) -> RunOptions:
    """The options of a run that may start now with this user's rights, or an InputError."""
    if not (user and may_run(user, source)):
        raise Forbidden(
            "Whoever set this schedule may no longer run this source. Save it to take it over."
        )
    options = RunOptions.parse(options_for(source) | {"incremental": True})
    if not (options.path or options.repo):
        raise InputError("This source has no folder or repository. Save its settings first.")
    check_unattended("A scheduled run", source, options, user)
    return options
