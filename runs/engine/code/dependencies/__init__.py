"""A source's dependencies, each as the lines that declare and lock it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from packaging.utils import canonicalize_name

from runs.engine.code.dependencies import go, locks, manifests, npm
from runs.engine.code.dependencies.mention import Mention, Reader
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace

UNPARSED = "cannot be parsed"
# By file name: the ecosystem as OSV spells it, and the reader.
READERS: dict[str, tuple[str, Reader]] = {
    "*requirements*.txt": ("PyPI", manifests.requirements),
    "*requirements*.in": ("PyPI", manifests.requirements),
    "pyproject.toml": ("PyPI", manifests.pyproject),
    "Pipfile": ("PyPI", manifests.pipfile),
    "Pipfile.lock": ("PyPI", locks.pipfile_lock),
    "uv.lock": ("PyPI", locks.package_tables),
    "poetry.lock": ("PyPI", locks.package_tables),
    "pdm.lock": ("PyPI", locks.package_tables),
    "package.json": ("npm", npm.package_json),
    "package-lock.json": ("npm", npm.package_lock),
    "npm-shrinkwrap.json": ("npm", npm.package_lock),
    "yarn.lock": ("npm", npm.yarn_lock),
    "pnpm-lock.yaml": ("npm", npm.pnpm_lock),
    "Cargo.toml": ("crates.io", manifests.cargo_toml),
    "Cargo.lock": ("crates.io", locks.package_tables),
    "go.mod": ("Go", go.go_mod),
}


@dataclass
class Dependency:
    ecosystem: str
    name: str
    is_direct: bool = False
    versions: set[str] = field(default_factory=set)
    spans: list[Span] = field(default_factory=list)


def reader_for(path: str) -> tuple[str, Reader] | None:
    # requirements/dev.txt is read as requirements-dev.txt would be.
    name = re.sub(r"(?:.*/)?requirements/(?=[^/]*$)", "requirements-", path).rpartition("/")[2]
    return next((found for pattern, found in READERS.items() if fnmatchcase(name, pattern)), None)


def read_dependencies(
    workspace: Workspace, paths: list[str]
) -> tuple[list[Dependency], dict[str, str]]:
    """Also returns the files that gave none, and why."""
    found: dict[tuple[str, str], list[tuple[str, Mention]]] = defaultdict(list)
    barren = {}
    for path in paths:
        ecosystem, read = reader_for(path) or ("", lambda lines: ())
        try:
            mentions = list(read(workspace.lines(path)))
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
            barren[path] = f"{UNPARSED}: {str(error)[:100]}"
            continue
        if not mentions:
            barren[path] = "declares no dependency"
        for mention in mentions:
            name = canonicalize_name(mention.name) if ecosystem == "PyPI" else mention.name
            found[ecosystem, name].append((path, mention))
    dependencies = [
        Dependency(
            *key,
            is_direct=any(mention.is_direct for _, mention in mentions),
            versions={mention.version for _, mention in mentions if mention.version},
            spans=[Span(path, mention.start, mention.end) for path, mention in mentions],
        )
        for key, mentions in sorted(found.items())
    ]
    return dependencies, barren
