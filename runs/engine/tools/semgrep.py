"""Runs semgrep, where it is installed and given rules, on copies of files from the workspace."""

import asyncio
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from runs.engine.code.workspace import Workspace
from runs.engine.tools.bandit import Issue, Scan
from runs.engine.tools.processes import output_of

RULES_VARIABLE = "SWARMWEB_SEMGREP_RULES"


def is_available() -> bool:
    return bool(os.environ.get(RULES_VARIABLE) and shutil.which("semgrep"))


async def scan(workspace: Workspace, paths: Sequence[str]) -> Scan:
    rules = str(Path.cwd() / os.environ[RULES_VARIABLE])
    # Under numbers, no file can pass for semgrep's settings or match its default ignores.
    copies = {f"{number}{PurePosixPath(path).suffix}": path for number, path in enumerate(paths)}
    with TemporaryDirectory(prefix="swarmweb-semgrep-") as folder:
        for copy, path in copies.items():
            await asyncio.to_thread(Path(folder, copy).write_bytes, workspace.utf8(path))
        command = [
            *("semgrep", "scan", "--config", rules, "--json", "--quiet", "--no-rewrite-rule-ids"),
            *(
                "--metrics=off",
                "--disable-version-check",
                "--disable-nosem",
                "--no-git-ignore",
                ".",
            ),
        ]
        report = json.loads(await output_of("semgrep", command, folder))
    issues = [
        Issue(
            path=copies[Path(found["path"]).name],
            line=found["start"]["line"],
            rule=found["check_id"],
            message=found["extra"]["message"],
            severity=found["extra"]["severity"].lower(),
        )
        for found in report["results"]
    ]
    scanned = {Path(name).name for name in report["paths"]["scanned"]}
    skipped = {
        path: "no rule for its language" for copy, path in copies.items() if copy not in scanned
    }
    for error in report["errors"]:
        if path := copies.get(Path(error.get("path", "")).name, ""):
            skipped[path] = "semgrep could not analyse all of it"
    return Scan(issues, skipped)
