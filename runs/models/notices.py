from django.conf import settings
from django.db import models

from runs.models.cases import CaseLog
from runs.models.sources import OfSourceQuerySet


class Notice(models.Model):
    """Someone's decision or comment concerns this user. Clearing it from the Inbox deletes it."""

    class Kind(models.TextChoices):
        ASSIGNMENT = "assignment", "assigned it to you"
        MENTION = "mention", "mentioned you"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="notices")
    kind = models.CharField(max_length=10, choices=Kind)
    entry = models.ForeignKey(CaseLog, models.CASCADE, related_name="notices")

    source_lookup = "entry__case__source"

    objects = OfSourceQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.entry.author} {self.get_kind_display()}"
