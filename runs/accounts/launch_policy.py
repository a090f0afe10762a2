"""What a member's run may touch. An admin's may touch all that the server can."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from runs.engine.agent.model_config import ModelConfig
from runs.engine.code.origin import folder_named
from runs.errors import InputError
from runs.models import AllowedPlace, HostedRepository, Provider, Run, User
from runs.options import OFFLINE, OPTIONS, UPLOAD, Group, RunOptions, flag
from runs.remotes import parse_remote, real_path

HOST_AND_PATH = re.compile(r"\w[\w.-]*(:\d+)?(/[\w~][\w.~-]*)*")
# No dot segments and no escapes, which a git server would resolve to some other owner.
PLAIN_SEGMENT = re.compile(r"(?!\.+$)[\w.~+@:-]+")
STORED_NAME = re.compile(r"[\w-]+")


def check_launch(user: User, options: RunOptions) -> None:
    """Raise InputError unless the user may launch this. Call it before the source is opened."""
    if not user.is_member:
        raise InputError("Starting a run needs the member role. An admin can give it to you.")
    for name in options.chosen():
        if OPTIONS[name].group is Group.OUTPUT:
            raise InputError(f"{flag(name)} works only in the terminal. Leave it out.", name)
    if options.findings and not UPLOAD.fullmatch(options.findings):
        raise InputError(
            "Only a terminal may name a file on the server. Upload it in the launcher.", "findings"
        )
    if not (options.path or options.repo or options.url or options.empty):
        raise InputError("Choose a folder or a repository.", "path")
    if user.is_admin:
        return
    _check_member_options(options)
    if options.provider != OFFLINE and not Provider.objects.filter(name=options.provider).exists():
        raise InputError("Choose a provider that an admin has set up, or offline.", "provider")
    _check_member_source(user, options)


def check_relaunch(user: User, run: Run) -> None:
    """The same for a stored run, whose models say which providers it really uses."""
    if not user.is_admin:
        _check_member_options(run.options)
        check_accounts(user, run.model_configs.values())
        _check_member_source(user, run.options)


def _check_member_options(options: RunOptions) -> None:
    for name in options.chosen():
        # Only a terminal acts on the output options, so they give a worker nothing.
        if OPTIONS[name].admin and OPTIONS[name].group is not Group.OUTPUT:
            raise InputError(f"Only an admin may set {flag(name)}.", name)
    if not STORED_NAME.fullmatch(options.brief):
        raise InputError("Only an admin may use a brief from a file. Choose a stored one.", "brief")


def _check_member_source(user: User, options: RunOptions) -> None:
    if options.repo and not _is_picked(user, options.repo):
        _check_repository(options.repo)
    if options.path:
        _check_member_folder(folder_named(options.path))


def check_folder(user: User | None, folder: Path) -> None:
    """For the real path that is about to be opened: links may have changed since `check_launch`."""
    if user and not user.is_admin:
        _check_member_folder(folder)
    else:
        _refuse_home([folder])


def may_set(user: User, name: str) -> bool:
    """Whether a run that this user starts through the site may have this option."""
    option = OPTIONS[name]
    return option.group is not Group.OUTPUT and (user.is_admin or not option.admin)


def check_accounts(user: User, configs: Iterable[ModelConfig]) -> None:
    """An agent type may name a provider of its own, which the options do not show."""
    for config in configs:
        is_stored = config.credential.startswith("provider:") or config.endpoint.provider == OFFLINE
        if not (is_stored or user.is_admin):
            raise InputError(
                f"This run would use {config.model} at {config.endpoint.provider}, which is not a "
                "stored provider. Ask an admin to set it up.",
                "provider",
            )


def allow(text: str) -> AllowedPlace:
    """Add a folder or a git host to the list, from what an admin typed or pasted."""
    text = text.strip().strip("'\"")
    if text.startswith(("/", "~")):
        kind, folder = AllowedPlace.Kind.FOLDER, real_path(text)
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder on the server. Check the path.")
        _refuse_home([folder, *folder.parents])
        location = str(folder)
    else:
        kind = AllowedPlace.Kind.HOST
        location = re.sub(r"^https?://", "", text.lower()).rstrip("/").removesuffix(".git")
        if not HOST_AND_PATH.fullmatch(location):
            raise InputError("Give a folder's full path, or a git host such as github.com.")
    return AllowedPlace.objects.get_or_create(kind=kind, location=location)[0]


def _is_picked(user: User, repo: str) -> bool:
    """Only at its host's own URL: over ssh, say, a clone would use the server's keys."""
    remote = parse_remote(repo)
    picked = HostedRepository.objects.visible_to(user).filter(source__identity=remote.identity)
    address = remote.url.removesuffix(".git").lower()
    return any(address == hosted.web_url.lower() for hosted in picked)


def _check_repository(repo: str) -> None:
    remote = parse_remote(repo)
    if not remote.host:
        # Cloning follows a repository's own pointers, which may lead anywhere on the disk.
        raise InputError(
            "Only an admin may clone a repository on the server. Give it as a folder.", "repo"
        )
    hosts = allowed_places(AllowedPlace.Kind.HOST)
    address = f"{remote.host}{remote.port}/{remote.path}/".lower()
    is_plain = all(map(PLAIN_SEGMENT.fullmatch, remote.identity.split("/")))
    if not (is_plain and any(address.startswith(f"{host}/") for host in hosts)):
        raise _refusal("repository", hosts, "repo")


def _check_member_folder(folder: Path) -> None:
    folders = allowed_places(AllowedPlace.Kind.FOLDER)
    if not any(folder.is_relative_to(allowed) for allowed in folders):
        raise _refusal("folder", folders, "path")
    _refuse_home([folder, *folder.parents])


def _refuse_home(folders: Iterable[Path]) -> None:
    # By what it is, not by its name, which a mount or a change of case can alter.
    for folder in folders:
        with suppress(OSError):
            if folder.samefile(settings.HOME):
                raise InputError(
                    "Swarmweb keeps its own data there. Choose another folder.", "path"
                )


def allowed_places(kind: AllowedPlace.Kind) -> list[str]:
    return list(AllowedPlace.objects.filter(kind=kind).values_list("location", flat=True))


def _refusal(what: str, allowed: list[str], field: str) -> InputError:
    places = f"Members may use {', '.join(allowed)}. " if allowed else ""
    return InputError(f"That {what} is not open to members. {places}Ask an admin to add it.", field)
