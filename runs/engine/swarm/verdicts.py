"""What a verifier submits."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, model_validator

from runs.engine.agent.records import ToolCall, ToolState
from runs.engine.catalog.briefs import ResultShape
from runs.engine.code.anchor import anchor
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.engine.llm.messages import ToolSpec
from runs.engine.swarm.coercion import coerce
from runs.engine.tools.base import Output, Tool, ToolError, schema_of

# Less sure than this is no better than a guess.
LEAST_CONFIDENCE = 0.5

CORRECTABLE = {
    "tier": "The one that the code supports",
    "trace": "Only if the claim's trace is wrong: all of the right one",
}


class Judgement(BaseModel):
    is_real: bool
    cannot_tell: bool = Field(False, description="True if you could not settle it either way")
    confidence: Annotated[
        float, Field(ge=0, le=1, description="How sure you are of your verdict, be it yes or no")
    ]
    adjusted_severity: Literal["critical", "high", "medium", "low", "info", "none"] = "none"
    reasoning: str
    # As the brief has them. A bad one is passed over, and never costs the verdict.
    tier: Any = None
    trace: Any = None

    @model_validator(mode="before")
    @classmethod
    def _coerce(cls, given: object) -> object:
        return coerce(given, schema_of(cls))

    @property
    def is_decided(self) -> bool:
        """A no must also say why."""
        is_reasoned = self.is_real or bool(self.reasoning.strip())
        return is_reasoned and not self.cannot_tell and self.confidence >= LEAST_CONFIDENCE

    def place(self, workspace: Workspace) -> Span | None:
        return None


class PlacedJudgement(Judgement):
    """For a claim whose code has changed."""

    file: str = Field("", description="If it is real: where it is now")
    line: int = 0
    evidence: str = Field("", description="That line, copied exactly")

    def place(self, workspace: Workspace) -> Span | None:
        return anchor(workspace, self.file, self.evidence, self.line)


@dataclass
class SubmitVerdict(Tool[Judgement]):
    name = "submit_verdict"
    description = "Give your verdict, and end your work."

    workspace: Workspace
    arguments: type[Judgement] = Judgement
    # A yes is of no use without a place, when nobody else knows one.
    needs_place: bool = False
    shape: ResultShape | None = None

    @property
    def spec(self) -> ToolSpec:
        schema = schema_of(self.arguments)
        fields = {n: part for n, part in schema["properties"].items() if n not in CORRECTABLE}
        for role, description in CORRECTABLE.items():
            if self.shape and (name := getattr(self.shape, role)):
                fields[role] = self.shape.properties[name] | {"description": description}
        return ToolSpec(self.name, self.description, schema | {"properties": fields})

    async def run(self, arguments: Judgement, call_id: UUID) -> Output:
        is_yes = arguments.is_decided and arguments.is_real
        if is_yes and self.needs_place and not arguments.place(self.workspace):
            raise ToolError("Say where it is now: give file, line and evidence, copied exactly.")
        return Output("Received.")

    def outcome(self, calls: list[ToolCall]) -> Judgement:
        """The verdict among an agent's calls. To say both yes and no is to say neither."""
        done = [call for call in calls if call.name == self.name and call.state == ToolState.DONE]
        *others, last = (self.parse(call.arguments) for call in done)
        last.cannot_tell |= any(other.is_real != last.is_real for other in others)
        return last
