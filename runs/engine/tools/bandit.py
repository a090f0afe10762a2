"""Runs bandit on copies of files from the workspace."""

import asyncio
import json
import re
import sys
import tokenize
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from runs.engine.code.lines import normalise
from runs.engine.code.workspace import Workspace
from runs.engine.tools.processes import output_of

COMMAND = [
    *(sys.executable, "-I", "-m", "bandit", "--recursive", "."),
    *("--format", "json", "--quiet", "--ignore-nosec", "--exit-zero"),
    # B703 reports the same calls of mark_safe under another CWE, less those with a constant.
    *("--skip", "B308"),
]
CODING = re.compile(rb"^([ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")


@dataclass(frozen=True)
class Issue:
    path: str
    line: int
    rule: str
    message: str
    severity: str
    confidence: str = ""
    cwe: str = ""
    advice_url: str = ""


@dataclass(frozen=True)
class Scan:
    issues: list[Issue]
    # The files that it could not analyse, and why.
    skipped: dict[str, str]


async def scan(workspace: Workspace, paths: Sequence[str]) -> Scan:
    with TemporaryDirectory(prefix="swarmweb-bandit-") as folder:
        # Under numbers, no file can pass for bandit's settings, an option or a module to import.
        copies = {f"{number}.py": path for number, path in enumerate(paths)}
        await asyncio.to_thread(_copy, workspace, copies, folder)
        report = json.loads(await output_of("bandit", COMMAND, folder))
    issues = [
        Issue(
            path=copies[Path(found["filename"]).name],
            line=found["line_number"],
            rule=found["test_id"],
            message=found["issue_text"],
            severity=found["issue_severity"].lower(),
            confidence=found["issue_confidence"].lower(),
            cwe=f"CWE-{found['issue_cwe']['id']}" if found["issue_cwe"] else "",
            advice_url=found["more_info"],
        )
        for found in report["results"]
    ]
    skipped = {copies[Path(error["filename"]).name]: error["reason"] for error in report["errors"]}
    return Scan(issues, skipped)


def python_source(workspace: Workspace, path: str) -> bytes:
    """The file as Python reads it, in the encoding that it declares, turned into UTF-8."""
    data = workspace.data(path)
    try:
        encoding, _ = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)
        utf8 = normalise(data.decode(encoding).encode())
    except (SyntaxError, UnicodeError, LookupError):
        utf8 = workspace.utf8(path)
    lines = utf8.split(b"\n", 2)
    return b"\n".join([CODING.sub(rb"\1utf-8", line) for line in lines[:2]] + lines[2:])


def _copy(workspace: Workspace, copies: dict[str, str], folder: str) -> None:
    for copy, path in copies.items():
        Path(folder, copy).write_bytes(python_source(workspace, path))
