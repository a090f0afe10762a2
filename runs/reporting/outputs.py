"""The files that a run gives."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.encoding import force_bytes, force_str
from django.utils.safestring import SafeString

from runs.cases.baseline import export_baseline
from runs.errors import InputError
from runs.models import Run
from runs.reporting import findings, summary, team_outputs
from runs.reporting.document import document
from runs.reporting.escapes import without_escapes
from runs.reporting.masking import Mask
from runs.reporting.receipt import sent
from runs.reporting.report import report
from runs.reporting.sarif import sarif
from runs.reporting.spreadsheet import spreadsheet
from runs.sources.ingest import output_name
from runs.sources.output_folder import refuse_links

Renderer = Callable[[Run], str | bytes]


def as_json(build: Callable[[Run], object]) -> Renderer:
    return lambda run: json.dumps(build(run), indent=2, ensure_ascii=False) + "\n"


def standalone_report(run: Run) -> str:
    """One file that needs nothing else, to send to someone."""
    sheets = (Path(str(finders.find(f"css/{name}.css"))) for name in ("swarmweb", "report"))
    styles = SafeString("".join(sheet.read_text(encoding="utf-8") for sheet in sheets))
    return render_to_string("runs/standalone.html", {"document": document(run), "styles": styles})


# For each pipeline, by file name.
OUTPUTS: dict[str, dict[str, Renderer]] = {
    "swarm": {
        "report.md": report,
        "report.html": standalone_report,
        "findings.json": as_json(findings.standing),
        "rejected.json": as_json(findings.rejected),
        "findings.sarif": as_json(sarif),
        "findings.csv": spreadsheet,
        "baseline.json": as_json(lambda run: Mask(run)(export_baseline(run).model_dump())),
        "swarm-tree.json": as_json(lambda run: Mask(run)(summary.tree(run))),
        "coverage.json": as_json(summary.coverage),
        "sent.json": as_json(sent),
        "summary.json": as_json(summary.summary),
    },
    "team": {
        "report.md": team_outputs.report,
        "changes.patch": team_outputs.patch,
        "files.zip": team_outputs.archive,
        "swarm-tree.json": as_json(lambda run: Mask(run)(summary.tree(run))),
        "sent.json": as_json(sent),
        "summary.json": as_json(summary.summary),
    },
}


def outputs(run: Run) -> dict[str, Renderer]:
    return {name: partial(_render, name) for name in OUTPUTS[run.pipeline]}


def _render(name: str, run: Run) -> str | bytes:
    """The patch and the archive are bytes, and keep every one."""
    content = OUTPUTS[run.pipeline][name](run)
    return without_escapes(name, content) if isinstance(content, str) else content


def report_of(run: Run) -> str:
    return force_str(outputs(run)["report.md"](run))


def write_outputs(run: Run, parent: str) -> Path:
    folder = Path(parent) / output_name(run.name, run.source.name)
    texts = {name: render(run) for name, render in outputs(run).items()}
    remedy = f"The run is stored: write it elsewhere with `swarmweb report {run.pk} -o FOLDER`."
    return write_files(folder, texts, remedy, run.options.path)


def write_files(
    folder: Path,
    texts: Mapping[str, str | bytes],
    remedy: str = "Choose another -o.",
    source: str = "",
) -> Path:
    folder = folder.expanduser()
    refuse_links(folder, source)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            # A checked-out repository may have put a link here, to have us write elsewhere.
            (folder / name).unlink(missing_ok=True)
            (folder / name).write_bytes(force_bytes(text))
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. {remedy}") from None
    return folder
