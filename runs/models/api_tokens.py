import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.models.accounts import User

PREFIX = "swarmweb_"
# So that a client which polls does not write to the database each time.
USE_NOTED_EVERY = timedelta(minutes=1)


class ApiToken(models.Model):
    """Lets a program act as its user, with whatever role the user has at the time."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        """The new token's secret, which is not stored."""
        secret = PREFIX + secrets.token_urlsafe(32)
        cls.objects.create(user=user, name=name, digest=_digest(secret))
        return secret

    @classmethod
    def holder_of(cls, secret: str) -> User | None:
        valid = cls.objects.filter(digest=_digest(secret), user__is_active=True)
        token, now = valid.select_related("user").first(), timezone.now()
        if token is None or token.user.has_lapsed:
            return None
        if not token.used_at or now - token.used_at > USE_NOTED_EVERY:
            valid.update(used_at=now)
        return token.user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
