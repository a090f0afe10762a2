"""What the API takes and gives."""

from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Schema
from pydantic import ConfigDict, Field

from runs.models import Case, Run
from runs.options import Count, Dollars, Prose, Severity
from runs.reporting.summary import summary

Id = Annotated[int, Field(ge=0, lt=2**31)]


class Problem(Schema):
    detail: str | list[dict[str, Any]]
    field: str | None = None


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


class RunDetail(RunOut):
    summary: dict[str, Any] = Field(description="The same as the output summary.json.")

    @staticmethod
    def resolve_summary(run: Run) -> dict[str, Any]:
        return summary(run)


class Caps(Schema):
    model_config = ConfigDict(extra="forbid")

    budget: Dollars | None = None
    max_tokens: Count | None = None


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
