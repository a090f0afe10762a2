"""Cases across sources."""

from datetime import datetime
from functools import cache
from typing import Any

from django.db.models import QuerySet
from ninja import Router, Schema
from ninja.pagination import paginate
from pydantic import Field

from runs.models import Case, Run, Sighting
from runs.options import Prose, Severity
from runs.reporting.masking import Mask, masks_for_findings
from runs.web.api.schemas import PROBLEMS, Id, Paging
from runs.web.loaders import get_source
from runs.web.presenters.case_detail import run_to_mask_by
from runs.web.presenters.due import due_dates
from runs.web.presenters.triage_list import last_seen
from runs.web.views.access import Request

router = Router()


class ListedCase(Schema):
    id: int
    source_id: int
    source: str = Field(description="Its identity, as in a run.")
    brief: str
    fingerprint: str
    version: int
    title: str
    kind: str
    file: str
    line: int = Field(description="0 if its line was not found.")
    severity: str = Field(description="A person's override, or else as it was reported.")
    verification: str
    state: Case.State
    reason: str
    assignee: str | None
    opened_at: datetime
    closed_at: datetime | None
    due_at: datetime | None
    overdue: bool


class DescribedPaging(Paging):
    """Only the cases on the page are fetched and masked."""

    def paginate_queryset(self, *args: Any, **kwargs: Any) -> Any:
        page = super().paginate_queryset(*args, **kwargs)
        return page | {"items": _described(list(page["items"]))}


@router.get("/cases", response={200: list[ListedCase], **PROBLEMS})
@paginate(DescribedPaging)
def list_cases(
    request: Request,
    source: Id | None = None,
    state: Case.State | None = None,
    severity: Severity | None = None,
    assignee: Prose = "",
) -> QuerySet[Case]:
    """Oldest first, without the refuted. `source` is an id, and `assignee` a user's name."""
    wanted = {
        "source": None if source is None else get_source(request, source),
        "state": state,
        "shown_severity": severity,
        "assignee__username": assignee,
    }
    cases = Case.objects.visible_to(request.user).mainline().standing().with_severity()
    chosen = cases.filter(**{name: value for name, value in wanted.items() if value})
    return chosen.defer("claim").prefetch_related("source", "assignee").order_by("pk")


def _described(cases: list[Any]) -> list[dict[str, Any]]:
    page = Case.objects.filter(pk__in=[case.pk for case in cases])
    seen = last_seen(Sighting.objects.filter(case__in=page)).select_related("finding")
    sightings, dues = {sighting.case_id: sighting for sighting in seen}, due_dates(page)
    masks = masks_for_findings(s.finding.run_id for s in sightings.values() if s.finding)

    @cache
    def mask_of(run: Run | None) -> Mask:
        return Mask(run)

    def describe(case: Any) -> dict[str, Any]:
        sighting = sightings.get(case.pk) or Sighting(case=case)
        finding, due = sighting.finding, dues.get(case.pk)
        title, kind = masks[finding.run_id if finding else None]([case.title, case.kind], finding)
        plain = ("id", "source_id", "brief", "fingerprint", "version", "state")
        return {name: getattr(case, name) for name in (*plain, "opened_at", "closed_at")} | {
            "source": case.source.identity,
            "title": title,
            "kind": kind.upper(),
            "file": sighting.path,
            "line": sighting.line,
            "severity": case.shown_severity,
            "verification": finding.verification if finding else case.claimed_verification,
            # A person may have pasted a secret that no model saw.
            "reason": case.reason and mask_of(run_to_mask_by(sighting))(case.reason, finding),
            "assignee": case.assignee and case.assignee.username,
            "due_at": due and due.at,
            "overdue": bool(due and due.is_past),
        }

    return [describe(case) for case in cases]
