"""findings.sarif, in the form that GitHub code scanning takes."""

import re
from importlib.metadata import version
from urllib.parse import quote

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


def sarif(run: Run) -> Json:
    # GitHub ignores suppressions and would open an alert, so what is closed is left out.
    items = [item for item in findings.actionable(run) if item.get("file")][:MAX_RESULTS]
    rules = [_rule(run, item) for item in items]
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
                "automationDetails": {"id": f"swarmweb/{run.name}/"},
                "invocations": [{"executionSuccessful": run.status == Run.Status.COMPLETE}],
                "results": [_result(run, *pair) for pair in zip(items, rules, strict=True)],
            }
        ],
    }


def _rule(run: Run, item: Json) -> Json:
    kind = str(item.get(run.brief.result.kind) or "finding")[:100]
    severity = item.get("severity") if item.get("severity") in LEVELS else "info"
    level, score = LEVELS[str(severity)]
    properties: Json = {}
    if "cwe" in run.brief.result.properties:
        weaknesses = [f"external/cwe/cwe-{n}" for n in re.findall(r"(?i)cwe-(\d+)", kind)[:1]]
        properties = {"tags": ["security", *weaknesses], "security-severity": score}
    text = {"text": f"{kind} ({severity}), reported by the {run.name} brief"}
    return {
        "id": f"{run.name}/{quote(kind)}/{severity}",
        "shortDescription": text,
        "fullDescription": text,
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
    # Brackets would make a link, and braces a placeholder.
    text = re.sub(r"[\[\]]", r"\\\g<0>", "\n\n".join(str(part) for part in parts if part))
    line = item["line"] if isinstance(item.get("line"), int) and item["line"] > 0 else 1
    location = {
        "artifactLocation": {"uri": quote(run.source.prefix + str(item["file"]))},
        "region": {"startLine": line, "endLine": line},
    }
    return {
        "ruleId": rule["id"],
        "level": rule["defaultConfiguration"]["level"],
        "message": {"text": re.sub(r"[{}]", r"\g<0>\g<0>", text)},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"primaryLocationLineHash": item["fingerprint"]},
        "baselineState": "unchanged"
        if item["change"] in ("unchanged", "not_seen_again")
        else "new",
    }
