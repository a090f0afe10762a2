"""findings.csv."""

import csv
import io
import json

from runs.models import Run
from runs.reporting import findings

# A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def spreadsheet(run: Run) -> str:
    own = ["verification", "change", "state", "reason", "assignee", "found_by", "fingerprint"]
    columns = list(dict.fromkeys([*run.brief.result.properties, *own]))
    # The mark makes Excel read it as UTF-8.
    text = io.StringIO("\ufeff")
    text.seek(1)
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_cell, columns))
    for item in findings.standing(run):
        values = item["triage"] | item
        writer.writerow(_cell(values.get(column)) for column in columns)
    return text.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = "; ".join(value)
    text = (
        json.dumps(value) if isinstance(value, list | dict) else "" if value is None else str(value)
    )
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
