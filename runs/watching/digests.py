"""When the weekly digest is due."""

from datetime import UTC, datetime, time, timedelta

from django.utils import timezone

from runs.execution import notifications
from runs.models import Channel


def put_digests() -> None:
    """For the week that ended last Monday at 00:00 UTC. Of missed weeks, only that one is told."""
    today = timezone.now().astimezone(UTC).date()
    end = datetime.combine(today - timedelta(days=today.weekday()), time(), UTC)
    for channel in notifications.listeners(Channel.Event.DIGEST):
        if channel.created_at < end:
            notifications.put(channel, Channel.Event.DIGEST, f"{end:%Y-%m-%d}", end=end.isoformat())
