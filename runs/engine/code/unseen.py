"""What a folder holds that its workspace does not. A patch that collides with it cannot apply."""

import os
from collections import deque
from collections.abc import Collection
from pathlib import Path

from runs.engine.code.paths import UNPRINTABLE, parents

# In a folder with nothing listed, such as node_modules. Past this, it is closed as a whole.
MAX_ENTRIES = 200


def find_unseen(root: Path, files: Collection[str], omitted: Collection[str]) -> list[str]:
    """Only names are read, and no link is followed.

    A name with a trailing slash is a folder that may take new files. Nothing may be written at
    any other name, or below it.
    """
    listed = {"", *(folder for path in (*files, *omitted) for folder in parents(path))}
    found: set[str] = set()
    for folder in listed:
        if os.path.realpath(root / folder) != str(root.resolve() / folder):
            continue
        for name in _names_in(root, folder) or ():
            if not name.endswith("/"):
                found.add(name)
            elif name not in listed:
                found.update(_contents(root, name))
    # A file that is not found has an escaped name in the workspace, which git would not know.
    return sorted(found.symmetric_difference(files))


def _contents(root: Path, top: str) -> list[str]:
    found, waiting = [top], deque([top])
    while waiting:
        names = _names_in(root, waiting.popleft())
        if names is None or len(found) + len(names) > MAX_ENTRIES:
            return [top.removesuffix("/")]
        found += names
        waiting += [name for name in names if name.endswith("/")]
    return found


def _names_in(root: Path, folder: str) -> list[str] | None:
    try:
        with os.scandir(root / folder) as entries:
            return [
                folder + entry.name + "/" * entry.is_dir(follow_symlinks=False)
                for entry in entries
                # No agent can write these anyway.
                if entry.name != ".git" and not UNPRINTABLE.search(entry.name)
            ]
    except OSError:
        return None
