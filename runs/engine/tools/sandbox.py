"""Runs a shell command in bubblewrap: one folder, the system's programs, and nothing else."""

import asyncio
import os
import shutil
import signal
import subprocess
from contextlib import suppress

COMMAND_SECONDS = 120
MAX_OUTPUT_BYTES = 1_000_000
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8"}
# In blocks of 512 bytes: no one file past 256 MB.
SHELL = ("/bin/sh", "-c", 'ulimit -f 500000; exec /bin/sh -c "$0"')


def _bubblewrap(*mounts: str) -> list[str]:
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *(word for path in SYSTEM for word in ("--ro-bind-try", path, path)),
        *("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"),
        *("--tmpfs", ENVIRONMENT["HOME"], *mounts),
    ]


def why_no_sandbox() -> str:
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    done = subprocess.run([*_bubblewrap(), "true"], capture_output=True, text=True, env=ENVIRONMENT)
    return f"bubblewrap cannot start here ({done.stderr.strip()})" if done.returncode else ""


async def run_in(folder: str, command: str, sandboxed: bool) -> tuple[str, bytes]:
    """How it ended, and what it printed."""
    jail = _bubblewrap("--bind", folder, "/workspace", "--chdir", "/workspace") if sandboxed else []
    process = await asyncio.create_subprocess_exec(
        *(*jail, *SHELL, command),
        cwd=folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    printed = b""
    try:
        async with asyncio.timeout(COMMAND_SECONDS):
            while chunk := await process.stdout.read(65536):
                if len(printed := printed + chunk) > MAX_OUTPUT_BYTES:
                    return f"Stopped at the limit of {MAX_OUTPUT_BYTES:,} bytes of output.", printed
            return f"Exit status {await process.wait()}.", printed
    except TimeoutError:
        return f"Stopped at the limit of {COMMAND_SECONDS} seconds.", printed
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 5)
