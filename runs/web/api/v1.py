"""The JSON API. It calls the same code as the pages do."""

from typing import Any, Literal

from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, QuerySet, Window
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from ninja import NinjaAPI, Status
from ninja.errors import HttpError
from ninja.pagination import paginate
from ninja.security import HttpBearer

from runs.cases import triage
from runs.engine.llm.messages import Json
from runs.engine.swarm.records import Verification
from runs.errors import Forbidden, InputError
from runs.execution import control
from runs.execution.resume_plan import ResumePlan, Unseen, plan_resume
from runs.execution.submit import submit_run
from runs.models import ApiToken, Case, Finding, Run, User
from runs.models.findings import outcome
from runs.options import RunOptions
from runs.planning.planner import plan_run
from runs.reporting import findings
from runs.web.api import cases, limits, sources
from runs.web.api.schemas import (
    PROBLEMS,
    CaseOut,
    Choices,
    Decision,
    Id,
    Paging,
    Resumed,
    ResumePlanOut,
    Resumption,
    RunDetail,
    RunOut,
)
from runs.web.loaders import get_run, get_swarm, load
from runs.web.views.access import Request
from runs.web.views.downloads import output_file

STATUSES = {Forbidden: 403, triage.Conflict: 409, Unseen: 409}


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := ApiToken.holder_of(token):
            if request.method != "GET" and not user.is_member:
                raise HttpError(403, "This needs the member role. An admin can give it to you.")
            request.user = user
        return user


api = NinjaAPI(title="Swarmweb", version="1", auth=Token(), docs_url=None, urls_namespace="api")


@api.exception_handler(InputError)
def refuse(request: HttpRequest, error: Any) -> HttpResponse:
    status = STATUSES.get(type(error), 400)
    return api.create_response(request, {"detail": str(error), "field": error.field}, status=status)


@api.get("/runs", response={200: list[RunOut], **PROBLEMS})
@paginate(Paging)
def list_runs(request: Request, status: Run.Status | None = None) -> QuerySet[Run]:
    runs = Run.objects.visible_to(request.user).select_related("source")
    return runs.filter(status=status) if status else runs


@api.post("/runs", response={201: RunDetail, **PROBLEMS})
def start(request: Request, options: RunOptions) -> Status[Run]:
    # Planned here, so that a source that will not do is a 400.
    return Status(201, submit_run(plan_run(options, request.user), request.user))


@api.get("/runs/{int:run_id}", response={200: RunDetail, **PROBLEMS})
def watch(request: Request, run_id: Id) -> Run:
    return get_run(request, run_id)


@api.post("/runs/{int:run_id}/pause", response={200: RunDetail, **PROBLEMS})
def pause(request: Request, run_id: Id) -> Run:
    control.pause(run := get_run(request, run_id), request.user)
    return run


@api.post("/runs/{int:run_id}/resume/preview", response={200: ResumePlanOut, **PROBLEMS})
def preview_resume(request: Request, run_id: Id, choices: Choices) -> ResumePlan:
    """What resuming with these choices would change."""
    given = choices.model_dump(exclude={"no_budget", "more_rounds"})
    return plan_resume(
        get_run(request, run_id), request.user, given, choices.no_budget, choices.more_rounds
    )


@api.post("/runs/{int:run_id}/resume", response={200: Resumed, **PROBLEMS})
def resume(request: Request, run_id: Id, choices: Resumption) -> Run:
    """Takes up the run's providers as they now stand."""
    run = get_run(request, run_id)
    run.plan = control.resume(run, request.user, **choices.model_dump())  # type: ignore[attr-defined]
    return run


@api.post("/runs/{int:run_id}/cancel", response={200: RunDetail, **PROBLEMS})
def cancel(request: Request, run_id: Id) -> Run:
    control.cancel(run := get_run(request, run_id), request.user)
    return run


class FindingPaging(Paging):
    """Only the findings on the page are loaded and masked."""

    def paginate_queryset(self, queryset: Any, pagination: Any, **given: Any) -> Any:  # type: ignore[override]
        # One pass over the findings both counts and sorts them.
        rows = queryset.values_list("pk", Window(Count("pk")))
        page = dict(rows[pagination.offset : pagination.offset + pagination.limit])
        run = get_swarm(given["request"], given["run_id"])
        items = findings.described(run, Finding.objects.filter(pk__in=page))
        return {"items": items, "count": max(page.values()) if page else queryset.count()}


@api.get("/runs/{int:run_id}/findings", response={200: list[Json], **PROBLEMS})
@paginate(FindingPaging)
def list_findings(
    request: Request,
    run_id: Id,
    verification: Verification | Literal["overruled"] | None = None,
    state: Case.State | None = None,
) -> QuerySet[Finding]:
    """As in findings.json. The refuted are listed only when `verification` asks for them."""
    run = get_swarm(request, run_id)
    chosen = findings.claimed(run).standing()
    if verification:
        chosen = findings.claimed(run).alias(outcome=outcome()).filter(outcome=verification)
    return findings.in_order(chosen.filter(case__state=state) if state else chosen)


@api.patch("/cases/{int:case_id}", response={200: CaseOut, **PROBLEMS})
def decide(request: Request, case_id: Id, decision: Decision) -> Case:
    """A finding's `triage` names its case and version."""
    case = load(request, Case.objects.all(), pk=case_id)
    values = decision.model_dump(exclude_unset=True, exclude={"version", "comment"})
    if "assignee" in values:
        values["assignee"] = User.objects.filter(username=decision.assignee).first()
        if decision.assignee and not values["assignee"]:
            raise InputError(f"There is no user {decision.assignee!r}.", "assignee")
    triage.decide(request.user, {case.pk: decision.version}, values, decision.comment)
    return Case.objects.get(pk=case.pk)


@api.get("/runs/{int:run_id}/outputs/{name}", response={200: None, **PROBLEMS})
def fetch_output(request: Request, run_id: Id, name: str) -> HttpResponse:
    """One of the run's files, such as report.md or findings.sarif."""
    return output_file(request.user, get_run(request, run_id), name)


api.add_router("", sources.router)
api.add_router("", cases.router)
api.add_router("", limits.router)

urls = api.urls
# Operations ask for a token instead of a session. The description of the API holds no data.
for pattern in urls[0]:
    if isinstance(pattern, URLPattern) and pattern.name != "api-root":
        login_not_required(pattern.callback)
