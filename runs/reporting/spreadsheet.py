"""findings.csv."""

import csv
import io
import json

from runs.engine.llm.messages import Json
from runs.models import Run
from runs.reporting import findings

# A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
TRIAGE_COLUMNS = ("state", "reason", "assignee")
OWN_COLUMNS = ("verification", "change", *TRIAGE_COLUMNS, "found_by", "fingerprint")


def spreadsheet(run: Run, standing: list[Json]) -> str:
    fields = list(run.brief.result.properties)
    # The mark makes Excel read it as UTF-8.
    text = io.StringIO("\ufeff")
    text.seek(1)
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    headings = [findings.free_name(name, OWN_COLUMNS, fields) for name in fields]
    writer.writerow(map(_cell, [*headings, *OWN_COLUMNS]))
    for item in standing:
        own = item | item["triage"]
        writer.writerow(map(_cell, [*map(item.get, fields), *map(own.get, OWN_COLUMNS)]))
    return text.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = "; ".join(value)
    text = (
        json.dumps(value) if isinstance(value, list | dict) else "" if value is None else str(value)
    )
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
