"""Lists the entries of a folder that git does not ignore."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from runs.engine.code.git import ask_git, require_git
from runs.engine.code.limits import MAX_FILE_BYTES
from runs.text import decode

UNREADABLE_FOLDER = re.compile(r"could not open directory '(.+)/': ")
VERSION_CONTROL = {".git", ".hg", ".svn", ".jj"}

# A .gitignore's folder, from the root, and its patterns.
Rules = tuple[tuple[str, GitIgnoreSpec], ...]


def list_repository(root: Path, prefix: str = "") -> Iterator[str]:
    """Tracked and untracked files. A folder is a submodule, or could not be opened."""
    done = require_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in os.fsdecode(done.stdout).split("\0"):
        if name:
            yield name.rstrip("/")
    for folder in UNREADABLE_FOLDER.findall(os.fsdecode(done.stderr)):
        yield folder.removeprefix(prefix)


def list_folder(root: Path, skip: tuple[str, ...]) -> Iterator[str]:
    """The same for a folder that is no repository, by its own .gitignore files."""
    waiting: list[tuple[str, Rules]] = [("", ())]
    while waiting:
        folder, rules = waiting.pop()
        try:
            with os.scandir(root / folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError:
            yield folder.rstrip("/")
            continue
        if folder and ".git" in entries and _is_repository(root / folder):
            yield from (folder + name for name in list_repository(root / folder))
            continue
        if ".gitignore" in entries:
            rules = ((folder, _read_rules(entries[".gitignore"])), *rules)
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            path = folder + name + ("/" if is_folder else "")
            if name in VERSION_CONTROL or path in skip or _is_ignored(path, rules):
                continue
            if is_folder:
                waiting.append((path, rules))
            else:
                yield path


def _is_repository(folder: Path) -> bool:
    return ask_git(folder, "rev-parse", "--show-toplevel") == str(folder)


def _read_rules(entry: os.DirEntry[str]) -> GitIgnoreSpec:
    text = ""
    with suppress(OSError):
        if entry.is_file(follow_symlinks=False) and entry.stat().st_size <= MAX_FILE_BYTES:
            text = decode(Path(entry).read_bytes())
    return GitIgnoreSpec.from_lines(filter(is_pattern, text.splitlines()))


def is_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line], backend="simple")
    except (ValueError, re.error):
        return False
    return True


def _is_ignored(path: str, rules: Rules) -> bool:
    """The innermost .gitignore with a word on the path decides."""
    name = path.encode(errors="replace").decode()
    for folder, patterns in rules:
        verdict = patterns.check_file(name[len(folder) :]).include
        if verdict is not None:
            return verdict
    return False
