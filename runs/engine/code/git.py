"""The one place that runs git.

A repository's configuration and attributes can name programs to run. Those that any command may
start are switched off here. The rest (filters, textconv) need a command that reads a working
tree's contents, such as status or diff, and no caller runs one in a user's repository.
"""

import os
import signal
import subprocess
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from runs.engine.code.limits import CLONE_SECONDS, GIT_SECONDS
from runs.errors import InputError

SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.untrackedCache=false",
    "core.autocrlf=false",
    "core.askPass=",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    # The ownership check guards against what is switched off above, and fails in containers.
    "safe.directory=*",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
)
ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
}
# Of git's own variables, only those for credentials and trust are kept. Others, as set inside a
# hook, would point it at another repository.
KEPT_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG_", "GIT_PROXY", "GIT_EXEC_PATH")
TRANSPORTS = "https:http:ssh:git:file"

CHECKPOINT_SECONDS = 0.2

# Called now and then during slow work, which it stops by raising.
Checkpoint = Callable[[], None]


@dataclass(frozen=True)
class Login:
    """A token for one host. Git gets it in its environment, never on its command line."""

    url: str
    user: str
    token: str = field(repr=False)

    def settings(self) -> dict[str, str]:
        basic = b64encode(f"{self.user}:{self.token}".encode()).decode()
        return {
            f"http.{self.url}/.extraHeader": f"Authorization: Basic {basic}",
            # A redirect would take the header along.
            "http.followRedirects": "false",
        }


def run_git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    network: Checkpoint | None = None,
    login: Login | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Only with `network` may it reach a remote. That is called while it waits."""
    settings = [word for setting in SETTINGS for word in ("-c", setting)]
    seconds = CLONE_SECONDS if network else GIT_SECONDS
    try:
        process = subprocess.Popen(
            ["git", "--no-pager", "-C", str(folder), *settings, *arguments],
            env=_environment(bool(network)) | _added_settings(login.settings() if login else {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # With no terminal, ssh cannot stop to ask.
        )
    except FileNotFoundError:
        raise InputError("git is not installed. Install it and try again.") from None
    with process:
        try:
            output, errors = (
                _wait(process, seconds, network) if network else process.communicate(stdin, seconds)
            )
        except subprocess.TimeoutExpired:
            raise InputError(
                f"git {arguments[0]} passed its limit of {seconds} seconds. "
                "Check out the part that you need yourself, and pass its folder as --path."
            ) from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def ask_git(folder: Path, *arguments: str) -> str:
    """Git's answer, or "" when it has none."""
    done = run_git(folder, *arguments)
    return os.fsdecode(done.stdout).removesuffix("\n") if done.returncode == 0 else ""


def require_git(
    folder: Path, *arguments: str, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    done = run_git(folder, *arguments, stdin=stdin)
    if done.returncode:
        raise InputError(f"git {arguments[0]} failed in {folder}: {git_error(done)}")
    return done


def git_error(done: subprocess.CompletedProcess[bytes]) -> str:
    words = done.stderr.decode(errors="replace").split()
    return " ".join(word for word in words if word.isprintable() and word != "fatal:")[:600]


def commit_of(folder: Path, ref: str) -> str:
    """The commit of a ref, or of origin's branch of that name, or ""."""
    for name in (ref, f"origin/{ref}"):
        revision = f"{name}^{{commit}}"
        if commit := ask_git(folder, "rev-parse", "-q", "--verify", "--end-of-options", revision):
            return commit
    return ""


def _wait(
    process: subprocess.Popen[bytes], seconds: float, checkpoint: Checkpoint
) -> tuple[bytes, bytes]:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=CHECKPOINT_SECONDS)
        checkpoint()
    raise subprocess.TimeoutExpired(process.args, seconds)


def _environment(network: bool) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(KEPT_VARIABLES)
    }
    # With no transport, a partial clone cannot fetch through a command that it configures.
    return inherited | ENVIRONMENT | {"GIT_ALLOW_PROTOCOL": TRANSPORTS if network else "none"}


def _added_settings(settings: dict[str, str]) -> dict[str, str]:
    """After any that the user's own environment holds."""
    first, variables = int(os.environ.get("GIT_CONFIG_COUNT") or 0), {}
    for number, (key, value) in enumerate(settings.items(), first):
        variables[f"GIT_CONFIG_KEY_{number}"], variables[f"GIT_CONFIG_VALUE_{number}"] = key, value
    return variables | {"GIT_CONFIG_COUNT": str(first + len(settings))}
