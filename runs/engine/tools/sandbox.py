"""Runs a shell command in bubblewrap: one folder, the system's programs, and nothing else."""

import asyncio
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from functools import cache

from runs.engine.tools.process_tree import usage

COMMAND_SECONDS = 120
MAX_OUTPUT_BYTES = 1_000_000
MAX_MEMORY_BYTES = 4_000_000_000
MAX_PROCESSES = 256
# For each of /tmp and /dev/shm, whose files are held in memory.
MAX_SCRATCH_BYTES = 1_000_000_000
WATCH_SECONDS = 0.05
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8"}
# The kernel counts threads too, and lets root past. It only slows a burst until `_watch` looks.
MAX_THREADS = 2048


def _shell(sandboxed: bool) -> list[str]:
    # In blocks of 512 bytes: no one file past 256 MB.
    limits = ["ulimit -f 500000", f"ulimit -d {MAX_MEMORY_BYTES // 1024}"]
    if sandboxed:
        # Outside, all of the user's processes would count. bash and dash name it differently.
        limits.append(f"ulimit -u {MAX_THREADS} || ulimit -p {MAX_THREADS}")
    return ["/bin/sh", "-c", f'{{ {"; ".join(limits)}; }} 2>/dev/null; exec /bin/sh -c "$0"']


@cache
def _takes_size(program: str) -> bool:
    """Older releases of bubblewrap do not."""
    return b"--size" in subprocess.run([program, "--help"], capture_output=True).stdout


def _bubblewrap(*mounts: str) -> list[str]:
    program = shutil.which("bwrap") or "bwrap"
    size = ("--size", str(MAX_SCRATCH_BYTES)) if _takes_size(program) else ()
    return [
        program,
        *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *(word for path in SYSTEM for word in ("--ro-bind-try", path, path)),
        *("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"),
        *(*size, "--tmpfs", "/dev/shm", *size, "--tmpfs", ENVIRONMENT["HOME"], *mounts),
        *("--remount-ro", "/dev", "--remount-ro", "/"),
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
        *(*jail, *_shell(sandboxed), command),
        cwd=folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    printed, watch = b"", asyncio.create_task(_watch(process.pid))
    try:
        async with asyncio.timeout(COMMAND_SECONDS):
            while chunk := await process.stdout.read(65536):
                if len(printed := printed + chunk) > MAX_OUTPUT_BYTES:
                    return f"Stopped at the limit of {MAX_OUTPUT_BYTES:,} bytes of output.", printed
            status = await process.wait()
            return watch.result() if watch.done() else f"Exit status {status}.", printed
    except TimeoutError:
        return f"Stopped at the limit of {COMMAND_SECONDS} seconds.", printed
    finally:
        watch.cancel()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 5)


async def _watch(pid: int) -> str:
    """Ends the command once its processes together pass a limit, and says which."""
    count = memory = 0
    while count <= MAX_PROCESSES and memory <= MAX_MEMORY_BYTES:
        await asyncio.sleep(WATCH_SECONDS)
        count, memory = await asyncio.to_thread(usage, pid, MAX_PROCESSES)
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    if count > MAX_PROCESSES:
        return f"Stopped at the limit of {MAX_PROCESSES} processes."
    return f"Stopped at the limit of {MAX_MEMORY_BYTES // 1_000_000:,} MB of memory."
