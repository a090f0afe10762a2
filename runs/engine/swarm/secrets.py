"""Each secret that was found on this machine is a finding, whatever the workers said."""

from collections import Counter

from runs.engine.code.scope import EXCLUDED, NOT_INCLUDED, OVER_MAX_FILES
from runs.engine.code.secrets.records import CONTINUED, COPY, Secret
from runs.engine.code.spans import Span, by_path
from runs.engine.llm.messages import Json
from runs.engine.swarm.claims import Claim
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.findings import file_own_claim
from runs.engine.swarm.offline import NOT_PYTHON, suits_bandit
from runs.options import RunOptions

FINDER = "secret scan"
SECRET_CWE = "CWE-798"
# Each costs a verifier's call, and the rest of such a file is mended in the same way.
MOST_IN_A_FILE = 50


def reportable(
    secrets: list[Secret], scope: list[Span], left_out: dict[str, str], options: RunOptions
) -> list[Secret]:
    """Those in scope. A provider's token is a leak in a test or a data file too."""
    spans = by_path(scope)

    def is_reported(secret: Secret) -> bool:
        why, own = left_out.get(secret.path), spans.get(secret.path, ())
        if any(span.start <= secret.line <= span.end for span in own) or why == NOT_PYTHON:
            return True
        is_narrowed = why in (EXCLUDED, NOT_INCLUDED, OVER_MAX_FILES)
        reads_nothing = options.recheck or options.findings
        return secret.has_format and not (is_narrowed or options.diff or reads_nothing)

    return [secret for secret in secrets if secret.kind != CONTINUED and is_reported(secret)]


def report_secrets(swarm: Swarm) -> None:
    if not (swarm.brief.anchor and suits_bandit(swarm.brief)):
        return
    counts: Counter[str] = Counter()
    for secret in swarm.inputs.secrets:
        counts[secret.path] += 1
        if counts[secret.path] <= MOST_IN_A_FILE:
            place = Span(secret.path, secret.line, secret.line)
            file_own_claim(swarm, FINDER, Claim(_result(swarm, secret), place))
    for path, count in counts.items():
        if count > MOST_IN_A_FILE:
            swarm.ledger.notice(
                f"{path} holds {count:,} secrets. Only the first {MOST_IN_A_FILE} are findings."
            )


def _result(swarm: Swarm, secret: Secret) -> Json:
    what = "copy of a secret" if secret.kind == COPY else secret.kind.replace("_", " ")
    sign = "format" if secret.has_format else "name or its value"
    line = swarm.workspace.lines(secret.path)[secret.line - 1].strip()
    result = {
        "title": f"Hard-coded {what}",
        "severity": "high" if secret.has_format else "medium",
        "file": secret.path,
        "line": secret.line,
        "evidence": line if len(line) < 500 else secret.placeholder,
        "description": f"This line holds a {what}, judged by its {sign}. Whoever can read the "
        "source can use it. Nobody has tested whether it still works.",
        "suggested_fix": "Replace it where it was issued, since history keeps the old value, and "
        "read the new one from the environment or a secret store.",
        "cwe": SECRET_CWE,
    }
    shape = swarm.brief.result
    return result | ({shape.tier: shape.tiers[-1]} if shape.tier else {})
