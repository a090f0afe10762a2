"""What is known to be a flaw and what is not, to score a run against."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from runs.engine.code.paths import tidy
from runs.errors import InputError
from runs.models import Case, Run
from runs.text import decode

MAX_LABELS_BYTES = 20_000_000
COLUMNS = "file, line (12 or 12-20), real (yes or no), and optionally cwe (one or several)"
HEADING = re.compile(r"(?im)^(?=.*\b(file|path)\b)(?=.*line\b).*[,;\t|].*")
NUMBERS = re.compile(r"(?i)(?:(?:cwe\W?)?\d++(?:\W|or|and)*+)+")


class Label(BaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    file: str = Field(validation_alias=AliasChoices("file", "path"))
    line: int = Field(ge=1, validation_alias=AliasChoices("line", "start_line"))
    end_line: int = 0
    # A finding of any of these will do.
    cwes: list[str] = Field([], validation_alias=AliasChoices("cwe", "cwes"))
    real: bool = Field(validation_alias=AliasChoices("real", "is_real"))

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, row: Any) -> Any:
        if not isinstance(row, dict):
            return row
        cells = {
            str(name).strip().lower().replace(" ", "_"): cell.strip()
            if isinstance(cell, str)
            else cell
            for name, cell in row.items()
        }
        cells = {name: cell for name, cell in cells.items() if cell not in ("", None)}
        if span := re.fullmatch(r"(\d+)\s*[-\u2013]\s*(\d+)", str(cells.get("line"))):
            cells["line"], cells["end_line"] = span.groups()
        return cells

    @field_validator("cwes", mode="before")
    @classmethod
    def _one_or_several(cls, cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell if isinstance(cell, list) else [cell]
        if NUMBERS.fullmatch(cell):
            return [f"CWE-{number}" for number in re.findall(r"\d+", cell)]
        # Each may have its name beside it. A brief's own kinds are no CWEs, and stay whole.
        return re.findall(r"(?i)\bcwe\W?\d+", cell) or [cell]

    @model_validator(mode="after")
    def _tidy(self) -> Self:
        self.file, self.end_line = tidy(self.file), self.end_line or self.line
        if self.end_line < self.line:
            raise ValueError("the range ends before it starts")
        return self


def read_labels(path: Path) -> list[Label]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_LABELS_BYTES + 1)
        if len(data) > MAX_LABELS_BYTES:
            raise InputError(f"{path} is over the labels' limit of {MAX_LABELS_BYTES:,} bytes.")
        rows = _rows(decode(data))
    except OSError as error:
        raise InputError(f"Cannot read the labels {path}: {error.strerror}.") from None
    except (ValueError, csv.Error, RecursionError) as error:
        raise InputError(f"{path} is neither JSON nor CSV ({error}). Give {COLUMNS}.") from None
    if not rows or not isinstance(rows, list):
        raise InputError(f"{path} has no list of labels. Each needs {COLUMNS}.")
    return [_label(row, f"{path}, label {number}") for number, row in enumerate(rows, 1)]


def labels_from_triage(run: Run) -> list[Label]:
    """People's decisions, at the places where their cases stand in this run's snapshot."""
    decided = run.sightings.filter(line__gt=0).exclude(case__state=Case.State.OPEN)
    labels = [
        Label(
            file=path,
            line=line,
            cwes=[kind] if kind else [],
            real=state != Case.State.FALSE_POSITIVE,
        )
        for path, line, kind, state in decided.values_list(
            "path", "line", "case__kind", "case__state"
        )
    ]
    if not labels:
        raise InputError("This source has no triaged findings. Triage some, or give --labels.")
    return labels


def _rows(text: str) -> Any:
    if text.lstrip().startswith(("[", "{")):
        return json.loads(text)
    # A spreadsheet may have a title above its table, and semicolons where commas are decimal marks.
    if not (heading := HEADING.search(text)):
        raise ValueError("no row names the columns")
    delimiter = max(",;	|", key=heading[0].count)
    table = io.StringIO(text[heading.start() :], newline="")
    rows = csv.DictReader(table, delimiter=delimiter, strict=True)
    return [row for row in rows if any(str(cell or "").strip() for cell in row.values())]


def _label(row: object, place: str) -> Label:
    try:
        return Label.model_validate(row)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        column = "".join(f"{part}: " for part in fault["loc"])
        raise InputError(f"{place}: {column}{fault['msg']}. Give {COLUMNS}.") from None
