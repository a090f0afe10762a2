from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Self, TypeVar

from django.db import models
from django.db.models import Q

from runs.models.accounts import User, UserRole
from runs.models.site import dollars_field

M = TypeVar("M", bound=models.Model, covariant=True)


class SourceQuerySet(models.QuerySet["Source"]):
    def visible_to(self, user: User) -> Self:
        """The one rule for who sees what. All else is seen by whoever sees its source."""
        if not user.is_active:
            return self.none()
        return self.all() if user.is_admin else self.filter(_lets_in(user))

    def hidden_from(self, user: User) -> Self:
        if not user.is_active:
            return self.all()
        return self.none() if user.is_admin else self.exclude(_lets_in(user))


def _lets_in(user: User) -> Q:
    # Subqueries, since a join would repeat a source for each way in.
    by_name = Source.users.through.objects.filter(user=user.pk)
    by_group = Source.groups.through.objects.filter(group__user=user.pk)
    return (
        Q(restricted=False)
        | Q(pk__in=by_name.values("source"))
        | Q(pk__in=by_group.values("source"))
    )


class OfSourceQuerySet(models.QuerySet[M]):
    """For a model whose `source_lookup` leads to a source."""

    def visible_to(self, user: User) -> Self:
        lookup = getattr(self.model, "source_lookup", "source")
        return self.filter(**{f"{lookup}__in": Source.objects.visible_to(user)})


class Source(models.Model):
    """A repository or folder, however it was reached."""

    identity = models.TextField(unique=True)
    name = models.TextField()
    # Where its files are shown on its git host, and its folder's path from the git root.
    web_url = models.TextField(blank=True)
    prefix = models.TextField(blank=True)
    notes = models.TextField(blank=True)
    # Patterns, one to a line, of the files that none of its runs may send.
    never_send = models.TextField(blank=True)
    # A `CodeOwners`, as its latest run found it.
    codeowners = models.JSONField(null=True, blank=True, editable=False)
    # What its runs start from, by option name. Null until a person saves it.
    options = models.JSONField(null=True, blank=True)
    # Its address as it was given, which may hold a token.
    encrypted_repo = models.TextField(blank=True, editable=False)
    monthly_budget = dollars_field()
    # Whether only admins and these users and groups see it.
    restricted = models.BooleanField(default=False)
    users = models.ManyToManyField(User, blank=True, related_name="sources")
    groups = models.ManyToManyField("auth.Group", blank=True, related_name="sources")
    # The restricted sources whose code it holds. Its access follows theirs until an admin sets it.
    follows = models.ManyToManyField(
        "self", blank=True, symmetrical=False, related_name="followers"
    )

    objects = SourceQuerySet.as_manager()

    def __str__(self) -> str:
        return self.label

    @cached_property
    def label(self) -> str:
        """Its name, with as much of its path or address as tells it from others of that name.

        Anyone may be reading, so it takes no notice of a namesake that is restricted.
        """
        namesakes = Source.objects.filter(name=self.name, restricted=False)
        return _told_apart(self.name, self.identity, namesakes.values_list("identity", flat=True))

    def insiders(self) -> models.QuerySet[User]:
        """The users whom it names, themselves or by a group."""
        by_group = User.objects.filter(groups__sources=self)
        return User.objects.filter(Q(pk__in=self.users.all()) | Q(pk__in=by_group))

    def audience(self) -> models.QuerySet[User]:
        """All the users to whom it is visible."""
        active = User.objects.filter(is_active=True)
        if not self.restricted:
            return active
        return active.filter(Q(role=UserRole.ADMIN) | Q(pk__in=self.insiders()))

    def lock(self) -> None:
        """Hold its cases and snapshots still until this transaction ends. Lock runs first."""
        list(Source.objects.select_for_update(no_key=True).filter(pk=self.pk).values_list("pk"))


def source_labels(user: User | None = None) -> dict[str, str]:
    """Every source's `label` by its identity, in one query.

    For a user, they are also told apart from the restricted namesakes that this user sees.
    """
    sources = Source.objects.visible_to(user) if user else Source.objects.all()
    rows = list(sources.values_list("name", "identity", "restricted"))
    by_name = defaultdict(list)
    for name, identity, restricted in rows:
        if user or not restricted:
            by_name[name].append(identity)
    return {identity: _told_apart(name, identity, by_name[name]) for name, identity, _ in rows}


def label_sources(sources: Iterable[Source], user: User | None = None) -> None:
    """Spare a list one query for each `label`."""
    labels = source_labels(user)
    for source in sources:
        source.label = labels.get(source.identity, source.name)


def _told_apart(name: str, identity: str, namesakes: Iterable[str]) -> str:
    others = [other.split("/") for other in namesakes if other != identity]
    if not others:
        return name
    parts = identity.split("/")
    for count in range(name.count("/") + 2, len(parts)):
        if all(other[-count:] != parts[-count:] for other in others):
            return "/".join(parts[-count:])
    return identity


class Blob(models.Model):
    """A file's original bytes, compressed, stored once for all runs."""

    hash = models.CharField(primary_key=True, max_length=64)
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.hash


class BlobIndex(models.Model):
    """A blob's definitions and imports, compressed. It can always be derived again."""

    blob = models.ForeignKey(Blob, models.CASCADE, related_name="indexes", db_index=False)
    language = models.CharField(max_length=20)
    # Of the code that derived it.
    version = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["blob", "language", "version"], name="one_index_a_blob")
        ]

    def __str__(self) -> str:
        return f"{self.blob_id} as {self.language}"


class SecretScan(models.Model):
    """Where a blob holds secrets, and never their values. It can always be derived again."""

    blob = models.ForeignKey(Blob, models.CASCADE, related_name="scans", db_index=False)
    syntax = models.CharField(max_length=20)
    # Of the rules that found them.
    version = models.PositiveIntegerField()
    places = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["blob", "syntax", "version"], name="one_scan_a_blob")
        ]

    def __str__(self) -> str:
        return f"{self.blob_id} as {self.syntax}"


class Snapshot(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, related_name="snapshots")
    # Of all its paths and contents. Empty until the last file is stored, and once pruning begins.
    digest = models.CharField(max_length=64, blank=True, db_index=True)
    # It has only the files that `runs.storage.needed_files` names.
    is_pruned = models.BooleanField(default=False)
    commit = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.source} at {self.commit or self.digest}"


class File(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="files", db_index=False)
    path = models.TextField()
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="files")
    lines = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["snapshot", "path"], name="one_file_a_path")]

    def __str__(self) -> str:
        return self.path
