"""What a worker submits, checked against the brief's schema and the source."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from pydantic import RootModel

from runs.engine.agent.records import Agent, ToolCall, ToolState
from runs.engine.catalog.briefs import Brief
from runs.engine.code.anchor import anchor
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.engine.llm.messages import Json, ToolSpec
from runs.engine.swarm.coercion import coerce
from runs.engine.swarm.context import Swarm
from runs.engine.tools.base import Output, Tool, ToolError, clip, unquote_json

MAX_LEADS = 3
MAX_REMARK_CHARS = 240
MAX_TITLE_CHARS = 200
TEXTS = {"type": "array", "items": {"type": "string"}}

Arguments = RootModel[dict[str, Any]]


@dataclass(frozen=True)
class Claim:
    payload: Json
    # Where its evidence really is, under a brief that anchors.
    place: Span | None = None
    fault: str = ""

    @property
    def title(self) -> str:
        texts = (self.payload.get("title"), *self.payload.values())
        title = next((text for text in texts if isinstance(text, str) and text.strip()), "Untitled")
        return " ".join(title.split())[:MAX_TITLE_CHARS]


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
        claims = self._checked[call_id].claims
        faults = [f"{claim.title!r}: {claim.fault}" for claim in claims if claim.fault]
        # A correction costs a whole further call, so a worker gets one.
        if faults and not any(call.state == ToolState.FAILED for call, _ in self._submissions()):
            raise ToolError(
                clip("\n".join(faults), 4000)
                + "\nThe others are kept. Submit these again, mended, or else an empty list."
            )
        return Output(f"Received {len(claims)}, of which {len(faults)} rejected.")

    def outcome(self) -> tuple[int, Submission] | None:
        """All that the worker submitted, corrections applied, and the turn of the last of it."""
        if not (submissions := self._submissions()):
            return None
        claims: list[Claim] = []
        for _, submission in submissions:
            titles = {claim.title for claim in submission.claims}
            again = {(claim.title, claim.place) for claim in submission.claims if not claim.fault}
            claims = [
                claim
                for claim in claims
                if not (
                    claim.title in titles if claim.fault else (claim.title, claim.place) in again
                )
            ]
            claims += submission.claims
        newest_first = [submission for _, submission in reversed(submissions)]
        status = next((each.status for each in newest_first if each.status), "")
        leads = next((each.leads for each in newest_first if each.leads), [])
        return submissions[-1][0].turn, Submission(claims, status, leads)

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
        if not isinstance(items, list | dict):
            raise ToolError(f"`{brief.result.key}` must be a list, empty if you found nothing.")
        items = items if isinstance(items, list) else [items]
        leads = [_one_line(lead) for lead in coerce(given.get("leads") or [], TEXTS) if lead]
        return Submission(
            claims=[check(item, brief, self.swarm.workspace) for item in items],
            status=_one_line(given.get("status") or ""),
            leads=leads[:MAX_LEADS],
        )


def parameters(brief: Brief) -> Json:
    return {
        "type": "object",
        "properties": {
            brief.result.key: {"type": "array", "items": brief.result.json_schema},
            "status": {"type": "string", "description": "One line for the orchestrator"},
            "leads": {**TEXTS, "description": f"Up to {MAX_LEADS} doubts that other files settle"},
        },
        "required": [brief.result.key],
    }


def check(item: object, brief: Brief, workspace: Workspace) -> Claim:
    payload = coerce(item, brief.result.json_schema)
    if not isinstance(payload, dict):
        return Claim({"value": item}, fault="A result must be an object.")
    if error := best_match(Draft202012Validator(brief.result.json_schema).iter_errors(payload)):
        where = ".".join(map(str, error.absolute_path)) or "result"
        return Claim(payload, fault=f"Invalid {where}: {error.message[:300]}.")
    if not brief.anchor:
        return Claim(payload)
    if (path := workspace.resolve(payload["file"])) is None:
        return Claim(payload, fault=f"There is no file {payload['file'][:300]!r}.")
    if (place := anchor(workspace, path, payload["evidence"], payload["line"])) is None:
        return Claim(payload, fault=f"Its evidence is not a quote from {path}.")
    return Claim(payload, place)


def _one_line(text: object) -> str:
    return " ".join(str(text).split())[:MAX_REMARK_CHARS]
