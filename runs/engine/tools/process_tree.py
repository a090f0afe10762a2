"""What a process and all below it use, from Linux's /proc. Elsewhere it finds nothing."""

import mmap
from contextlib import suppress
from pathlib import Path


def usage(pid: int, most: int) -> tuple[int, int]:
    """How many processes, counted to just past `most`, and their resident bytes."""
    waiting, count, pages = [str(pid)], 0, 0
    while waiting and count <= most:
        process = Path("/proc", waiting.pop())
        # It may end while we look.
        with suppress(OSError):
            pages += int((process / "statm").read_text().split()[1])
            count += 1
            for thread in (process / "task").iterdir():
                waiting += (thread / "children").read_text().split()
    return count, pages * mmap.PAGESIZE
