"""Reads a checkout's text into memory, and nothing from outside it."""

import os
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

from runs.engine.code import limits
from runs.engine.code.lines import SAMPLE_BYTES, is_binary
from runs.engine.code.listing import list_folder, list_repository
from runs.engine.code.origin import Checkout
from runs.engine.code.paths import parents, printable
from runs.errors import InputError

BINARY = "binary"
TOO_LARGE = f"over the size limit of {limits.MAX_FILE_BYTES // limits.MEGABYTE} MB"
SYMBOLIC_LINK = "symbolic link"
SUBMODULE = "submodule"
UNREADABLE = "unreadable"
EARLIER_OUTPUT = "earlier output"
SPECIAL = "special file"

NARROW_IT = "Name a folder inside it with --path, or add what is not source to .gitignore."


class Contents(NamedTuple):
    files: dict[str, bytes]  # Every text file, as it was saved.
    omitted: dict[str, str]  # What is listed but not stored, and why.


def read_folder(checkout: Checkout, skip: Iterable[Path] = ()) -> Contents:
    names = _names(checkout, skip)
    contents = Contents({}, {})
    taken = set(names)
    total = 0
    for name in names:
        found = _read(checkout.root / name)
        path = printable(name, taken)
        taken.add(path)
        if isinstance(found, str):
            contents.omitted[path] = found
        elif found is not None:
            contents.files[path] = found
            total += len(found)
        if total > limits.MAX_SOURCE_BYTES:
            megabytes = limits.MAX_SOURCE_BYTES // limits.MEGABYTE
            raise InputError(
                f"{checkout.name} is over the limit of {megabytes:,} MB of text. {NARROW_IT}"
            )
    return contents


def _names(checkout: Checkout, skip: Iterable[Path]) -> list[str]:
    root = checkout.root
    folders = (folder.expanduser().resolve() for folder in skip)
    skipped = tuple(f"{folder.relative_to(root)}/" for folder in folders if root in folder.parents)
    listed = list(list_repository(root, checkout.prefix)) if checkout.in_git else []
    # With nothing listed, an enclosing repository may be ignoring all that the folder holds.
    stands_alone = not checkout.in_git or (checkout.prefix and not listed)

    @cache
    def is_inside(folder: str) -> bool:
        # The index may list a path through what is now a link, or one that was forged.
        path = root / folder
        return path.is_relative_to(root) and os.path.realpath(path) == str(path)

    names = set()
    for name in list_folder(root, skipped) if stands_alone else listed:
        is_private = f"{name}/".startswith(skipped) or ".git" in name.lower().split("/")
        if not is_private and is_inside(dirname(name)):
            names.add(name)
        if len(names) > limits.MAX_FILES:
            raise InputError(
                f"{checkout.name} is over the limit of {limits.MAX_FILES:,} files. {NARROW_IT}"
            )
    # The index still lists a file whose place a folder has taken.
    return sorted(names - {parent[:-1] for name in names for parent in parents(name)})


def _read(file: Path) -> bytes | str | None:
    """The file's bytes, the reason to omit it, or None when it has been deleted."""
    try:
        mode = file.lstat().st_mode
        if stat.S_ISLNK(mode):
            return SYMBOLIC_LINK
        if stat.S_ISDIR(mode):
            return SUBMODULE if os.access(file, os.R_OK | os.X_OK) else UNREADABLE
        if not stat.S_ISREG(mode):
            return SPECIAL
        # The flags hold even if the file is swapped for a link or a pipe after the check.
        with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            if is_binary(stream.read(SAMPLE_BYTES), file.name):
                return BINARY
            if os.fstat(stream.fileno()).st_size > limits.MAX_FILE_BYTES:
                return TOO_LARGE
            stream.seek(0)
            return stream.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return UNREADABLE
