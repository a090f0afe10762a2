"""Compares two sets of texts with git's diff, away from any repository and its settings."""

import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from runs.engine.code.git import git_error, run_git
from runs.errors import InputError

OPTIONS = (
    "--no-index",
    "--unified=0",
    "--inter-hunk-context=0",
    "--text",
    "--find-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)
# A line of content starts with + or -, so it cannot pass for either of these.
FILE_HEADER = re.compile(rb"^diff --git a/(?:old|new)/(\d+) b/(?:old|new)/(\d+)\n", re.MULTILINE)
HUNK_HEADER = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Difference(NamedTuple):
    old_path: str  # Another path for a moved file; its own for a new one.
    ranges: list[tuple[int, int]]  # First and last lines. A deletion marks the line before it.


def compare(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> dict[str, Difference]:
    """How each of the new texts differs, for those that do."""
    paths = sorted({*old, *new})
    with TemporaryDirectory(prefix="swarmweb-diff-") as temporary:
        folder = Path(temporary)
        # Files go by number, so no name needs unquoting and none is a .gitattributes.
        for side, texts in (("old", old), ("new", new)):
            (folder / side).mkdir()
            for number, path in enumerate(paths):
                if path in texts:
                    (folder / side / str(number)).write_bytes(texts[path])
        done = run_git(folder, "diff", *OPTIONS, "old", "new")
    if done.returncode and not done.stdout:
        raise InputError(f"git diff failed: {git_error(done)}", "diff")
    differences = {}
    fields = FILE_HEADER.split(done.stdout)[1:]
    for index in range(0, len(fields), 3):
        old_number, new_number, patch = fields[index : index + 3]
        path = paths[int(new_number)]
        if path in new:
            ranges = [_range(*hunk) for hunk in HUNK_HEADER.findall(patch)]
            differences[path] = Difference(paths[int(old_number)], ranges)
    return differences


def _range(start: bytes, count: bytes) -> tuple[int, int]:
    first = max(1, int(start))
    return first, first + max(1, int(count or 1)) - 1
