"""Finds a source's secrets once for each blob, and gives a run's source without them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.utils.encoding import force_bytes

from runs.engine.code.secrets import detection
from runs.engine.code.secrets.named import Syntax, syntax_of
from runs.engine.code.secrets.records import VERSION, Place, Secret
from runs.engine.code.secrets.view import Redacted
from runs.engine.code.workspace import Workspace
from runs.models import Blob, Run, Scope, SecretScan
from runs.options import RunOptions
from runs.sources.batches import in_batches
from runs.sources.snapshots import blob_hash, known_blobs, load_workspace

# A blob's hash, and how it was read.
Key = tuple[str, Syntax]


@dataclass(frozen=True)
class Scan:
    secrets: list[Secret]
    # What no earlier scan had seen.
    fresh: dict[Key, list[Place]]

    def store(self) -> None:
        """Only stored blobs are remembered."""
        for keys in in_batches(sorted(self.fresh)):
            with transaction.atomic():
                # Under a lock, because deleting a run may be freeing some.
                held = known_blobs(Blob.objects.select_for_update(), [hash for hash, _ in keys])
                rows = [
                    SecretScan(blob_id=h, syntax=s, version=VERSION, places=self.fresh[h, s])
                    for h, s in keys
                    if h in held
                ]
                SecretScan.objects.bulk_create(rows, ignore_conflicts=True)


def scan(workspace: Workspace) -> Scan:
    keys = {path: (blob_hash(workspace.data(path)), syntax_of(path)) for path in workspace.paths}
    stored = SecretScan.objects.filter(version=VERSION).values_list("blob", "syntax", "places")
    known = {
        (hash, Syntax(syntax)): [Place(*place) for place in places]
        for batch in in_batches(sorted({hash for hash, _ in keys.values()}))
        for hash, syntax, places in stored.filter(blob__in=batch)
    }
    missing = {
        key: (workspace.utf8(path), key[1]) for path, key in keys.items() if key not in known
    }
    fresh = dict(zip(missing, detection.scan(list(missing.values())), strict=True))
    known |= fresh
    places = {path: known[key] for path, key in keys.items() if known[key]}
    return Scan(detection.secrets_in(workspace, places, force_bytes(settings.SECRET_KEY)), fresh)


def secrets_of(run: Run) -> list[Secret]:
    """They are kept with the run, so that its placeholders outlive a change of rules or key."""
    scope = Scope.objects.filter(run=run)
    if (stored := scope.values_list("secrets", flat=True).get()) is not None:
        return [Secret(*secret) for secret in stored]
    if not run.is_prepared:
        return []
    found = scan(load_workspace(run.snapshot))
    found.store()
    scope.update(secrets=found.secrets)
    return found.secrets


def as_sent(workspace: Workspace, secrets: list[Secret], options: RunOptions) -> Workspace:
    return workspace if options.send_secrets or not secrets else Redacted(workspace, secrets)


def load_view(run: Run, paths: Iterable[str] | None = None) -> Redacted:
    """The run's files, or only some of them, with a placeholder for each secret."""
    return Redacted(load_workspace(run.snapshot, paths), secrets_of(run))


def load_secrets(run: Run) -> Redacted:
    """Only the files that hold any: enough to conceal or reveal them in other text."""
    secrets = secrets_of(run)
    return Redacted(load_workspace(run.snapshot, {secret.path for secret in secrets}), secrets)
