"""A child process that is kept alive, and that never outlives its parent."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)

RESTART_SECONDS = 1
GRACE_SECONDS = 6


@contextmanager
def kept_alive(*arguments: str) -> Iterator[None]:
    """Run `swarmweb ARGUMENTS`, again whenever it ends. It must call `end_with_parent`."""
    # We hold the only writing end, so the child sees the pipe close however we end.
    lifeline, held = os.pipe()
    leaving = threading.Event()

    def supervise() -> None:
        # -P keeps the current folder, which may be somebody's repository, off the import path.
        command = [sys.executable, "-P", "-m", "swarmweb", *arguments]
        while not leaving.is_set():
            # In a session of its own, so that a Ctrl-C reaches the parent alone.
            child = subprocess.run(command, stdin=lifeline, start_new_session=True, check=False)
            if not leaving.wait(RESTART_SECONDS):
                logger.warning("The worker ended with status %s; restarting it.", child.returncode)

    supervisor = threading.Thread(target=supervise, name="supervisor", daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        leaving.set()
        os.close(held)
        supervisor.join(GRACE_SECONDS + 1)
        os.close(lifeline)


def end_with_parent() -> None:
    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        exit_within(GRACE_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()


def exit_within(seconds: float) -> None:
    """Python waits for its threads at exit, and one may be deep in a clone. Nothing is lost."""
    deadline = threading.Timer(seconds, os._exit, [0])
    deadline.daemon = True
    deadline.start()
