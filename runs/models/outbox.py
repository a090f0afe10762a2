from django.db import models
from django.utils import timezone


class Delivery(models.Model):
    """One thing to be sent out of the site. `runs.outbox` writes and sends these."""

    # Names its handler.
    kind = models.CharField(max_length=40)
    # A second delivery with this key is never stored, so a row stays after it is sent.
    key = models.CharField(max_length=300, unique=True)
    # Those of one destination go one at a time, oldest first.
    destination = models.CharField(max_length=300)
    payload = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    # Grows with each claim, so that a worker whose lease lapsed records nothing.
    attempts = models.PositiveIntegerField(default=0)
    lease_expires = models.DateTimeField(null=True)
    retry_at = models.DateTimeField(null=True)
    # Why the last attempt failed, fit to be shown.
    error = models.TextField(blank=True)
    # When it was sent or, if there is an error, given up.
    done_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(
                fields=["destination", "id"],
                condition=models.Q(done_at=None),
                name="waiting_deliveries",
            )
        ]

    def __str__(self) -> str:
        return self.key
