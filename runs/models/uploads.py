from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone


class Upload(models.Model):
    """Another scanner's results, between the launcher and the run that verifies them."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.TextField()
    # Encrypted, since the results may quote secrets.
    encrypted_alerts = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def as_option(self) -> str:
        return f"upload:{self.id.hex}"
