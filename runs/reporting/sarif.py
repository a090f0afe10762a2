"""findings.sarif, in the form that GitHub code scanning takes."""

import re
from functools import cache, partial
from importlib.metadata import version
from urllib.parse import quote

from runs.cases.cwe import name_of
from runs.engine.llm.messages import Json
from runs.models import Run
from runs.reporting import findings

# GitHub reads severity from the rule, so each kind has a rule for each severity.
LEVELS = {
    "critical": ("error", "9.5"),
    "high": ("error", "8.0"),
    "medium": ("warning", "5.5"),
    "low": ("note", "3.0"),
    "info": ("note", "0.1"),
}
MAX_RESULTS = 25_000


def sarif(run: Run, actionable: list[Json]) -> Json:
    # GitHub ignores suppressions and would open an alert, so what is closed is left out.
    items = [item for item in actionable if item.get("file")][:MAX_RESULTS]
    rule_of = cache(partial(_rule, run))
    rules = [rule_of(*_kind_and_severity(run, item)) for item in items]
    work = f"{run.name}-imported" if run.options.findings else run.name
    driver = {
        "name": "Swarmweb (offline static analysis)" if run.is_offline else "Swarmweb",
        "version": version("swarmweb"),
        "rules": list({rule["id"]: rule for rule in rules}.values()),
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [
            {
                "tool": {"driver": driver},
                # An upload closes the alerts that its category had, so each folder has its own.
                "automationDetails": {"id": f"swarmweb/{work}/{run.source.prefix}"},
                "invocations": [{"executionSuccessful": run.status == Run.Status.COMPLETE}],
                "results": [_result(run, *pair) for pair in zip(items, rules, strict=True)],
            }
        ],
    }


def _kind_and_severity(run: Run, item: Json) -> tuple[str, str]:
    kind = str(item.get(run.brief.result.kind) or "finding")[:100]
    severity = item.get("severity") if item.get("severity") in LEVELS else "info"
    return kind, str(severity)


def _rule(run: Run, kind: str, severity: str) -> Json:
    level, score = LEVELS[severity]
    properties: Json = {}
    if "cwe" in run.brief.result.properties:
        weaknesses = [f"external/cwe/cwe-{n}" for n in re.findall(r"(?i)cwe-(\d+)", kind)[:1]]
        properties = {"tags": ["security", *weaknesses], "security-severity": score}
    name = name_of(kind) or kind[0].upper() + kind[1:].replace("_", " ")
    full_name = f"{kind}: {name}" if name_of(kind) else name
    return {
        "id": f"{run.name}/{quote(kind)}/{severity}",
        "name": name,
        "shortDescription": _message(name),
        "fullDescription": _message(full_name),
        "help": {"text": "Each result has its own description and suggested fix."},
        "defaultConfiguration": {"level": level},
        "properties": properties,
    }


def _result(run: Run, item: Json, rule: Json) -> Json:
    fix = item.get("suggested_fix")
    parts = (
        f"{item['title'].rstrip('.')} ({findings.shown_verification(item)}).",
        item.get("description"),
        fix and f"Suggested fix: {fix}",
    )
    shape = run.brief.result
    steps = [
        {"location": _location(run, step) | {"message": _message(step["note"] or step["evidence"])}}
        for step in item.get(shape.trace, [])
    ]
    return {
        **({"codeFlows": [{"threadFlows": [{"locations": steps}]}]} if steps else {}),
        **({"properties": {"tier": item[shape.tier]}} if shape.tier in item else {}),
        "ruleId": rule["id"],
        "level": rule["defaultConfiguration"]["level"],
        "message": _message("\n\n".join(str(part) for part in parts if part)),
        "locations": [_location(run, item)],
        "partialFingerprints": {"primaryLocationLineHash": item["fingerprint"]},
        "baselineState": "new" if item["change"] in ("new", "regressed") else "unchanged",
    }


def _location(run: Run, place: Json) -> Json:
    line = place["line"] if isinstance(place.get("line"), int) and place["line"] > 0 else 1
    physical = {
        "artifactLocation": {"uri": quote(run.source.prefix + str(place["file"]))},
        "region": {"startLine": line, "endLine": line},
    }
    return {"physicalLocation": physical}


def _message(text: str) -> Json:
    """Brackets would make a link, and braces a placeholder."""
    # Backslashes before a bracket are doubled, or one of them would undo its escape.
    text = re.sub(r"(?<!\\)(\\*)([\[\]])", r"\1\1\\\2", text)
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", text)}
