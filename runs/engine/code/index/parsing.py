"""Parses files in other processes, where a parser that crashes or spins costs only one file."""

import logging
import os
import pickle
import signal
import sys
from base64 import b64decode
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from subprocess import PIPE, Popen

from runs.engine.code.file_kinds import kind_of
from runs.engine.code.index.languages import language_of
from runs.engine.code.index.records import EMPTY
from runs.engine.code.workspace import Workspace

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 1_000_000
# Of processor time, so that a busy machine gives the same index.
FILE_SECONDS = 5.0
MAX_PROCESSES = 4
# Less is not worth starting another process for. More would leave cores idle at the end.
LEAST_BATCH_BYTES, MOST_BATCH_BYTES = 200_000, 5_000_000
# After this many in one batch, the fault is hardly the files'.
MAX_FAILURES = 5
# -P, or a folder named `runs` in the current one, which may be the source, would be imported.
COMMAND = (sys.executable, "-P", "-m", "runs.engine.code.index.extract")


def indexable(workspace: Workspace) -> dict[str, str]:
    """The language of each file that is worth indexing."""
    return {
        path: language
        for path in workspace.paths
        if (language := language_of(path))
        and len(workspace.data(path)) <= MAX_FILE_BYTES
        and not kind_of(path, workspace.utf8(path), tests=True)
    }


def parse(
    workspace: Workspace, paths: Sequence[str], checkpoint: Callable[[], None] = lambda: None
) -> dict[str, bytes]:
    """Each file's encoded index. One that is missing could not be parsed, this time at least."""
    processes = min(MAX_PROCESSES, os.cpu_count() or 1)
    share = sum(len(workspace.utf8(path)) for path in paths) // processes
    batch_bytes = min(max(share, LEAST_BATCH_BYTES), MOST_BATCH_BYTES)
    batches: dict[int, list[str]] = {}
    total = 0
    # By language, because a process takes a while to compile each one's query.
    for path in sorted(paths, key=lambda path: language_of(path) or ""):
        batches.setdefault(total // batch_bytes, []).append(path)
        total += len(workspace.utf8(path))
    with ThreadPoolExecutor(processes) as threads:
        parsed = threads.map(partial(_parse_batch, workspace, checkpoint), batches.values())
        return {path: data for batch in parsed for path, data in batch.items()}


def _parse_batch(
    workspace: Workspace, checkpoint: Callable[[], None], paths: list[str]
) -> dict[str, bytes]:
    parsed: dict[str, bytes] = {}
    for _ in range(MAX_FAILURES):
        checkpoint()
        files = [(language_of(path), workspace.utf8(path)) for path in paths]
        lines, status, errors = _run_parser(pickle.dumps((FILE_SECONDS, files)), checkpoint)
        parsed.update(zip(paths, map(b64decode, lines), strict=False))
        if rest := paths[len(lines) :]:
            reason = errors.decode(errors="replace").strip().rpartition("\n")[2]
            logger.warning("Could not index %s (status %s). %s", rest[0], status, reason)
            if status == -signal.SIGPROF:
                # It would be as slow the next time.
                parsed[rest[0]] = EMPTY.encode()
        if not (paths := rest[1:]):
            break
    return parsed


def _run_parser(request: bytes, checkpoint: Callable[[], None]) -> tuple[list[bytes], int, bytes]:
    """The whole lines that it wrote, its exit status and its errors."""
    lines = []
    # In a session of its own, so that Ctrl-C is not taken for a crash.
    with Popen(COMMAND, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True) as process:
        assert process.stdin and process.stdout and process.stderr
        # Not `communicate`, which waits for the GIL after every 4 kB while this process is busy.
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(request)
        for line in process.stdout:
            # If it raises, the pipe closes, and that ends the parser at its next line.
            checkpoint()
            if line.endswith(b"\n"):
                lines.append(line)
        errors = process.stderr.read()
    return lines, process.returncode, errors
