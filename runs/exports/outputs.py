"""The files that a run gives."""

import json
from collections.abc import Callable
from pathlib import Path

from runs.errors import InputError
from runs.exports import findings, summary
from runs.exports.report import report
from runs.models import Run
from runs.store.material import output_name

Renderer = Callable[[Run], str]


def as_json(build: Callable[[Run], object]) -> Renderer:
    return lambda run: json.dumps(build(run), indent=2, ensure_ascii=False) + "\n"


def outputs(run: Run) -> dict[str, Renderer]:
    """By file name."""
    return {
        "report.md": report,
        "findings.json": as_json(findings.standing),
        "rejected.json": as_json(findings.rejected),
        "swarm-tree.json": as_json(summary.tree),
        "coverage.json": as_json(summary.coverage),
        "summary.json": as_json(summary.summary),
    }


def write_outputs(run: Run, parent: str) -> Path:
    folder = Path(parent).expanduser() / output_name(run.name, run.source.name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, render in outputs(run).items():
            # A checked-out repository may have put a link here, to have us write elsewhere.
            (folder / name).unlink(missing_ok=True)
            (folder / name).write_text(render(run), encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. The run is stored: "
            f"write it elsewhere with `swarmweb report {run.pk} -o FOLDER`."
        ) from None
    return folder
