"""Fetches one revision of a remote repository into an empty folder."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess

from runs.engine.code.git import Checkpoint, Login, commit_of, git_error, require_git, run_git
from runs.engine.code.paths import stays_inside
from runs.errors import InputError
from runs.remotes import Remote

# Outranks the repository's .gitattributes, so the files are the stored bytes and no filter runs.
ATTRIBUTES = "* -filter -text -ident !eol !working-tree-encoding\n"
ALL_REFS = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")
REF = re.compile(r"[^\s:*?\[\\^~+-][^\s:*?\[\\^~]*")


# Runs a git command that reaches the remote.
Ask = Callable[..., CompletedProcess[bytes]]


def clone(
    remote: Remote,
    ref: str,
    folder: Path,
    history: bool,
    checkpoint: Checkpoint,
    login: Login | None = None,
) -> Path:
    """Checks the ref out, and returns the folder to read: a pasted page may name an inner one."""
    check_ref(ref)
    require_git(folder, "init", "--quiet", "--template=")
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/attributes").write_text(ATTRIBUTES)
    ask = partial(run_git, folder, network=checkpoint, login=login)
    page_ref, inner = _read_page(remote, ask)
    commit = _fetch(remote, ref or page_ref or "HEAD", folder, history, ask)
    require_git(folder, "checkout", "--quiet", "--detach", commit)
    root = folder / inner
    if inner and not (stays_inside(inner) and root.exists() and root.resolve() == root):
        raise InputError(f"{remote.identity} has no folder {inner!r}. Check the address.", "repo")
    return root if root.is_dir() else root.parent


def check_ref(ref: str) -> None:
    if ref and not (REF.fullmatch(ref) and ref.isprintable()):
        raise InputError(f"{ref!r} is not the name of a branch, tag or commit.", "ref")


def _read_page(remote: Remote, ask: Ask) -> tuple[str, str]:
    """The ref and the path that a page's address names."""
    kind, _, rest = remote.page.removeprefix("releases/").partition("/")
    first = rest.partition("/")[0]
    if kind == "pull" and first.isdigit():
        return f"refs/pull/{first}/head", ""
    if kind == "merge_requests" and first.isdigit():
        return f"refs/merge-requests/{first}/head", ""
    if kind not in ("tree", "blob", "commit", "tag") or not REF.fullmatch(first):
        return "", ""
    # A branch's name may hold slashes, so only the remote knows where it ends.
    listing = ask("ls-remote", "--heads", "--tags", "--", remote.url)
    names = re.findall(r"\trefs/(?:heads|tags)/(.+)", listing.stdout.decode(errors="replace"))
    fitting = [name for name in names if f"{rest}/".startswith(f"{name}/")]
    ref = max(fitting, key=len, default=first)
    return ref, rest.removeprefix(ref).strip("/")


def _fetch(remote: Remote, ref: str, folder: Path, history: bool, ask: Ask) -> str:
    fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
    wanted = (f"+{ref.removeprefix('origin/')}:refs/wanted",)
    if history:
        done = ask(*fetch, "--", remote.url, *wanted, *ALL_REFS)
    else:
        done = ask(*fetch, "--depth=1", "--", remote.url, *wanted)
        if b"does not support shallow" in done.stderr:
            return _fetch(remote, ref, folder, history=True, ask=ask)
    if done.returncode == 0:
        return commit_of(folder, "refs/wanted")
    reason = remote.scrub(git_error(done))
    if not re.search("find remote ref|not our ref|unadvertised object", reason):
        raise InputError(
            f"Cannot clone {remote.identity}: {reason.rstrip('.')}. "
            "Check the address, and that git can clone it here without asking for a password.",
            "repo",
        )
    if COMMIT.fullmatch(ref):
        # A shortened commit cannot be asked for by name.
        ask(*fetch, "--", remote.url, *ALL_REFS)
        if commit := commit_of(folder, ref):
            return commit
    if ref == "HEAD":
        raise InputError(f"{remote.identity} has no default branch. Name one with --ref.", "ref")
    raise InputError(f"{remote.identity} has no branch, tag or commit {ref!r}. Check --ref.", "ref")
