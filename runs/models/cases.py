from datetime import timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce, NullIf
from django.utils import timezone

from runs.engine.catalog.briefs import SEVERITIES
from runs.engine.swarm.records import Verification
from runs.models.runs import Run
from runs.models.site import SiteSettings
from runs.models.sources import OfSourceQuerySet, Source


def _of_the_claim(key: str) -> Any:
    """The database keeps it as a column, so that counting cases parses no JSON."""
    text: models.TextField[str, str] = models.TextField()
    value = Coalesce(Cast(KT(f"claim__{key}"), text), models.Value(""), output_field=text)
    return models.GeneratedField(expression=value, output_field=text, db_persist=True)


class CaseQuerySet(OfSourceQuerySet["Case"]):
    def mainline(self) -> Self:
        """Without those that are known only from a baseline, or only from a branch (origin 0)."""
        return self.exclude(claimed_origin__in=("", "0"))

    def standing(self) -> Self:
        """No verifier has refuted it, or a person has overruled that."""
        return self.exclude(claimed_verification=Verification.REFUTED, is_upheld=False)

    def live(self) -> Self:
        return self.mainline().standing().filter(state__in=Case.LIVE)

    def with_severity(self) -> Self:
        """A person's override wins."""
        override = NullIf("severity", models.Value(""))
        shown = Coalesce(override, "claimed_severity", output_field=models.TextField())
        return self.annotate(shown_severity=shown)

    def with_due_date(self) -> Self:
        """`due_at` is null where its severity has no days. Only a live case is held to it."""
        dates = [
            models.When(shown_severity=severity, then=models.F("opened_at") + timedelta(days))
            for severity, days in SiteSettings.load().due_days.items()
        ]
        due_at = models.Case(*dates, default=None, output_field=models.DateTimeField())
        return self.with_severity().annotate(due_at=due_at)

    def overdue(self) -> Self:
        now = timezone.now()
        is_late = models.Q(pk__in=[])
        for severity, days in SiteSettings.load().due_days.items():
            is_late |= models.Q(shown_severity=severity, opened_at__lt=now - timedelta(days))
        return self.live().with_severity().filter(is_late)


class Case(models.Model):
    """One defect across a source's runs. It holds the triage, and outlives the runs."""

    class State(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        FALSE_POSITIVE = "false_positive", "False positive"
        ACCEPTED_RISK = "accepted_risk", "Accepted risk"
        FIXED = "fixed"

    LIVE = (State.OPEN, State.CONFIRMED)
    DISMISSED = (State.FALSE_POSITIVE, State.ACCEPTED_RISK)

    source = models.ForeignKey(Source, models.CASCADE, related_name="cases")
    brief = models.TextField()
    fingerprint = models.CharField(max_length=32)
    # As it was last reported. `landmark` is its line's fingerprint, if the brief anchors.
    title = models.TextField()
    kind = models.TextField(blank=True)
    landmark = models.JSONField(null=True)
    # A `runs.cases.claims.LastClaim`. Null for a case that is known only from a baseline.
    claim = models.JSONField(null=True)
    claimed_origin = _of_the_claim("origin")
    claimed_severity = _of_the_claim("severity")
    claimed_verification = _of_the_claim("verification")

    # When it reached the mainline, or when a run last found it again after a fix.
    opened_at = models.DateTimeField(default=timezone.now)
    # Null while it is open or confirmed.
    closed_at = models.DateTimeField(null=True, blank=True)

    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    # A person holds it to be real, whatever a verifier says. It outlasts a fix.
    is_upheld = models.BooleanField(default=False)
    # When a person, not a run, last marked it fixed.
    marked_fixed_at = models.DateTimeField(null=True, blank=True)
    reason = models.TextField(blank=True)
    severity = models.CharField(max_length=10, blank=True, choices=[(s, s) for s in SEVERITIES])
    assignee = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    # Grows with each change to the triage, so that nobody overwrites what they have not seen.
    version = models.PositiveIntegerField(default=0)

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source", "brief", "fingerprint"], name="one_case_a_fingerprint"
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def is_dismissed(self) -> bool:
        return self.state in self.DISMISSED


def closed_for(run: Run) -> models.Q:
    """The cases that a person has taken off this run's list. A later run outweighs "fixed"."""
    return models.Q(state__in=Case.DISMISSED) | models.Q(marked_fixed_at__gt=run.created_at)


class SightingQuerySet(OfSourceQuerySet["Sighting"]):
    def reported(self) -> Self:
        """Those whose finding is one of their run's findings."""
        return self.filter(models.Q(finding__run=models.F("run")) | models.Q(is_shared=True))


class Sighting(models.Model):
    """Where a case stands in one run's snapshot, and what that run made of it."""

    class Change(models.TextChoices):
        NEW = "new"
        UNCHANGED = "unchanged"
        REGRESSED = "regressed"
        FIXED = "fixed"
        NOT_SEEN = "not_seen_again", "Not seen again"
        CHANGED = "changed", "Changed, not rechecked"

    # Null for a case's last sighting, which stays when its run is deleted.
    run = models.ForeignKey(
        Run, models.CASCADE, null=True, related_name="sightings", db_index=False
    )
    case = models.ForeignKey(Case, models.CASCADE, related_name="sightings")
    # This run's finding, or for a case that it did not report, the last one that did.
    finding = models.ForeignKey("Finding", models.SET_NULL, null=True, related_name="sightings")
    # That finding is an earlier run's and this run's too. See `runs.cases.sharing`.
    is_shared = models.BooleanField(default=False)
    path = models.TextField(blank=True)
    # 0 when the line was not found. `is_gone` then says that nothing like it is left.
    line = models.PositiveIntegerField(default=0)
    is_gone = models.BooleanField(default=False)
    # For a line that was not found: the one most like it.
    likely_line = models.PositiveIntegerField(default=0)
    in_baseline = models.BooleanField(default=False)
    # Empty until the run has reported or rechecked the case.
    change = models.CharField(max_length=20, choices=Change, blank=True)

    source_lookup = "case__source"

    objects = SightingQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "case"], name="one_sighting_a_run")]

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def reporting_run(self) -> Run | None:
        """The run that has its finding among its own, which for a silent run is an earlier one."""
        return self.run if self.is_shared or not self.finding else self.finding.run


class CaseLog(models.Model):
    """Who changed or said what. With no author's name, a run made the change."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="log")
    author = models.TextField(blank=True)
    # Field: [before, after].
    changes = models.JSONField(default=dict)
    comment = models.TextField(blank=True)
    # The action that this was part of, which is undone as one.
    batch = models.UUIDField(db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    source_lookup = "case__source"

    objects = OfSourceQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.comment or ", ".join(self.changes)
