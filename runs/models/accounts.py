"""Who may sign in, what they may do, and what members may reach."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

LINK_LIFETIME = timedelta(hours=1)
SSO_TOKEN_LIFETIME = timedelta(days=30)


class UserRole(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"


class User(AbstractUser):
    role = models.CharField(max_length=10, choices=UserRole, default=UserRole.VIEWER)
    link_digest = models.CharField(max_length=64, blank=True, editable=False)
    link_expires_at = models.DateTimeField(null=True, editable=False)
    # Who they are at the single sign-on provider, and when it last let them in.
    sso_identity = models.CharField(
        max_length=64, null=True, blank=True, unique=True, editable=False
    )
    sso_confirmed_at = models.DateTimeField(null=True, editable=False)

    REQUIRED_FIELDS = ["role"]

    class Meta:
        ordering = ["username"]

    def has_role(self, role: UserRole) -> bool:
        return self.is_active and UserRole.values.index(self.role) >= UserRole.values.index(role)

    @property
    def is_member(self) -> bool:
        return self.has_role(UserRole.MEMBER)

    @property
    def is_admin(self) -> bool:
        return self.has_role(UserRole.ADMIN)

    @property
    def uses_sso(self) -> bool:
        return self.sso_identity is not None

    @property
    def has_lapsed(self) -> bool:
        """Whether their last single sign-on is so old that their API tokens no longer work."""
        confirmed = self.sso_confirmed_at
        return self.uses_sso and not (confirmed and timezone.now() < confirmed + SSO_TOKEN_LIFETIME)

    def issue_link_token(self) -> str:
        """A token that signs this user in once. It replaces any earlier one."""
        token = secrets.token_urlsafe(24)
        self.link_digest = _digest(token)
        self.link_expires_at = timezone.now() + LINK_LIFETIME
        self.save(update_fields=["link_digest", "link_expires_at"])
        return token

    @classmethod
    def link_holders(cls, token: str) -> "models.QuerySet[User]":
        """The one user whom this token would sign in, or nobody."""
        return cls.objects.filter(
            link_digest=_digest(token), link_expires_at__gt=timezone.now(), is_active=True
        )

    @classmethod
    def redeem_link_token(cls, token: str) -> "User | None":
        holders = cls.link_holders(token)
        user = holders.first()
        # Of two requests that race with one token, only one changes the row.
        return user if holders.update(link_digest="") else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class SignInAttempt(models.Model):
    """A recent attempt at a password that failed, or is still being checked."""

    # Hashed, because people type passwords into the wrong box.
    username_digest = models.CharField(max_length=64, db_index=True)
    made_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Attempt at {self.made_at}"


class AllowedPlace(models.Model):
    """A folder on the server, or a git host or a part of one, that members may run on."""

    class Kind(models.TextChoices):
        FOLDER = "folder"
        HOST = "host", "Git host"

    kind = models.CharField(max_length=10, choices=Kind)
    location = models.CharField(max_length=1000, unique=True)

    class Meta:
        ordering = ["kind", "location"]

    def __str__(self) -> str:
        return self.location
