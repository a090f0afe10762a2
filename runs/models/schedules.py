from django.conf import settings
from django.db import models

from runs.models.sources import OfSourceQuerySet, Source


class Schedule(models.Model):
    """When a source is audited with nobody asking."""

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="schedule")
    # Whose rights its runs have.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    cron = models.CharField(max_length=200)
    time_zone = models.CharField(max_length=64, default="UTC")
    next_at = models.DateTimeField(db_index=True)
    # For the Overview: why its last turn failed, and why a run that is due has not started.
    failure = models.TextField(blank=True)
    waits_for = models.TextField(blank=True)
    # When a turn last found nothing to do, unless a run has started since.
    skipped_at = models.DateTimeField(null=True, blank=True)
    # The last run that it started, and the status of that run which `failure` has taken in.
    run = models.ForeignKey("Run", models.SET_NULL, null=True, blank=True, related_name="+")
    run_status = models.CharField(max_length=10, blank=True)
    # What its latest turn would read and cost. The time is null once that turn is over.
    survey = models.JSONField(default=dict, blank=True)
    surveyed_at = models.DateTimeField(null=True, blank=True)

    objects = OfSourceQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.cron} ({self.time_zone})"
