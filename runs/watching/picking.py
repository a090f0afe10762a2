"""Makes sources of the repositories that an admin picks from a git host."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from runs.accounts.access import set_access
from runs.errors import InputError
from runs.hosts.records import Repository
from runs.models import GitHost, HostedRepository, Source, User
from runs.remotes import parse_remote
from runs.watching.reviews.polling import call_off
from runs.watching.sources import add_source, change_source, settings_of


@transaction.atomic
def pick(
    host: GitHost,
    user: User,
    repositories: Iterable[Repository],
    provider: str,
    *,
    restrict: bool = False,
    groups: Sequence[str] = (),
) -> None:
    """All or none. With `restrict`, only admins and `groups` see the private ones."""
    for repository in repositories:
        try:
            source = _link(host, user, repository.name, provider)
        except InputError as error:
            raise InputError(f"{repository.name} cannot be added. {error}") from None
        if restrict and not (repository.is_public or source.restricted):
            set_access(source, user, restricted=True, users=[], groups=groups)


@transaction.atomic
def unlink(repositories: QuerySet[HostedRepository]) -> None:
    """Their sources stay. A review that could no longer tell the host must spend no more."""
    # First, so that a poll which is under way stores nothing.
    repositories.update(reviews_pull_requests=False, poll_at=timezone.now())
    call_off(repositories)
    repositories.delete()


def _link(host: GitHost, user: User, name: str, provider: str) -> Source:
    hosted = HostedRepository(host=host, name=name)
    identity = parse_remote(hosted.clone_url).identity
    alike = Source.objects.filter(identity__iexact=identity)
    if source := alike.filter(identity=identity).first() or alike.first():
        if source.identity != identity:
            # The host takes no notice of case, but a run finds its source by the spelling.
            hosted.name = source.identity[-len(name) :]
        _point_at(source, user, hosted.clone_url, provider)
    else:
        source = add_source(user, {"repo": hosted.clone_url, "provider": provider})
    HostedRepository.objects.update_or_create(
        source=source, defaults={"host": host, "name": hosted.name}
    )
    return source


def _point_at(source: Source, user: User, clone_url: str, provider: str) -> None:
    """It keeps its settings and any folder, and is otherwise cloned with the host's token."""
    settings = settings_of(source)
    values = {} if "path" in settings else {"repo": clone_url}
    if source.options is None and "provider" not in settings:
        values["provider"] = provider
    change_source(source, user, values, forget_token=True)
    Source.objects.filter(pk=source.pk).update(web_url=parse_remote(clone_url).web_url)
