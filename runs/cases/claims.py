"""What a case remembers of its last report, so that it can be judged again without that run."""

import re
from enum import IntEnum
from typing import Self

from pydantic import BaseModel

from runs.cases.cwe import are_related
from runs.engine.code.statements import statement
from runs.engine.llm.messages import Json
from runs.engine.swarm.imported import SCANNER
from runs.engine.swarm.records import Verification
from runs.models import Case, Finding, Run

FILLER = {"in", "on", "of", "to", "the", "via", "at", "by", "with", "from", "and", "through"}
LEAST_SHARED_WORDS = 0.6


class Origin(IntEnum):
    """A claim gives way only to one from as good an origin."""

    BRANCH = 0
    STATIC_ANALYSIS = 1
    MODEL = 2

    @classmethod
    def of(cls, run: Run) -> "Origin":
        if run.options.diff:
            return cls.BRANCH
        return cls.STATIC_ANALYSIS if run.is_offline else cls.MODEL


class LastClaim(BaseModel):
    origin: Origin
    kind: str
    payload: Json
    severity: str
    verification: Verification
    line: int
    quote: str
    quote_start: int

    @classmethod
    def of(cls, case: Case) -> Self | None:
        return cls.model_validate(case.claim) if case.claim else None

    @classmethod
    def made_by(cls, finding: Finding, origin: Origin) -> Self:
        fields = {name: getattr(finding, name) for name in cls.model_fields if name != "origin"}
        return cls(origin=origin, **fields)

    @property
    def text(self) -> str:
        """The claimed line."""
        return self.quote.split("\n")[self.line - self.quote_start]


def is_live(case: Case) -> bool:
    """It was claimed, and neither a verifier nor a person has taken it off the list."""
    if not case.claim or case.state not in Case.LIVE:
        return False
    return case.is_upheld or case.claim["verification"] != Verification.REFUTED


def outranks_scanner(case: Case, run: Run) -> bool:
    """A worker's live claim says more than a scanner's, so no verdict on that one settles it."""
    if not (is_live(case) and case.claim["origin"] == Origin.MODEL):
        return False
    return SCANNER not in case.claim["payload"] and bool(run.frozen_options.get("findings"))


def last_finding(case: Case) -> Finding | None:
    """Its newest, but for a scanner's that repeats a worker's, or a branch's the source's."""
    findings = case.findings.claimed().select_related("run").order_by("run_id")
    if case.claim and SCANNER not in case.claim["payload"]:
        findings = findings.exclude(payload__has_key=SCANNER)
    if case.claim and case.claim["origin"] > Origin.BRANCH:
        findings = findings.filter(run__in=Run.objects.mainline())
    return findings.last()


def statement_of(case: Case) -> int | None:
    claim = LastClaim.of(case)
    return (
        statement(claim.text, case.landmark[0]) if claim and claim.line and case.landmark else None
    )


def is_same_flaw(case: Case, finding: Finding) -> bool:
    """Given that they are at one place. Where either has no kind, their titles must tell."""
    kind = finding.kind.lower()
    if kind and case.kind:
        return kind == case.kind or are_related(kind, case.kind)
    return have_alike_titles(case, finding)


def have_alike_titles(case: Case, finding: Finding) -> bool:
    paths = f"{finding.path} {case.landmark[0] if case.landmark else ''}"
    ours, theirs = (_words(title) - _words(paths) for title in (case.title, finding.title))
    shared = len(ours & theirs)
    is_part = shared > 1 and shared == min(len(ours), len(theirs))
    # One word can be the whole difference between two flaws, which a dismissal must not span.
    is_close = not case.is_dismissed and shared > LEAST_SHARED_WORDS * len(ours | theirs)
    return ours == theirs or is_part or is_close


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - FILLER
