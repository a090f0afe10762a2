"""Finds a source's secrets once for each blob, and gives a run's source without them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.conf import settings
from django.utils.encoding import force_bytes

from runs.engine.code.secrets import detection
from runs.engine.code.secrets.named import Syntax, syntax_of
from runs.engine.code.secrets.records import VERSION, Place, Secret
from runs.engine.code.secrets.view import Redacted
from runs.engine.code.workspace import Workspace
from runs.models import Run, Scope, SecretScan
from runs.options import RunOptions
from runs.sources.blob_cache import BlobCache, Key
from runs.sources.snapshots import blob_hash, load_workspace

_cache = BlobCache[list[Place]](
    SecretScan.objects, "syntax", "places", list, lambda rows: [Place(*row) for row in rows]
)


@dataclass(frozen=True)
class Scan:
    secrets: list[Secret]
    # What no earlier scan had seen.
    fresh: dict[Key, list[Place]]

    def store(self) -> None:
        _cache.store(self.fresh, VERSION)


def scan(workspace: Workspace) -> Scan:
    keys = {path: (blob_hash(workspace.data(path)), syntax_of(path)) for path in workspace.paths}
    known = _cache.look_up(keys.values(), VERSION)
    missing: dict[Key, tuple[bytes, Syntax]] = {
        key: (workspace.utf8(path), key[1]) for path, key in keys.items() if key not in known
    }
    fresh = dict(zip(missing, detection.scan(list(missing.values())), strict=True))
    known |= fresh
    places = {path: known[key] for path, key in keys.items() if known[key]}
    return Scan(detection.secrets_in(workspace, places, force_bytes(settings.SECRET_KEY)), fresh)


def secrets_of(run: Run) -> list[Secret]:
    """They are kept with the run, so that its placeholders outlive a change of rules or key."""
    if (stored := Scope.objects.values_list("secrets", flat=True).get(run=run)) is not None:
        return [Secret(*secret) for secret in stored]
    if not run.is_prepared:
        return []
    # A run of 1.0.0. Only `conceal_earlier_cases` keeps these, since that marks its work as done.
    found = scan(load_workspace(run.snapshot))
    found.store()
    return found.secrets


def as_sent(workspace: Workspace, secrets: list[Secret], options: RunOptions) -> Workspace:
    return workspace if options.send_secrets or not secrets else Redacted(workspace, secrets)


def load_view(run: Run, paths: Iterable[str] | None = None) -> Redacted:
    """The run's files, or only some of them, with a placeholder for each secret."""
    return Redacted(load_workspace(run.snapshot, paths), secrets_of(run))


def load_secrets(run: Run, also: Iterable[str] = ()) -> Redacted:
    """The files that hold any, which are enough to conceal or reveal them, and any others named."""
    secrets = secrets_of(run)
    paths = {*also, *(secret.path for secret in secrets)}
    return Redacted(load_workspace(run.snapshot, paths), secrets)
