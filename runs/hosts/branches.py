"""Puts a patch on a new branch of a hosted repository, with no working tree."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from runs.engine.code.git import Login, git_error, require_git, run_git
from runs.errors import InputError
from runs.hosts.records import HostError

# Well within a delivery's lease.
SECONDS = 180
# Most fixes are drafted on a recent commit. To git, the second depth means all of it.
DEPTHS = (100, 2**31 - 1)
AUTHOR = "Swarmweb <swarmweb@swarmweb.invalid>"
REFUSALS = ("[rejected]", "[remote rejected]", "error: 403", "could not read Username")


@dataclass(frozen=True)
class Change:
    """All that decides a commit's name, so a second attempt makes the very same commit."""

    parent: str
    patch: bytes
    # What each file that it keeps or adds must then hold.
    files: Mapping[str, bytes]
    message: str
    made_at: datetime


class Branches:
    """Raises HostError for what may pass, and InputError for what will not."""

    def __init__(self, url: str, login: Login | None) -> None:
        self._url, self._login = url, login
        self._deadline = time.monotonic() + SECONDS

    def add(self, branch: str, change: Change, wanted_base: str, default: str) -> str:
        """Returns the branch to merge it into: `wanted_base` if there is one, or the default."""
        with TemporaryDirectory(prefix="swarmweb-push-") as temporary:
            folder = Path(temporary)
            names = "sha256" if len(change.parent) == 64 else "sha1"
            require_git(folder, "init", "--quiet", "--template=", f"--object-format={names}")
            listing = self._ask(folder, "ls-remote", "--heads", "--", self._url)
            pairs = (line.split("\trefs/heads/") for line in listing.split("\n") if line)
            heads = {name: commit for commit, name in pairs}
            base = wanted_base if wanted_base in heads else default
            if base not in heads:
                raise InputError(f"The repository has no branch {base}.")
            self._fetch(folder, base, change.parent)
            commit = _commit(folder, change)
            if branch not in heads:
                options = ("--porcelain", "--no-follow-tags", "--no-signed")
                self._ask(
                    folder, "push", *options, "--", self._url, f"{commit}:refs/heads/{branch}"
                )
            elif heads[branch] != commit:
                raise InputError(f"The branch {branch} holds other work, and was left as it is.")
            return base

    def _fetch(self, folder: Path, base: str, parent: str) -> None:
        """From a commit outside `base`, a pull request would bring more than the patch."""
        for depth in DEPTHS:
            options = ("--quiet", "--no-tags", f"--depth={depth}")
            self._ask(folder, "fetch", *options, "--", self._url, f"+refs/heads/{base}:refs/base")
            if not run_git(folder, "merge-base", "--is-ancestor", parent, "refs/base").returncode:
                return
        raise InputError(
            f"The fix was drafted on commit {parent[:12]}, which is not on the host's {base}. "
            "Push that commit, or draft the fix again."
        )

    def _ask(self, folder: Path, *arguments: str) -> str:
        done = run_git(folder, *arguments, network=self._check_time, login=self._login)
        output = done.stdout.decode(errors="replace")
        if not done.returncode:
            return output
        message = f"git {arguments[0]} failed: {git_error(done)}"
        if any(refusal in output + message for refusal in REFUSALS):
            raise InputError(message)
        raise HostError(message)

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise HostError(f"git did not finish within {SECONDS} seconds.")


def _commit(folder: Path, change: Change) -> str:
    require_git(folder, "read-tree", change.parent)
    applied = run_git(folder, "apply", "--cached", "--whitespace=nowarn", stdin=change.patch)
    if applied.returncode or any(
        run_git(folder, "cat-file", "blob", f":0:{path}").stdout != data
        for path, data in change.files.items()
    ):
        raise InputError(
            f"The fix was drafted on files that differ from commit {change.parent[:12]}. "
            "Commit and push them, and draft the fix again."
        )
    tree = require_git(folder, "write-tree").stdout.decode().strip()
    stamp = f"{AUTHOR} {int(change.made_at.timestamp())} +0000"
    header = f"tree {tree}\nparent {change.parent}\nauthor {stamp}\ncommitter {stamp}\n"
    text = f"{header}\n{change.message}\n".encode()
    written = require_git(folder, "hash-object", "-w", "-t", "commit", "--stdin", stdin=text)
    return written.stdout.decode().strip()
