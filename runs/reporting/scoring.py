"""A run's precision and recall against labels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from runs.engine.swarm.records import Verification
from runs.engine.swarm.verify import VERIFIER
from runs.models import Finding, Run
from runs.reporting.labels import Label
from runs.reporting.spend import spend


@dataclass(frozen=True)
class Score:
    true: int
    false: int
    unlabelled: int
    misses: list[Label]
    cost: Decimal | None

    @property
    def precision(self) -> float | None:
        return self.true / (self.true + self.false) if self.true + self.false else None

    @property
    def recall(self) -> float | None:
        return self.true / (self.true + len(self.misses)) if self.true or self.misses else None

    @property
    def cost_per_true(self) -> Decimal | None:
        return self.cost / self.true if self.true and self.cost is not None else None


def scores(run: Run, labels: Sequence[Label], distance: int) -> dict[str, Score]:
    """Before verification every finding counts, and after it only the confirmed."""
    findings = list(run.findings.claimed())
    finding_cost = spend(run.calls.exclude(agent__role=VERIFIER)).cost
    stages = {"Before verification": _score(findings, labels, distance, finding_cost)}
    if run.brief.verify and run.options.verify:
        confirmed = [f for f in findings if f.verification == Verification.CONFIRMED]
        cost = spend(run.calls.all()).cost
        stages["After verification"] = _score(confirmed, labels, distance, cost)
    return stages


def _score(
    findings: list[Finding], labels: Sequence[Label], distance: int, cost: Decimal | None
) -> Score:
    matched = _match(findings, labels, distance)
    true = sum(labels[index].real for index in matched)
    misses = [label for index, label in enumerate(labels) if label.real and index not in matched]
    return Score(true, len(matched) - true, len(findings) - len(matched), misses, cost)


def _match(findings: list[Finding], labels: Sequence[Label], distance: int) -> set[int]:
    """The labels that get a finding, one each. The nearest pairs are made first."""
    in_file = defaultdict(list)
    for finding in findings:
        in_file[finding.path].append(finding)
    pairs = sorted(
        (gap, index, finding.number)
        for index, label in enumerate(labels)
        for finding in in_file[label.file]
        if (gap := max(label.line - finding.line, finding.line - label.end_line, 0)) <= distance
        and (not label.cwes or any(_kinds_agree(cwe, finding.kind) for cwe in label.cwes))
    )
    matched: dict[int, int] = {}
    taken = set()
    for _, index, number in pairs:
        if index not in matched and number not in taken:
            matched[index] = number
            taken.add(number)
    return set(matched)


def _kinds_agree(*kinds: str) -> bool:
    """CWE-089, cwe 89 and 89 are one. A label or finding with none agrees with any."""
    spellings = {re.sub(r"^(?:cwe\W*)?0*(\d+)\b.*", r"\1", kind.lower()) for kind in kinds if kind}
    return len(spellings) < 2
