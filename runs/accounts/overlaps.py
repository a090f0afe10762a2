"""Sources that hold the same code, so that another name for a restricted one is no way in.

A place is a folder's path, or a repository's host and path. Two overlap if one is within the other.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from django.db.models import QuerySet

from runs.engine.code.git import ask_git
from runs.engine.code.origin import Checkout, Origin, open_origin
from runs.engine.code.paths import printable
from runs.errors import InputError
from runs.models import Run, Source, User

# One repository has a port for https and another for ssh.
PORT = re.compile(r"^([^/]+):\d+(?=/)")


def check_reach(user: User | None, checkout: Checkout, field: str) -> None:
    """Refuse code that belongs to a source which the user does not see, without naming it."""
    if user and overlapping(Source.objects.hidden_from(user), checkout):
        raise InputError("That source is not open to you. Ask an admin for access.", field)


def overlapping(sources: QuerySet[Source], checkout: Checkout) -> list[Source]:
    """A follower counts only as itself, or a run on a parent would close every folder in it."""
    known = _known_places(sources.filter(follows=None))
    found = _meeting(known, set(_places_of(checkout))) if known else []
    return found or list(sources.filter(identity=checkout.identity))


def overlapping_folder(sources: QuerySet[Source], folder: str) -> list[Source]:
    if not sources.exists():
        return []
    with suppress(InputError), open_origin(Origin(folder)) as checkout:
        return overlapping(sources, checkout)
    # It is gone, or on another machine.
    return overlapping(sources, Checkout(Path(), folder, folder))


def sharing_code_with(source: Source) -> list[Source]:
    known = _known_places(Source.objects.order_by("name"))
    return _meeting(known, known.pop(source))


def _meeting(known: dict[Source, set[str]], places: Iterable[str]) -> list[Source]:
    ours = [_comparable(place) for place in places]
    return [
        source
        for source, theirs in known.items()
        if any(a.startswith(b) or b.startswith(a) for a in map(_comparable, theirs) for b in ours)
    ]


def _comparable(place: str) -> str:
    # Most git hosts, and some disks, take no notice of case.
    return PORT.sub(r"\1", printable(place)).casefold().rstrip("/") + "/"


def _known_places(sources: QuerySet[Source]) -> dict[Source, set[str]]:
    """Each one's identity, and every folder that it has been read from."""
    places = {s: {s.identity, (s.options or {}).get("path")} for s in sources}
    if places:
        by_id = {source.pk: found for source, found in places.items()}
        runs = Run.objects.filter(source__in=by_id).order_by()
        for pk, folder in runs.values_list("source", "frozen_options__path").distinct():
            by_id[pk].add(folder)
    return {source: {str(place) for place in found if place} for source, found in places.items()}


def _places_of(checkout: Checkout) -> Iterator[str]:
    yield checkout.identity
    root = checkout.root
    if not (root.is_absolute() and root.is_dir()):
        return
    yield str(root)
    if checkout.in_git:
        # A linked worktree has the whole history of the folder that it was made from.
        shared = (root / ask_git(root, "rev-parse", "--git-common-dir")).resolve()
        yield str((shared.parent if shared.name == ".git" else shared) / checkout.prefix)
    # From a repository's top, the repositories within it are not read.
    if checkout.prefix or not checkout.in_git:
        for clone in _clones_within(root):
            with suppress(InputError), open_origin(Origin(str(clone))) as inner:
                yield from _places_of(inner)


def _clones_within(root: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        if folder != str(root) and ".git" in (*folders, *files):
            folders.clear()
            yield Path(folder)
