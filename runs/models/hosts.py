"""Git hosts that an admin has connected, and the sources that were picked from them."""

import json
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.engine.catalog.briefs import SEVERITIES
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


class HostedRepositoryQuerySet(OfSourceQuerySet["HostedRepository"]):
    def poll_soon(self) -> None:
        """After a failure, `poll_at` is the end of a wait, which the host may have asked for."""
        self.filter(failure="").update(poll_at=timezone.now())


class HostedRepository(models.Model):
    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="hosted")
    host = models.ForeignKey(GitHost, models.CASCADE, related_name="repositories")
    # With its owner, as in "acme/shop".
    name = models.TextField()
    # Whether findings may be described on the host even where the repository is public.
    details_in_public = models.BooleanField(default=False)

    reviews_pull_requests = models.BooleanField(default=False)
    # Whose rights its reviews run with.
    reviewer = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    # The commit status fails from this severity up.
    fail_on = models.CharField(max_length=10, default="high", choices=[(s, s) for s in SEVERITIES])
    # When its pull requests are next looked at, and why the last look failed.
    poll_at = models.DateTimeField(default=timezone.now)
    failure = models.TextField(blank=True)

    objects = HostedRepositoryQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def web_url(self) -> str:
        return f"{self.host.url}/{self.name}"

    @property
    def clone_url(self) -> str:
        return f"{self.web_url}.git"


class ReviewQuerySet(OfSourceQuerySet["Review"]):
    def current(self) -> Self:
        """The present head of each open pull request."""
        return self.exclude(state=Review.State.SUPERSEDED)


class Review(models.Model):
    """One head of one pull request."""

    class State(models.TextChoices):
        # It waits for a member's approval, since it comes from a fork or a stranger.
        WAITING = "waiting"
        DECLINED = "declined"
        APPROVED = "approved"
        STARTED = "started"
        # It has a newer head, or was closed.
        SUPERSEDED = "superseded"

    repository = models.ForeignKey(HostedRepository, models.CASCADE, related_name="reviews")
    number = models.PositiveIntegerField()
    head = models.CharField(max_length=64)
    title = models.TextField()
    author = models.TextField()
    base_branch = models.TextField()
    web_url = models.TextField()
    state = models.CharField(max_length=12, choices=State)
    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    run = models.OneToOneField("Run", models.SET_NULL, null=True, blank=True, related_name="review")
    created_at = models.DateTimeField(default=timezone.now)

    # Why an approved one has no run yet.
    failure = models.TextField(blank=True)

    # Digests of the inputs to its outcome, and of the last outcome that was queued for the host.
    stamp = models.CharField(max_length=64, blank=True)
    told = models.CharField(max_length=64, blank=True)
    # The cases that got their line comment at this head.
    commented = models.JSONField(default=list, blank=True)

    source_lookup = "repository__source"

    objects = ReviewQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["repository", "number", "head"], name="one_review_a_head"
            )
        ]

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"

    @property
    def destination(self) -> str:
        """Its queue in the outbox. A pull request's heads share one, to keep writes in order."""
        return f"pull:{self.repository_id}:{self.number}"

    def siblings(self) -> ReviewQuerySet:
        """Every head of its pull request, itself too."""
        return Review.objects.filter(repository=self.repository_id, number=self.number)

    @property
    def link(self) -> str:
        """The host gave `web_url`, so a page links to it only if it is a web address."""
        is_web = self.web_url.startswith(("http://", "https://"))
        return self.web_url if is_web else self.repository.web_url
