from functools import cached_property
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.engine.catalog.briefs import Brief, parse_brief


class StoredBrief(models.Model):
    """A brief made in the editor."""

    name = models.CharField(max_length=64, unique=True)
    # As text, to keep an imported file's comments, and the order of fields that jsonb would lose.
    toml = models.TextField()
    # New at each save, so that an editor can tell whether it still has the latest.
    revision = models.UUIDField(default=uuid4)
    saved_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    saved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def brief(self) -> Brief:
        return parse_brief(self.toml.encode(), f"The stored brief {self.name}")
