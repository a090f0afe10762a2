"""The tool with which a worker hands in its claims, and corrects them."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from pydantic import RootModel

from runs.engine.agent.records import Agent, ToolCall, ToolState
from runs.engine.catalog.briefs import Brief
from runs.engine.llm.decoding import as_objects
from runs.engine.llm.messages import Json, ToolSpec
from runs.engine.swarm.claims import Claim, check, salvage
from runs.engine.swarm.coercion import coerce
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.corrections import corrected
from runs.engine.swarm.records import ReadState
from runs.engine.tools.base import Output, Tool, ToolError, clip, unquote_json
from runs.options import OFFLINE
from runs.text import one_line

MAX_LEADS = 3
MAX_REMARK_CHARS = 400
TEXTS = {"type": "array", "items": {"type": "string"}}

Arguments = RootModel[dict[str, Any]]


@dataclass(frozen=True)
class Submission:
    claims: list[Claim]
    status: str
    leads: list[str]


@dataclass
class SubmitResults(Tool[Arguments]):
    name = "submit_results"
    description = "Hand in your results, and end your work."
    arguments = Arguments

    swarm: Swarm
    worker: Agent
    # By call. Anchoring is the costly part, and the outcome needs it again.
    _checked: dict[UUID, Submission] = field(default_factory=dict)

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, parameters(self.swarm.brief))

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        self._checked[call_id] = self._read(arguments)
        if self.swarm.options.provider == OFFLINE:
            self._give_back(arguments.root.get("skipped", {}))
        claims = self._checked[call_id].claims
        faults = [f"{claim.title!r}: {claim.fault}" for claim in claims if claim.fault]
        # A correction costs a whole further call, so a worker gets one.
        if faults and not any(call.state == ToolState.FAILED for call, _ in self._submissions()):
            raise ToolError(
                clip("\n".join(faults), 4000)
                + "\nThe others are kept. Submit these again, mended, or else an empty list."
            )
        rejected = sum(bool(self._salvage(claim).fault) for claim in claims)
        return Output(f"Received {len(claims)}, of which {rejected} rejected.")

    def outcome(self) -> tuple[int, Submission] | None:
        """All that the worker submitted, corrections applied, and the turn of the last of it."""
        if not (submissions := self._submissions()):
            return None
        claims: list[Claim] = []
        for _, submission in submissions:
            claims = corrected(
                claims, submission.claims, self.swarm.brief.result.kind, self._salvage
            )
        claims = [self._keep(claim) for claim in claims]
        newest_first = [submission for _, submission in reversed(submissions)]
        status = next((each.status for each in newest_first if each.status), "")
        leads = next((each.leads for each in newest_first if each.leads), [])
        return submissions[-1][0].turn, Submission(claims, status, leads)

    def _salvage(self, claim: Claim) -> Claim:
        if not claim.fault:
            return claim
        calls = self.swarm.ledger.find(ToolCall, agent_id=self.worker.id)
        spans = [*self.worker.spec.spans, *(span for call in calls for span in call.spans)]
        return salvage(claim, self.swarm.brief, self.swarm.workspace, {s.path for s in spans})

    def _keep(self, claim: Claim) -> Claim:
        kept = self._salvage(claim)
        if (severity := kept.payload.get("severity")) and severity != claim.payload.get("severity"):
            self.swarm.ledger.notice(
                "A worker gave no valid severity for a finding. "
                f"Such a finding counts as {severity} unless a verifier rates it."
            )
        return kept

    def _give_back(self, skipped: dict[str, str]) -> None:
        """The worker answers for its slice less the files that bandit skipped."""
        worker, spans = self.worker, self.worker.spec.spans
        if not (unread := [span for span in spans if span.path in skipped]):
            return
        self.swarm.coverage.record(worker, unread, ReadState.FAILED)
        worker.spec = worker.spec.model_copy(
            update={"spans": [span for span in spans if span.path not in skipped]}
        )
        worker.note = " ".join(
            f"bandit could not analyse {path}: {reason}." for path, reason in skipped.items()
        )
        self.swarm.ledger.save(worker)

    def _submissions(self) -> list[tuple[ToolCall, Submission]]:
        readable = []
        for call in self.swarm.ledger.find(ToolCall, agent_id=self.worker.id):
            if call.name == self.name and call.state != ToolState.PENDING:
                try:
                    checked = self._checked.get(call.id) or self._read(self.parse(call.arguments))
                    readable.append((call, checked))
                except ToolError:
                    continue
        return readable

    def _read(self, arguments: Arguments) -> Submission:
        brief, given = self.swarm.brief, arguments.root
        items = unquote_json(given.get(brief.result.key))
        if items is None and len(lists := [v for v in given.values() if as_objects(v)]) == 1:
            # The only list of objects can be nothing else, whatever it is called.
            [items] = lists
        if not isinstance(items, list | dict):
            raise ToolError(f"`{brief.result.key}` must be a list, empty if you found nothing.")
        items = items if isinstance(items, list) else [items]
        leads = [_remark_line(lead) for lead in coerce(given.get("leads") or [], TEXTS) if lead]
        return Submission(
            claims=[check(item, brief, self.swarm.workspace) for item in items],
            status=_remark_line(given.get("status") or ""),
            leads=leads[:MAX_LEADS],
        )


def parameters(brief: Brief) -> Json:
    return {
        "type": "object",
        "properties": {
            brief.result.key: {"type": "array", "items": brief.result.json_schema},
            "status": {"type": "string", "description": "One line for the orchestrator"},
            "leads": {
                **TEXTS,
                "description": f"Up to {MAX_LEADS} short doubts that other files settle",
            },
        },
        "required": [brief.result.key],
    }


def _remark_line(text: object) -> str:
    return one_line(str(text))[:MAX_REMARK_CHARS]
