"""The files that a run gives."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.encoding import force_bytes, force_str
from django.utils.safestring import SafeString
from pydantic_core import PydanticSerializationError, to_json

from runs.cases.baseline import export_baseline
from runs.errors import InputError
from runs.models import Run
from runs.reporting import findings, summary, team_outputs
from runs.reporting.contents import Contents
from runs.reporting.document import Document, document
from runs.reporting.escapes import without_escapes
from runs.reporting.receipt import sent
from runs.reporting.report import report
from runs.reporting.sarif import sarif
from runs.reporting.spreadsheet import spreadsheet
from runs.sources.ingest import output_name
from runs.sources.output_folder import refuse_links


class Material(Contents):
    """With the report, which is written in two forms."""

    @cached_property
    def document(self) -> Document:
        return document(self)


Renderer = Callable[[Material], str | bytes]


def as_json(build: Callable[[Material], object]) -> Renderer:
    return lambda it: _indented(build(it)) + "\n"


def _indented(data: object) -> str:
    try:
        return to_json(data, indent=2).decode()
    except PydanticSerializationError:
        # Slower, but it takes an invalid result that is nested hundreds deep.
        return json.dumps(data, indent=2, ensure_ascii=False)


def standalone_report(told: Document) -> str:
    """One file that needs nothing else, to send to someone."""
    sheets = (Path(str(finders.find(f"css/{name}.css"))) for name in ("swarmweb", "report"))
    styles = SafeString("".join(sheet.read_text(encoding="utf-8") for sheet in sheets))
    return render_to_string("runs/standalone.html", {"document": told, "styles": styles})


# For each pipeline, by file name.
OUTPUTS: dict[str, dict[str, Renderer]] = {
    "swarm": {
        "report.md": lambda it: report(it.document),
        "report.html": lambda it: standalone_report(it.document),
        "findings.json": as_json(lambda it: it.standing),
        "rejected.json": as_json(lambda it: findings.rejected(it.run, it.mask)),
        "findings.sarif": as_json(lambda it: sarif(it.run, it.actionable)),
        "findings.csv": lambda it: spreadsheet(it.run, it.standing),
        "baseline.json": as_json(lambda it: it.mask(export_baseline(it.run).model_dump())),
        "swarm-tree.json": as_json(lambda it: it.mask(summary.tree(it.run))),
        "coverage.json": as_json(lambda it: summary.coverage(it.run, it.coverage)),
        "sent.json": as_json(lambda it: sent(it.run)),
        "summary.json": as_json(lambda it: summary.summary(it.run)),
    },
    "team": {
        "report.md": lambda it: team_outputs.report(it.run),
        "changes.patch": lambda it: team_outputs.patch(it.run),
        "files.zip": lambda it: team_outputs.archive(it.run),
        "swarm-tree.json": as_json(lambda it: it.mask(summary.tree(it.run))),
        "sent.json": as_json(lambda it: sent(it.run)),
        "summary.json": as_json(lambda it: summary.summary(it.run)),
    },
}


def outputs(run: Run) -> dict[str, Callable[[Run], str | bytes]]:
    def alone(name: str, run: Run) -> str | bytes:
        return _render(name, Material(run))

    return {name: partial(alone, name) for name in OUTPUTS[run.pipeline]}


def _render(name: str, material: Material) -> str | bytes:
    """The patch and the archive are bytes, and keep every one."""
    content = OUTPUTS[material.run.pipeline][name](material)
    return without_escapes(name, content) if isinstance(content, str) else content


def report_of(run: Run) -> str:
    return force_str(outputs(run)["report.md"](run))


def write_outputs(run: Run, parent: str) -> Path:
    folder = Path(parent) / output_name(run.name, run.source.name)
    material = Material(run)
    texts = {name: _render(name, material) for name in OUTPUTS[run.pipeline]}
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
