"""When a cron line next comes round."""

from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from runs.errors import InputError
from runs.text import one_line

NAMED = {"daily": "0 3 * * *", "weekly": "0 3 * * 1"}
MAX_LENGTH = 200
ADVICE = "Give daily, weekly, or a cron line of five fields, such as 30 2 * * 1-5."


@cache
def time_zones() -> list[str]:
    # "localtime" would mean something else on each worker.
    return sorted(available_timezones() - {"localtime", "Factory"})


def cron_line(text: str) -> str:
    line = NAMED.get(text.strip().lower()) or one_line(text)
    if len(line.split()) != 5 or len(line) > MAX_LENGTH or not line.isascii():
        raise InputError(f"That is not a schedule. {ADVICE}", "schedule")
    return line


def next_time(line: str, time_zone: str, after: datetime) -> datetime:
    """A fixed time comes once on the day that the clocks skip it or repeat it."""
    if time_zone not in time_zones():
        raise InputError("That is not a time zone. Give one such as Europe/Paris.", "time_zone")
    try:
        times = (t.astimezone(UTC) for t in CronSim(line, after.astimezone(ZoneInfo(time_zone))))
        # During a repeated hour, the library offers a time from its first pass.
        return next(time for time in times if time > after)
    except CronSimError as error:
        raise InputError(f"{error}. {ADVICE}", "schedule") from None
    except StopIteration:
        raise InputError(f"That time never comes. {ADVICE}", "schedule") from None


def in_words(line: str) -> str:
    return CronSim(line, datetime.now(UTC)).explain()
