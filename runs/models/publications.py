from uuid import uuid4

from django.db import models
from django.utils import timezone

from runs.models.cases import Case
from runs.models.outbox import Delivery
from runs.models.runs import Run
from runs.models.sources import OfSourceQuerySet


class Publication(models.Model):
    """A case's issue, or a fix's pull request, that a person asked for on the git host."""

    class Kind(models.TextChoices):
        ISSUE = "issue"
        PULL_REQUEST = "pull_request", "Pull request"

    # It is also how the issue or the branch is known again on the host.
    id = models.UUIDField(primary_key=True, default=uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="publications")
    kind = models.CharField(max_length=12, choices=Kind)
    fix = models.OneToOneField(Run, models.SET_NULL, null=True, related_name="publication")
    author = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    # Masked and inert, and frozen at the click.
    title = models.TextField()
    details = models.TextField()
    # Whether the page warned its author that the details may become public.
    details_in_public = models.BooleanField(default=False)
    # Empty until the host has it.
    url = models.TextField(blank=True)

    source_lookup = "case__source"

    objects = OfSourceQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} for case {self.case_id}"

    @property
    def branch(self) -> str:
        return f"swarmweb/fix-{self.id.hex[:12]}"

    @property
    def marker(self) -> str:
        return f"<!-- swarmweb:issue:{self.id.hex} -->"

    @property
    def destination(self) -> str:
        """Each has its own queue in the outbox, so that a slow push delays nothing else."""
        return f"publication:{self.id.hex}"

    @property
    def delivery(self) -> Delivery | None:
        return Delivery.objects.filter(destination=self.destination).last()
