"""SARIF files as other scanners write them."""

import json

RULE = {
    "id": "no-eval",
    "shortDescription": {"text": "Text is run as code"},
    "properties": {"tags": ["external/cwe/cwe-095"], "security-severity": "8.1"},
}


def result(uri, line, snippet=None, base=None, text="It reaches eval.", **more):
    place = {
        "artifactLocation": {"uri": uri, "uriBaseId": base},
        "region": {"startLine": line, "snippet": {"text": snippet}},
    }
    locations = [{"physicalLocation": place}]
    return {"ruleId": "no-eval", "message": {"text": text}, "locations": locations} | more


def scan(*results, name="Lint", **more):
    return {"tool": {"driver": {"name": name, "rules": [RULE]}}, "results": list(results)} | more


def log(*scans):
    return json.dumps({"version": "2.1.0", "runs": list(scans)}).encode()


# For the PROJECT of tests.support.swarm: one that holds, one that does not, and one that is lost.
BACKLOG = log(scan(result("app/views.py", 5), result("app/maths.py", 2), result("gone.py", 1)))
