"""Another scanner's results, which go to verifiers with no worker between."""

from pydantic import BaseModel

from runs.engine.code.spans import Span
from runs.engine.llm.messages import Json
from runs.engine.swarm.claims import Claim
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.findings import as_finding
from runs.engine.swarm.records import Finding, Result

# In a claim's payload: the tools and rules that made it. No worker's claim has it.
SCANNER = "scanner"
MAX_EVIDENCE_CHARS = 2000
SAVED_AT_ONCE = 200


class ScannerClaim(BaseModel):
    # Each is a tool and its rule.
    scanners: list[str]
    title: str
    severity: str
    cwe: str
    description: str
    place: Span


class SetAside(BaseModel):
    scanner: str
    file: str
    line: int
    severity: str
    reason: str
    is_on_purpose: bool

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Imported(BaseModel):
    """All that a run needs of the file. It holds no secret."""

    results: int = 0
    claims: list[ScannerClaim] = []
    set_aside: list[SetAside] = []

    @property
    def shortfalls(self) -> list[str]:
        lost = sum(not result.is_on_purpose for result in self.set_aside)
        return [f"Results that could not be placed, and so were not verified: {lost:,}."][:lost]


async def file_imported(swarm: Swarm, imported: Imported) -> None:
    """Make each claim a finding, unless an earlier attempt has."""
    for first in range(0, len(imported.claims), SAVED_AT_ONCE):
        for claim in imported.claims[first : first + SAVED_AT_ONCE]:
            payload = _payload(swarm, claim)
            finding = as_finding(swarm, Claim(payload, claim.place))
            if not swarm.ledger.find(Finding, key=finding.key):
                results = [
                    Result(agent_id=None, finding_id=finding.id, finder=name, payload=payload)
                    for name in claim.scanners
                ]
                swarm.ledger.save(finding, *results)
        await swarm.ledger.committed()


def _payload(swarm: Swarm, claim: ScannerClaim) -> Json:
    path, start, end = claim.place
    evidence = "\n".join(swarm.workspace.lines(path)[start - 1 : end]).strip()
    return {
        **claim.model_dump(include={"title", "severity", "description"}),
        **({"cwe": claim.cwe} if claim.cwe else {}),
        "file": path,
        "line": start,
        "evidence": evidence[:MAX_EVIDENCE_CHARS],
        SCANNER: ", ".join(claim.scanners),
    }
