"""Who owns a path, by a CODEOWNERS file of GitHub's or GitLab's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import re2

from runs.engine.code.git import run_git
from runs.engine.code.origin import Checkout
from runs.text import decode

GITHUB_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
GITLAB_PLACES = ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
# GitHub reads no larger file.
MAX_BYTES = 3_000_000
MAX_PATTERN = 1000

# [Name], ^[Optional] or [Name][2], and then its default owners.
SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d*\])?(?=\s|$)(.*)")
ENTRY = re.compile(r"((?:\\.|\S)+)(.*)")
OWNER = re.compile(r"@@?[\w./-]+|[\w.+'-]+@[\w.-]+")
PIECE = re.compile(r"\\.|\*\*/|\*\*$|\[[A-Za-z0-9-]+\]|.")
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Rule(NamedTuple):
    section: str
    pattern: str
    owners: list[str]


class CodeOwners(NamedTuple):
    text: str
    # What a source's paths lack to be paths of this file: "" or "sub/dir/".
    prefix: str = ""
    is_gitlabs: bool = False

    def of(self, path: str) -> list[str]:
        """In each section, the last rule that matches. GitHub's files are one section."""
        path, sections = self.prefix + path, defaultdict(list)
        for rule in _rules(self.text):
            sections[rule.section].append(rule)
        is_gitlabs = self.is_gitlabs or any(sections.keys())
        owners = []
        for rules in sections.values():
            found = [r for r in rules if _matches(r.pattern.removeprefix("!"), path, is_gitlabs)]
            if not is_gitlabs:
                found = [rule for rule in found if not rule.pattern.startswith("!")]
            # An exclusion holds for its whole section, wherever it stands.
            if found and not any(rule.pattern.startswith("!") for rule in found):
                owners += found[-1].owners
        return list(dict.fromkeys(owners))


def find_codeowners(checkout: Checkout, files: Mapping[str, bytes]) -> CodeOwners | None:
    """A folder of a repository goes by the repository's file, and failing that by its own."""
    on_gitlab = "gitlab" in checkout.identity.partition("/")[0]
    places = GITLAB_PLACES + GITHUB_PLACES if on_gitlab else GITHUB_PLACES + GITLAB_PLACES

    def candidates() -> Iterator[tuple[str, bytes, str]]:
        for place in dict.fromkeys(places) if checkout.prefix else ():
            # From the commit, so that nothing outside the folder is opened.
            shown = run_git(checkout.root, "cat-file", "blob", f"HEAD:{place}")
            if not shown.returncode:
                yield place, shown.stdout, checkout.prefix
        yield from ((place, files[place], "") for place in places if place in files)

    for place, data, prefix in candidates():
        if len(data) <= MAX_BYTES:
            text = decode(data).replace("\0", "")
            return CodeOwners(text, prefix, on_gitlab or place.startswith(".gitlab/"))
    return None


def _rules(text: str) -> Iterator[Rule]:
    section, defaults = "", list[str]()
    for line in map(str.strip, text.splitlines()):
        if line.startswith("#"):
            continue
        if heading := SECTION.fullmatch(line):
            section, defaults = heading[1].casefold(), _owners(heading[2])
        elif entry := ENTRY.fullmatch(line):
            yield Rule(section, entry[1], _owners(entry[2]) or defaults)


def _owners(text: str) -> list[str]:
    words = text.partition("#")[0].replace(",", " ").split()
    return [word for word in words if OWNER.fullmatch(word)]


def _matches(pattern: str, path: str, is_gitlabs: bool) -> bool:
    # Most rules name another folder, which spares compiling them.
    start = re.split(r"[*?\[\\]", pattern.strip("/"), maxsplit=1)[0]
    if not pattern or len(pattern) > MAX_PATTERN or start not in path:
        return False
    if pattern == "/":
        return True
    # GitHub, like git, also ties a pattern to the root by a slash in its middle.
    is_rooted = pattern.startswith("/") or (not is_gitlabs and "/" in pattern.rstrip("/"))
    body = "".join(_translate(piece, is_gitlabs) for piece in PIECE.findall(pattern.strip("/")))
    # Unlike in .gitignore, docs/* stops short of the folders in docs.
    below = "/.*" if pattern.endswith("/") else "" if pattern.endswith("/*") else "(?:/.*)?"
    return bool(re2.fullmatch(f"{'' if is_rooted else '(?:.*/)?'}{body}{below}", path))


def _translate(piece: str, has_ranges: bool) -> str:
    literal = str(re2.escape(piece.removeprefix("\\") or piece))
    is_ordered = all(low <= high for low, high in re.findall(r"(?=([^\[])-([^\]]))", piece))
    if has_ranges and piece.startswith("[") and piece.endswith("]") and is_ordered:
        return f"(?:{piece}|{literal})"
    return WILDCARDS.get(piece, literal)
