from django.db import models
from django.utils import timezone

from runs.models.cases import Case
from runs.models.secrets import decrypt, encrypt
from runs.models.sources import Source


class Channel(models.Model):
    """Somewhere outside the site that is told what happens: a chat, a mailbox or a webhook."""

    class Event(models.TextChoices):
        FINDING = "finding", "A new verified finding"
        REGRESSION = "regression", "A regression"
        STOP = "stop", "A run that stopped short"
        CAP = "cap", "80% of a monthly cap"
        DIGEST = "digest", "A weekly digest"

    name = models.CharField(max_length=100, unique=True)
    encrypted_address = models.TextField(editable=False)
    # Apprise's name for the address's kind, which is all that pages show of it.
    service = models.TextField(editable=False)
    events = models.JSONField(default=list)
    # The lowest severity of a new finding that is sent. Empty sends every finding.
    severity = models.CharField(max_length=10, blank=True)
    # The restricted sources that it may hear of.
    sources = models.ManyToManyField(Source, blank=True, related_name="channels")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def address(self) -> str:
        return decrypt(self.encrypted_address)

    @address.setter
    def address(self, address: str) -> None:
        self.encrypted_address = encrypt(address)

    @property
    def destination(self) -> str:
        """Its name in the outbox."""
        return f"channel:{self.pk}"

    @property
    def event_labels(self) -> list[str]:
        return [event.label for event in self.Event if event in self.events]

    def heard_sources(self) -> models.QuerySet[Source]:
        is_opened = models.Q(pk__in=self.sources.values("pk"))
        return Source.objects.filter(models.Q(restricted=False) | is_opened)


class Announcement(models.Model):
    """Records that something about a case was announced, so that it is not announced again."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="announcements", db_index=False)
    occasion = models.CharField(max_length=40)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "occasion"], name="announced_once")]

    def __str__(self) -> str:
        return self.occasion
