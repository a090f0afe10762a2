"""The catalog's stored layers, teams' memories, and the tables of `runs.engine.teams.records`."""

from uuid import uuid4

from django.db import models

from runs.models.agents import Agent, ToolCall
from runs.models.runs import Recorded
from runs.models.sources import OfSourceQuerySet, Source


class CatalogEntry(models.Model):
    """What one layer says of a type or a team: the global layer, or one source's."""

    kind = models.CharField(max_length=4, choices=[("type", "type"), ("team", "team")])
    name = models.CharField(max_length=64)
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="+")
    fields = models.JSONField(default=dict)
    is_hidden = models.BooleanField(default=False)
    # A remote type's token, and the only URL that it may go to.
    encrypted_token = models.TextField(blank=True)
    token_url = models.TextField(blank=True)
    # New at each save, so that an editor can tell whether it still has the latest.
    revision = models.UUIDField(default=uuid4)

    class Meta:
        verbose_name_plural = "catalog entries"
        constraints = [
            models.UniqueConstraint(fields=["kind", "name", "source"], name="one_local_entry"),
            models.UniqueConstraint(
                fields=["kind", "name"], condition=models.Q(source=None), name="one_global_entry"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class MemberEdit(models.Model):
    """A `CatalogEntry` as it stood before members changed it, until an admin adopts the change."""

    kind = models.CharField(max_length=4)
    name = models.CharField(max_length=64)
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="+")
    # Null if there was no such row.
    fields = models.JSONField(null=True)
    is_hidden = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "name", "source"], name="one_local_edit"),
            models.UniqueConstraint(
                fields=["kind", "name"], condition=models.Q(source=None), name="one_global_edit"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class OpenRemote(models.Model):
    """A remote type that members may task, for as long as it has this URL."""

    name = models.CharField(max_length=64)
    url = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "url"], name="one_opening")]

    def __str__(self) -> str:
        return self.name


class Memory(models.Model):
    MAX_CHARS = 4000

    team = models.CharField(max_length=64)
    source = models.ForeignKey(Source, models.CASCADE, related_name="memories")
    text = models.TextField(blank=True)

    objects = OfSourceQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "memories"
        constraints = [models.UniqueConstraint(fields=["team", "source"], name="one_memory_a_team")]

    def __str__(self) -> str:
        return f"{self.team} on {self.source}"


class Edit(Recorded):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="edits")
    path = models.TextField()
    data = models.BinaryField(null=True)

    def __str__(self) -> str:
        return self.path


class Question(Recorded):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="questions")
    tool_call = models.ForeignKey(ToolCall, models.CASCADE, related_name="questions")
    tool = models.TextField(blank=True)
    text = models.TextField()
    asked_at = models.DateTimeField()
    is_answered = models.BooleanField(default=False)
    is_approved = models.BooleanField(default=False)
    answer = models.TextField(blank=True)
    answered_by = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.text
