"""Runs one of our own analysers."""

import asyncio
from collections.abc import Sequence

from runs.engine.tools.base import ToolError

TIMEOUT_SECONDS = 300


async def output_of(name: str, command: Sequence[str], folder: str) -> bytes:
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        # Ctrl-C in the terminal pauses the run, and must not reach this process.
        start_new_session=True,
    )
    try:
        report, stderr = await asyncio.wait_for(process.communicate(), TIMEOUT_SECONDS)
    except TimeoutError:
        raise ToolError(f"{name} did not finish in {TIMEOUT_SECONDS} s.") from None
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise ToolError(f"{name} failed: {(stderr or report).decode(errors='replace')[-500:]}")
    return report
