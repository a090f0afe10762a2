"""What a branch changed since its merge base, and the scope that reviews it."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from runs.engine.code import limits
from runs.engine.code.bulk import BULK
from runs.engine.code.diffs import compare
from runs.engine.code.file_kinds import EMPTY, LOCK_FILE, TEST, kind_of
from runs.engine.code.folder_kinds import own_folders
from runs.engine.code.git import ask_git, commit_of, require_git
from runs.engine.code.includes import matcher
from runs.engine.code.lines import is_binary, normalise
from runs.engine.code.origin import Checkout
from runs.engine.code.paths import printable
from runs.engine.code.programs import is_program
from runs.engine.code.reading import EARLIER_OUTPUT
from runs.engine.code.scope import Scope, narrow, unwanted
from runs.engine.code.spans import Span, by_path, merge
from runs.engine.code.workspace import Workspace
from runs.errors import InputError

UNCHANGED = "unchanged"
MADE_UNREADABLE = "made unreadable by the change"
CONTEXT_LINES = 40
SMALL_FILE_LINES = 200


class Version(NamedTuple):
    path: str
    utf8: bytes


class Blob(NamedTuple):
    id: str
    size: int


@dataclass(frozen=True)
class Changes:
    lines: list[Span]
    # What each changed, moved or vanished file was at the base. A new file has no entry.
    before: dict[str, Version] = field(default_factory=dict, repr=False)
    # New or changed code that the snapshot does not hold.
    unopened: list[str] = field(default_factory=list)


def changed_since(
    checkout: Checkout, ref: str, workspace: Workspace, omitted: Iterable[str] = ()
) -> Changes:
    base = _merge_base(checkout, ref.strip())
    blobs = _blobs(checkout.root, base)
    same = {
        path for path, blob in blobs.items() if path in workspace and _holds(workspace, path, blob)
    }
    old = _texts(checkout.root, {path: blobs[path] for path in blobs.keys() - same})
    new = {path: workspace.utf8(path) for path in workspace.paths if path not in same}
    lines = []
    before = {path: Version(path, old[path]) for path in old if path not in workspace}
    for path, (old_path, ranges) in compare(old, new).items():
        lines += [workspace.clip(Span(path, start, end)) for start, end in ranges]
        if old_path in old:
            before[path] = Version(old_path, old[old_path])
    unopened = [
        path
        for path in filter(is_program, omitted)
        if _is_news(checkout.root, base, path, workspace)
    ]
    return Changes(merge(lines), before, unopened)


def _is_news(root: Path, base: str, path: str, workspace: Workspace) -> bool:
    """Whether a file that was not stored differs from the base. A link to a stored one is seen."""
    file = root / path
    if file.is_symlink():
        if os.path.relpath(os.path.realpath(file), root) in workspace:
            return False
        return ask_git(root, "cat-file", "blob", f"{base}:./{path}") != str(file.readlink())
    if file.is_dir():
        return False
    blob = ask_git(root, "rev-parse", "-q", "--verify", f"{base}:./{path}")
    if not (blob and file.is_file()):
        return True
    return blob != ask_git(root, "hash-object", "--no-filters", "--", path)


def diff_scope(
    workspace: Workspace,
    omitted: Mapping[str, str],
    changes: Changes,
    *,
    tests: bool = False,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    max_files: int | None = None,
    taken: Iterable[str] = (),
) -> Scope:
    """The changed lines and their surroundings. A change cannot talk itself out of review."""
    changed = by_path(changes.lines)
    # Changed lines cost little, and an edit to a copied library is the owners' own.
    taken = {*taken, *BULK}
    own = own_folders(workspace.paths, workspace.utf8) | _own_before(workspace, changes)
    kinds = unwanted(workspace, own, tests, include, taken)

    def kind_was(version: Version) -> str | None:
        kind = kind_of(*version, tests, own)
        return None if kind in taken else kind

    wanted = {}
    left_out = dict(omitted)
    for path in omitted.keys() & changes.before.keys():
        if omitted[path] != EARLIER_OUTPUT and kind_was(changes.before[path]) is None:
            left_out[path] = MADE_UNREADABLE
    excluded = matcher(exclude, "exclude")
    for path in changes.unopened:
        is_ours = omitted[path] == EARLIER_OUTPUT
        is_test = kind_of(path, b"", tests, own) == TEST
        if not (is_ours or is_test or (excluded and excluded.match_file(path))):
            left_out[path] = MADE_UNREADABLE
    for path in workspace.paths:
        before = changes.before.get(path)
        if path not in changed and before is None:
            left_out[path] = UNCHANGED
            continue
        kind, kind_before = kinds.get(path), kind_was(before) if before else None
        if not kind and kind_before == kind_of(path, workspace.utf8(path), tests, own):
            # --include names it, so it has not crossed the edge of the scope.
            kind_before = None
        if kind and _stays_out(kind, kind_before, is_new=before is None):
            left_out[path] = kind
        elif kind or kind_before:
            # It crosses the edge of the scope: this is its first reading, or its last.
            wanted[path] = [workspace.whole(path)]
        elif path in changed:
            wanted[path] = _surroundings(changed[path], workspace)
        else:
            left_out[path] = UNCHANGED
    return narrow(wanted, left_out, include, exclude, max_files)


def _own_before(workspace: Workspace, changes: Changes) -> set[str]:
    """Adding a test to a folder must not make a test suite of it in the same change."""
    touched = {span.path for span in changes.lines} | changes.before.keys()
    texts = {path: workspace.utf8(path) for path in workspace.paths if path not in touched}
    texts.update(changes.before.values())
    return own_folders(texts, texts.__getitem__)


def _stays_out(kind: str, kind_before: str | None, is_new: bool) -> bool:
    if is_new:
        return kind in (EMPTY, LOCK_FILE, TEST)
    return kind == EMPTY or kind_before not in (None, EMPTY)


def _surroundings(spans: list[Span], workspace: Workspace) -> list[Span]:
    whole = workspace.whole(spans[0].path)
    if whole.lines <= SMALL_FILE_LINES:
        return [whole]
    return merge(
        workspace.clip(Span(path, start - CONTEXT_LINES, end + CONTEXT_LINES))
        for path, start, end in spans
    )


def _merge_base(checkout: Checkout, ref: str) -> str:
    if not checkout.commit:
        raise InputError(
            f"--diff needs a git repository with a commit, and {checkout.name} is not one.", "diff"
        )
    other = commit_of(checkout.root, ref) if ref.isprintable() else ""
    if other and (base := ask_git(checkout.root, "merge-base", checkout.commit, other)):
        return base
    if ask_git(checkout.root, "rev-parse", "--is-shallow-repository") == "true":
        raise InputError(
            f"This checkout is shallow, and its history does not reach {ref!r}. Fetch that branch "
            "with `git fetch --unshallow`, or set fetch-depth: 0 in GitHub Actions.",
            "diff",
        )
    if other:
        raise InputError(f"{ref!r} shares no history with this checkout. Check --diff.", "diff")
    raise InputError(
        f"There is no branch, tag or commit {ref!r} here. Check --diff, or fetch it first.", "diff"
    )


def _blobs(root: Path, commit: str) -> dict[str, Blob]:
    """Each ordinary file under the folder at that commit."""
    blobs = {}
    listing = os.fsdecode(require_git(root, "ls-tree", "-r", "-l", "-z", commit).stdout)
    for entry in filter(None, listing.split("\0")):
        details, _, name = entry.partition("\t")
        mode, _, blob, size = details.split()
        if mode.startswith("100") and size.isdigit() and int(size) <= limits.MAX_FILE_BYTES:
            blobs[printable(name)] = Blob(blob, int(size))
    return blobs


def _holds(workspace: Workspace, path: str, blob: Blob) -> bool:
    data = workspace.data(path)
    algorithm = "sha1" if len(blob.id) == 40 else "sha256"
    digest = hashlib.new(algorithm, b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest() == blob.id


def _texts(root: Path, blobs: dict[str, Blob]) -> dict[str, bytes]:
    if sum(blob.size for blob in blobs.values()) > limits.MAX_SOURCE_BYTES:
        megabytes = limits.MAX_SOURCE_BYTES // limits.MEGABYTE
        raise InputError(
            f"The files to compare at the merge base are over the limit of {megabytes:,} MB. "
            "Choose a smaller folder, or a nearer commit for --diff.",
            "diff",
        )
    request = "".join(f"{blob.id}\n" for blob in blobs.values()).encode()
    reply = BytesIO(require_git(root, "cat-file", "--batch", stdin=request).stdout)
    texts = {}
    for path in blobs:
        size = int(reply.readline().split()[2])
        data = reply.read(size + 1)[:-1]
        if not is_binary(data, path):
            texts[path] = normalise(data)
    return texts
