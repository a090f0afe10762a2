"""Changes to files, as a patch that `git apply` accepts."""

import io
import re
from difflib import diff_bytes, unified_diff

NO_LINE_END = b"\n\\ No newline at end of file\n"


def file_patch(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """None stands for a file that does not exist."""
    if old == new:
        return b""
    a, b = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    header = b"diff --git %s %s\n" % (a, b)
    if old is None:
        a, header = b"/dev/null", header + b"new file mode 100644\n"
    if new is None:
        b, header = b"/dev/null", header + b"deleted file mode 100644\n"
    # To git, only LF ends a line.
    before, after = (io.BytesIO(data or b"").readlines() for data in (old, new))
    lines = diff_bytes(unified_diff, before, after, a, b)
    return header + b"".join(line if line.endswith(b"\n") else line + NO_LINE_END for line in lines)


def _quoted(name: str) -> bytes:
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    escaped = re.sub(r"[\0-\x1f]", lambda control: f"\\{ord(control[0]):03o}", escaped)
    return (f'"{escaped}"' if escaped != name or " " in name else name).encode()
