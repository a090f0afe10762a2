from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.engine.catalog.briefs import SEVERITIES
from runs.models.runs import Run
from runs.models.sources import OfSourceQuerySet, Source


class Case(models.Model):
    """One defect across a source's runs. It holds the triage, and outlives the runs."""

    class State(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        FALSE_POSITIVE = "false_positive", "False positive"
        ACCEPTED_RISK = "accepted_risk", "Accepted risk"
        FIXED = "fixed"

    DISMISSED = (State.FALSE_POSITIVE, State.ACCEPTED_RISK)

    source = models.ForeignKey(Source, models.CASCADE, related_name="cases")
    brief = models.TextField()
    fingerprint = models.CharField(max_length=32)
    # As it was last reported. `landmark` is its line's fingerprint, if the brief anchors.
    title = models.TextField()
    kind = models.TextField(blank=True)
    landmark = models.JSONField(null=True)

    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    reason = models.TextField(blank=True)
    severity = models.CharField(max_length=10, blank=True, choices=[(s, s) for s in SEVERITIES])
    assignee = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    # Grows with each change to the triage, so that nobody overwrites what they have not seen.
    version = models.PositiveIntegerField(default=0)

    objects = OfSourceQuerySet.as_manager()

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


class Sighting(models.Model):
    """Where a case stands in one run's snapshot, and what that run made of it."""

    class Change(models.TextChoices):
        NEW = "new"
        UNCHANGED = "unchanged"
        REGRESSED = "regressed"
        FIXED = "fixed"
        NOT_SEEN = "not_seen_again", "Not seen again"

    run = models.ForeignKey(Run, models.CASCADE, related_name="sightings", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="sightings")
    # This run's finding, or for a case that it did not report, the last one that did.
    finding = models.ForeignKey("Finding", models.SET_NULL, null=True, related_name="sightings")
    path = models.TextField(blank=True)
    # 0 when the line was not found. `is_gone` then says that nothing like it is left.
    line = models.PositiveIntegerField(default=0)
    is_gone = models.BooleanField(default=False)
    in_baseline = models.BooleanField(default=False)
    # Empty while the run has nothing to say about the case.
    change = models.CharField(max_length=20, choices=Change, blank=True)

    source_lookup = "case__source"

    objects = OfSourceQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "case"], name="one_sighting_a_run")]

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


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
