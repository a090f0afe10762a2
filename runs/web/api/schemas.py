"""What the API takes and gives."""

from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Schema
from ninja.pagination import LimitOffsetPagination
from pydantic import ConfigDict, Field, create_model

from runs.execution.obstacles import why_stuck
from runs.execution.resume_plan import CHOICES, MORE_ROUNDS_HELP
from runs.models import Case, Run
from runs.options import OPTIONS, Dollars, Prose, RunOptions, Severity
from runs.reporting.masking import masked_reason
from runs.reporting.summary import summary

Id = Annotated[int, Field(ge=0, lt=2**31)]
Cap = Annotated[Dollars, Field(decimal_places=6)]


class Problem(Schema):
    detail: str | list[dict[str, Any]]
    field: str | None = None


PROBLEMS = dict.fromkeys((400, 401, 403, 404, 409, 422, 503), Problem)


class Paging(LimitOffsetPagination):
    class Input(LimitOffsetPagination.Input):
        limit: int = Field(100, ge=1, le=1000)
        offset: Id = 0


class RunOut(Schema):
    id: int
    kind: Run.Kind
    name: str
    source: str = Field(alias="source.identity")
    status: Run.Status
    stage: str
    reason: str
    lines_read: int
    lines_total: int
    created_at: datetime
    pruned_at: datetime | None = Field(description="When it lost its transcripts and snapshot.")

    @staticmethod
    def resolve_reason(run: Run) -> str:
        return why_stuck(run) or masked_reason(run)


class RunDetail(RunOut):
    summary: dict[str, Any] = Field(description="The same as the output summary.json.")

    @staticmethod
    def resolve_summary(run: Run) -> dict[str, Any]:
        return summary(run)


class ChangeOut(Schema):
    what: str
    before: str
    after: str
    roles: list[str] = Field(description="The models that it holds for. Empty means all.")


class ResumePlanOut(Schema):
    changes: list[ChangeOut]
    warnings: list[str]
    digest: str = Field(description="Send it as `seen` to resume only with these very changes.")


class Resumed(RunDetail):
    plan: ResumePlanOut


class _Resumption(Schema):
    model_config = ConfigDict(extra="forbid")

    no_budget: bool = Field(False, description="Drop the cap in dollars.")
    more_rounds: int | None = Field(None, description=MORE_ROUNDS_HELP)


def optional_option(name: str) -> Any:
    kind: Any = RunOptions.model_fields[name].rebuild_annotation()
    return kind | None, Field(None, description=OPTIONS[name].help)


Choices: Any = create_model(
    "Choices", __base__=_Resumption, **{name: optional_option(name) for name in CHOICES}
)


class Resumption(Choices):
    seen: str | None = Field(None, description="The digest of the changes that you agree to.")


class Decision(Schema):
    """Only the fields that are sent are changed."""

    model_config = ConfigDict(extra="forbid")

    version: Id = Field(description="The case's version that you last saw.")
    state: Case.State = Case.State.OPEN
    reason: Prose = ""
    severity: Severity | Literal[""] = ""
    assignee: Prose = Field("", description="A user's name, or empty for nobody.")
    comment: Prose = ""


class CaseOut(Schema):
    id: int
    fingerprint: str
    version: int
    state: Case.State
    reason: str
    severity: str
    assignee: str | None = Field(None, alias="assignee.username")
