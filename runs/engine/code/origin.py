"""Where a source comes from: a folder, or a temporary clone."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from runs.engine.code.clone import clone
from runs.engine.code.git import Checkpoint, Login, ask_git, git_error, run_git
from runs.engine.code.paths import printable
from runs.errors import InputError
from runs.remotes import Remote, parse_remote, real_path


@dataclass(frozen=True)
class Origin:
    path: str = ""
    repo: str = ""
    ref: str = ""
    login: Login | None = None


@dataclass(frozen=True)
class Checkout:
    root: Path
    identity: str  # The same for every checkout of one folder of one repository.
    name: str
    commit: str = ""
    prefix: str = ""  # The folder's path from the git root: "" or "sub/dir/".
    web_url: str = ""
    in_git: bool = False


@contextmanager
def open_origin(
    origin: Origin,
    history: bool = False,
    checkpoint: Checkpoint = lambda: None,
    check_folder: Callable[[Path], None] = lambda folder: None,
) -> Iterator[Checkout]:
    """A folder to read. A clone has one commit unless `history` is set, and is removed after.

    `check_folder` may refuse a path by raising. It gets the very one that is then opened.
    """
    if bool(origin.path.strip()) == bool(origin.repo.strip()):
        raise InputError("Name one source: a folder with --path, or a repository with --repo.")
    if origin.path.strip():
        if origin.ref.strip():
            raise InputError(
                "--ref goes with --repo; a folder is read as it is on disk. "
                "To read another revision of it, pass the folder as --repo.",
                "ref",
            )
        root = folder_named(origin.path)
        check_folder(root)
        yield _open_folder(root)
        return
    remote = parse_remote(origin.repo)
    with TemporaryDirectory(prefix="swarmweb-clone-") as temporary:
        top = Path(temporary).resolve()
        root = clone(remote, origin.ref.strip(), top, history, checkpoint, origin.login)
        yield _in_repository(root, remote)


def folder_named(name: str) -> Path:
    """The real path that was meant. A pasted one may have quotes around it."""
    if os.path.lexists(name):
        return real_path(name)
    if "://" in name:
        # It is not repeated: it may hold a token.
        raise InputError("That is an address, not a folder. Give it as --repo.", "path")
    return real_path(name.strip().strip("'\""))


def path_option(root: Path) -> str:
    """The option that names this folder again. Options lose the spaces at their ends."""
    return f"{root}/" if str(root)[-1].isspace() else str(root)


def _open_folder(root: Path) -> Checkout:
    if not os.access(root, os.R_OK | os.X_OK) or not root.is_dir():
        raise InputError(
            f"{printable(str(root))} is not a folder that you can read. Check --path.", "path"
        )
    if ".git" in root.parts:
        raise InputError("That folder is git's own. Name the folder that holds .git.", "path")
    if _belongs_to_repository(root):
        return _in_repository(root, _remote_of(root))
    return Checkout(root, printable(str(root)), printable(root.name or str(root)))


def _belongs_to_repository(root: Path) -> bool:
    """False too for a folder that an enclosing repository ignores: it stands alone."""
    top = next((up for up in (root, *root.parents) if os.path.lexists(up / ".git")), None)
    if top is None:
        return False
    done = run_git(root, "rev-parse", "--is-inside-work-tree")
    if done.returncode and b"not a git repository" not in done.stderr:
        raise InputError(f"git cannot read the repository in {top}: {git_error(done)}", "path")
    if done.stdout.strip() != b"true":
        return False
    return top == root or not ask_git(top, "check-ignore", "--", f"./{root.relative_to(top)}")


def _remote_of(root: Path) -> Remote | None:
    remotes = ask_git(root, "remote").split()
    if remotes:
        name = "origin" if "origin" in remotes else remotes[0]
        url = ask_git(root, "config", "--get", f"remote.{name}.url")
        # A relative path names no one repository.
        if ":" in url or url.startswith("/"):
            with suppress(InputError):
                return parse_remote(url)
    return None


def _in_repository(root: Path, remote: Remote | None) -> Checkout:
    prefix = printable(ask_git(root, "rev-parse", "--show-prefix"))
    commit = ask_git(root, "rev-parse", "-q", "--verify", "HEAD")
    if remote is None:
        identity, name = printable(str(root)), printable(root.name)
        return Checkout(root, identity, name, commit, prefix, in_git=True)
    return checkout_of(remote, root, commit, prefix)


def checkout_of(
    remote: Remote, root: Path = Path(), commit: str = "", prefix: str = ""
) -> Checkout:
    """With only the remote, this is as much as is known before a clone."""
    names = remote.identity.removesuffix(".git").split("/")
    short = "/".join(names[1:][-2:]) if remote.host else names[-1]
    identity = printable(f"{remote.identity}/{prefix}".rstrip("/"))
    name = printable(f"{short}/{prefix}".rstrip("/"))
    return Checkout(root, identity, name, commit, prefix, remote.web_url, in_git=True)
