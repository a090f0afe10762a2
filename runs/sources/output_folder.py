"""The output folder, which often lies in a checkout that somebody else filled."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from runs.engine.code.paths import printable
from runs.errors import InputError

OUTPUT_FILE = (
    r"report\.(?:md|html)|findings\.(?:json|sarif|csv)|analysis\.md|changes\.patch|files\.zip"
    r"|(?:rejected|baseline|swarm-tree|coverage|summary|sent)\.json"
)


def earlier_outputs(paths: Iterable[str], root: Path, output: str, slug: str) -> list[str]:
    """Files, and never a whole folder: anyone can commit one that looks like ours."""
    folder = Path(os.path.realpath(Path(output).expanduser()))
    if not folder.is_relative_to(root):
        return []
    # Among the source's own folders, only one that is named after it can be ours.
    inside = "" if folder == root else re.escape(f"{folder.relative_to(root)}/")
    name = f"[^/]+-{'[^/]+' if inside else re.escape(slug)}"
    ours = re.compile(rf"{inside}(?:{name}/\d+/)?{name}/(?:{OUTPUT_FILE})")
    return list(filter(ours.fullmatch, paths))


def refuse_links(folder: Path, source: str = "") -> None:
    """A link that may have come with a checkout must not choose where we write."""
    # Links there are the user's own, even if they keep their dotfiles in git.
    own = {Path("/"), Path(os.path.realpath(Path.home()))}
    checkouts = {Path.cwd()} - own
    if source:
        checkouts.add(Path(os.path.realpath(Path(source).expanduser())))
    folder = folder.expanduser().absolute()
    for link in filter(os.path.islink, (folder, *folder.parents)):
        place = Path(os.path.realpath(link.parent), link.name)
        in_git = any(os.path.lexists(up / ".git") for up in set(place.parents) - own)
        if in_git or checkouts.intersection(place.parents):
            raise InputError(
                f"{printable(str(link))} is a symbolic link that may have come with a checkout, "
                "so nothing is written through it. Remove it, or name a real folder with -o."
            )
