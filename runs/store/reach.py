"""What a member's run may touch. An admin's may touch all that the server can."""

import re
from pathlib import Path

from runs.errors import InputError
from runs.models import AllowedPlace, Provider, User
from runs.options import OFFLINE, OPTIONS, RunOptions, flag
from runs.source.remotes import parse_remote, real_path

HOST_AND_PATH = re.compile(r"\w[\w.-]*(:\d+)?(/[\w~][\w.~-]*)*")
# No dot segments and no escapes, which a git server would resolve to some other owner.
PLAIN_SEGMENT = re.compile(r"(?!\.+$)[\w.~+@:-]+")
STORED_NAME = re.compile(r"[\w-]+")


def check_reach(user: User, options: RunOptions) -> None:
    """Raise InputError unless the user may launch this. Call it before the source is opened."""
    if user.is_admin:
        return
    for name in options.chosen():
        if OPTIONS[name].admin:
            raise InputError(f"Only an admin may set {flag(name)}.", name)
    if not STORED_NAME.fullmatch(options.brief):
        raise InputError("Only an admin may use a brief from a file. Choose a stored one.", "brief")
    if options.provider != OFFLINE and not Provider.objects.filter(name=options.provider).exists():
        raise InputError("Choose a provider that an admin has set up, or offline.", "provider")
    if options.repo:
        _check_repository(options.repo)
    if options.path or not options.repo:
        # A pasted path may be opened with its quotes or without, so both must be allowed.
        for spelling in (options.path, options.path.strip("'\"")):
            _check_folder(real_path(spelling), "path")


def allow(text: str) -> AllowedPlace:
    """Add a folder or a git host to the list, from what an admin typed or pasted."""
    text = text.strip().strip("'\"")
    if text.startswith(("/", "~")):
        kind, folder = AllowedPlace.Kind.FOLDER, real_path(text)
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder on the server. Check the path.")
        location = str(folder)
    else:
        kind = AllowedPlace.Kind.HOST
        location = re.sub(r"^https?://", "", text.lower()).rstrip("/").removesuffix(".git")
        if not HOST_AND_PATH.fullmatch(location):
            raise InputError("Give a folder's full path, or a git host such as github.com.")
    return AllowedPlace.objects.get_or_create(kind=kind, location=location)[0]


def _check_repository(repo: str) -> None:
    remote = parse_remote(repo)
    if not remote.host:
        folder = Path(remote.identity)
        _check_folder(folder, "repo")
        # Where there is no repository, git tries the same name with .git on the end.
        if (sibling := Path(f"{folder}.git")).exists():
            _check_folder(sibling.resolve(), "repo")
        return
    hosts = _allowed(AllowedPlace.Kind.HOST)
    address = f"{remote.identity.lower()}/"
    is_plain = all(map(PLAIN_SEGMENT.fullmatch, remote.identity.split("/")))
    if not (is_plain and any(address.startswith(f"{host}/") for host in hosts)):
        raise _refusal("repository", hosts, "repo")


def _check_folder(folder: Path, field: str) -> None:
    folders = _allowed(AllowedPlace.Kind.FOLDER)
    if not any(folder.is_relative_to(allowed) for allowed in folders):
        raise _refusal("folder", folders, field)


def _allowed(kind: AllowedPlace.Kind) -> list[str]:
    return list(AllowedPlace.objects.filter(kind=kind).values_list("location", flat=True))


def _refusal(what: str, allowed: list[str], field: str) -> InputError:
    places = f"Members may use {', '.join(allowed)}. " if allowed else ""
    return InputError(f"That {what} is not open to members. {places}Ask an admin to add it.", field)
