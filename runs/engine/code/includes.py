"""What --include and --exclude match, and which of the files left out an --include names."""

from collections.abc import Container, Iterable, Mapping
from posixpath import basename

from pathspec import GitIgnoreSpec

from runs.engine.code.folder_kinds import foreign_folders
from runs.engine.code.listing import is_pattern
from runs.engine.code.workspace import Workspace
from runs.errors import InputError
from runs.options import flag


def matcher(typed: Iterable[str], option: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(_patterns(typed, option))


def named_by(
    include: Iterable[str], kinds: Mapping[str, str], workspace: Workspace, own: Container[str]
) -> set[str]:
    """The files among `kinds` that a pattern asks for, where a mere src/ or *.js only narrows."""
    named = set()
    for pattern in _patterns(include, "include"):
        words = pattern.replace("\\", "").split("/")
        matched = list(GitIgnoreSpec.from_lines([pattern]).match_files(workspace.paths))
        finds_nothing_else = all(path in kinds for path in matched)
        for path in filter(kinds.__contains__, matched):
            folders = {folder.name for folder in foreign_folders(path, workspace.utf8(path), own)}
            is_meant = folders or finds_nothing_else or words[-1] == basename(path)
            if is_meant and folders.issubset(words):
                named.add(path)
    return named


def _patterns(typed: Iterable[str], option: str) -> list[str]:
    patterns = []
    for pattern in filter(None, map(str.strip, typed)):
        if not is_pattern(pattern):
            raise InputError(
                f"{flag(option)} {pattern!r} is not a gitignore pattern, such as src/ or *.py.",
                option,
            )
        # Shells complete a folder as ./src, which git would match with nothing.
        patterns.append(pattern[1:] if pattern.startswith("./") else pattern)
    return patterns
