"""Git hosts that an admin has connected, and the sources that were picked from them."""

import json

from django.db import models

from runs.models.secrets import decrypt, encrypt
from runs.models.sources import OfSourceQuerySet, Source


class GitHost(models.Model):
    class Kind(models.TextChoices):
        GITHUB = "github", "GitHub"
        GITLAB = "gitlab", "GitLab"
        GITEA = "gitea", "Gitea or Forgejo"

    kind = models.CharField(max_length=10, choices=Kind)
    # Of its web pages, with no slash at the end.
    url = models.CharField(max_length=500, unique=True)
    encrypted_token = models.TextField(editable=False)
    encrypted_webhook_secret = models.TextField(blank=True, editable=False)

    class Meta:
        ordering = ["url"]

    def __str__(self) -> str:
        return self.url

    @property
    def token(self) -> str:
        """The token, or nothing if it was given for another URL than the present one."""
        given_for, token = json.loads(decrypt(self.encrypted_token))
        return str(token) if given_for == self.url else ""

    @token.setter
    def token(self, token: str) -> None:
        self.encrypted_token = encrypt(json.dumps([self.url, token]))


class HostedRepository(models.Model):
    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="hosted")
    host = models.ForeignKey(GitHost, models.CASCADE, related_name="repositories")
    # With its owner, as in "acme/shop".
    name = models.TextField()
    # Whether findings may be described on the host even where the repository is public.
    details_in_public = models.BooleanField(default=False)

    objects = OfSourceQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def clone_url(self) -> str:
        return f"{self.host.url}/{self.name}.git"
