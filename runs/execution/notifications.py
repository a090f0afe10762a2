"""Puts events in the outbox, for each channel that asks for them.

A payload holds numbers and none of a model's words. `runs.watching.messages` words it when it goes.
"""

from decimal import Decimal
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from runs import outbox
from runs.accounts.monthly_caps import MonthlyCap, caps_on, is_held_by_cap, month_of
from runs.engine.catalog.briefs import severity_rank
from runs.engine.swarm.records import Verification
from runs.models import Announcement, Case, Channel, Finding, Run, Sighting, Source

KIND = "notification"
VERIFIED = "verified"
WARNING_SHARE = Decimal("0.8")
STOPPED_SHORT = (Run.Status.PAUSED, Run.Status.FAILED, Run.Status.INCOMPLETE, Run.Status.WAITING)

Event = Channel.Event


def listeners(event: Event, source: Source | None = None) -> list[Channel]:
    channels = Channel.objects.all()
    if source and source.restricted:
        channels = channels.filter(sources=source)
    return [channel for channel in channels if event in channel.events]


def put(channel: Channel, event: Event, occasion: str, **facts: Any) -> None:
    payload = {"channel": channel.pk, "event": event, **facts}
    outbox.put(KIND, f"{channel.destination}:{event}:{occasion}", channel.destination, payload)


def notify_of_stop(run: Run, was_asked_for: bool) -> None:
    """Called in the transaction that stops the run, once its cases are settled."""
    if run.options.diff:
        return
    # A run stops once under each lease.
    occasion, about = f"{run.pk}.{run.lease_epoch}", {"source": run.source_id, "run": run.pk}
    if run.is_prepared and run.kind == Run.Kind.SWARM:
        regressed, verified = _record_announcements(run)
        for channel in listeners(Event.REGRESSION, run.source) if regressed else ():
            put(channel, Event.REGRESSION, occasion, cases=regressed, **about)
        for channel in listeners(Event.FINDING, run.source) if verified else ():
            least = severity_rank(channel.severity)
            if cases := [case for case in verified if severity_rank(case[1]) <= least]:
                put(channel, Event.FINDING, occasion, cases=cases, **about)
    if run.status in STOPPED_SHORT and not was_asked_for:
        for channel in listeners(Event.STOP, run.source):
            is_capped = is_held_by_cap(run)
            put(channel, Event.STOP, occasion, status=run.status, is_capped=is_capped, **about)


def warn_of_caps() -> None:
    """Once a month for each cap, and again if it is changed and the new one nears its end too."""
    if not listeners(Event.CAP):
        return
    month = month_of()
    for source in (None, *Source.objects.filter(monthly_budget__isnull=False)):
        for cap in caps_on(source, month):
            if cap.source == source and cap.spent and cap.spent >= cap.limit * WARNING_SHARE:
                _warn(cap, f"{month:%Y-%m}")


def _warn(cap: MonthlyCap, month: str) -> None:
    source, limit = cap.source.pk if cap.source else None, f"{cap.limit.normalize():f}"
    facts = {"source": source, "month": month, "limit": limit, "spent": str(cap.spent)}
    for channel in listeners(Event.CAP, cap.source):
        put(channel, Event.CAP, f"{source or 'site'}.{month}.{limit}", **facts)


def _record_announcements(run: Run) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """The regressed cases and the newly verified ones. The caller holds the source's lock."""
    live = run.findings.standing().filter(case__state__in=Case.LIVE)
    seen = run.sightings.filter(finding__in=live)
    back = seen.filter(change=Sighting.Change.REGRESSED)
    regressed = _announce_once(back, f"regressed in run {run.pk}")
    # Its verdict, should that come later, is no second piece of news.
    _announce_once(back, VERIFIED)
    confirmed = Finding.objects.claimed().filter(verification=Verification.CONFIRMED)
    # Runs from before announcements were kept have left none.
    earlier = confirmed.filter(run__in=run.source.runs.mainline().filter(pk__lt=run.pk))
    fresh = seen.filter(finding__verification=Verification.CONFIRMED, in_baseline=False)
    return regressed, _announce_once(
        fresh.exclude(Exists(earlier.filter(case=OuterRef("case")))), VERIFIED
    )


def _announce_once(sightings: QuerySet[Sighting], occasion: str) -> list[tuple[int, str]]:
    """Each case that was not yet announced so, with its severity, the gravest first."""
    untold = sightings.exclude(case__announcements__occasion=occasion).order_by("case")
    rows = untold.values_list("case", "case__severity", "finding__severity")
    cases = [(case, overridden or severity) for case, overridden, severity in rows]
    Announcement.objects.bulk_create(Announcement(case_id=pk, occasion=occasion) for pk, _ in cases)
    return sorted(cases, key=lambda case: severity_rank(case[1]))
