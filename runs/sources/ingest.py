"""The slow half of planning: reading or cloning the source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from django.conf import settings
from django.utils.text import slugify

from runs.accounts.launch_policy import check_folder
from runs.accounts.overlaps import check_reach
from runs.engine.code.changes import Changes, changed_since
from runs.engine.code.codeowners import CodeOwners, find_codeowners
from runs.engine.code.git import Checkpoint
from runs.engine.code.origin import Checkout, Origin, checkout_of, open_origin
from runs.engine.code.reading import EARLIER_OUTPUT, read_folder
from runs.engine.code.unseen import find_unseen
from runs.engine.code.workspace import Workspace
from runs.hosts.connecting import login_for
from runs.models import User
from runs.options import RunOptions
from runs.remotes import parse_remote
from runs.sources import secrets
from runs.sources.output_folder import earlier_outputs
from runs.sources.web_pages import fetch_pages, identify_pages


@dataclass(frozen=True)
class LoadedSource:
    checkout: Checkout
    workspace: Workspace
    omitted: dict[str, str]
    changes: Changes | None = None
    # For a team, whose patch must keep clear of it: what else the folder holds.
    unseen: Sequence[str] = ()
    codeowners: CodeOwners | None = None

    # As it was before the files that are never sent were taken out.
    whole: "LoadedSource | None" = None

    @cached_property
    def scan(self) -> secrets.Scan:
        if not self.whole:
            return secrets.scan(self.workspace)
        # The rest may repeat a value that only those files show to be a secret.
        found = self.whole.scan
        return replace(found, secrets=[s for s in found.secrets if s.path in self.workspace])


def identify(options: RunOptions, user: User | None = None) -> Checkout:
    """Which source this is, without reading or cloning it. A clone may reveal an inner folder."""
    checkout = _identify(options, user)
    check_source(user, checkout, options)
    return checkout


def check_source(user: User | None, checkout: Checkout, options: RunOptions) -> None:
    field = next((name for name in ("url", "empty", "repo") if getattr(options, name)), "path")
    check_reach(user, checkout, field)


def _identify(options: RunOptions, user: User | None) -> Checkout:
    if options.url:
        return identify_pages(options.url)
    if options.empty:
        return Checkout(Path(), "empty:", "an empty workspace")
    if options.repo:
        return checkout_of(parse_remote(options.repo))
    with open_origin(Origin(options.path), check_folder=partial(check_folder, user)) as checkout:
        return checkout


def load_source(
    options: RunOptions, checkpoint: Checkpoint = lambda: None, user: User | None = None
) -> LoadedSource:
    if options.url:
        return LoadedSource(identify(options, user), fetch_pages(options.url), {})
    if options.empty:
        return LoadedSource(identify(options, user), Workspace({}), {})
    if options.repo:
        # Even a clone that fails tells something, such as which branches there are.
        identify(options, user)
    login = login_for(options.repo) if options.repo else None
    origin = Origin(options.path, options.repo, options.ref, login)
    with open_origin(
        origin, bool(options.diff), checkpoint, partial(check_folder, user)
    ) as checkout:
        check_source(user, checkout, options)
        files, omitted = read_folder(checkout, [settings.HOME])
        paths = [*files, *omitted]
        for path in earlier_outputs(paths, checkout.root, options.output, _slug(checkout.name)):
            files.pop(path, None)
            omitted[path] = EARLIER_OUTPUT
        workspace = Workspace(files)
        changes = (
            changed_since(checkout, options.diff, workspace, omitted) if options.diff else None
        )
        unseen = [] if options.kind == "swarm" else find_unseen(checkout.root, files, omitted)
        owners = find_codeowners(checkout, files)
        return LoadedSource(checkout, workspace, omitted, changes, unseen, owners)


def output_name(work: str, source: str) -> str:
    """The folder that a run writes within --output."""
    return f"{_slug(work)}-{_slug(source)}"


def _slug(name: str) -> str:
    return slugify(name.replace("/", "-").replace(".", "-"), allow_unicode=True)[:60] or "source"
