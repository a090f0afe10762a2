"""Findings, of one run, one source or all sources, and the decisions about them."""

import re
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from runs.cases import triage
from runs.errors import InputError
from runs.execution import control
from runs.execution.submit import submit_run
from runs.models import Case, CaseLog, Finding, Run, Sighting, Source, UserRole
from runs.planning.planner import admit
from runs.planning.recheck_plan import options_for_recheck
from runs.web.forms.never_send import NeverSendForm, patterns_of
from runs.web.forms.options import in_form_words
from runs.web.forms.triage import TriageForm
from runs.web.loaders import get_source, get_swarm, load
from runs.web.presenters import triage_list
from runs.web.presenters.case_detail import case_detail
from runs.web.presenters.live_state import LiveState
from runs.web.views.access import Request, requires, reveal_for
from runs.web.views.tabs import page_context

PAGE_SIZE = 100
CASE_NUMBER = r"[0-9]{1,18}"
DOWNLOADS = ("report.html", "report.md", "findings.csv", "findings.sarif", "findings.json")
STATE_KEYS = dict(zip("ocfad", Case.State, strict=True))


@vary_on_headers("HX-Request")
def findings(request: Request) -> HttpResponse:
    context = _list(request, triage_list.of_all_sources(request.user), is_across=True)
    return render(request, "triage/_list.html" if request.htmx else "triage/findings.html", context)


def sources(request: Request) -> HttpResponse:
    return redirect("overview")


@vary_on_headers("HX-Request")
def source_findings(request: Request, pk: int) -> HttpResponse:
    source = get_source(request, pk)
    context = _list(request, triage_list.of_source(source))
    if request.htmx:
        return render(request, "triage/_list.html", context)
    if not context["chosen"] and (page := _page_on_a_branch(source, request.GET.get("case", ""))):
        return redirect(page)
    is_filling = source.runs.filter(status__in=Run.ACTIVE).exists()
    form = NeverSendForm(initial=patterns_of(source))
    latest = source.runs.swarms().mainline().without_imports().prepared().order_by("pk").last()
    context |= {"source": source, "polls": is_filling, "form": form, "latest": latest}
    return render(request, "triage/source.html", context)


def _page_on_a_branch(source: Source, case: str) -> str | None:
    """A link to a case, as in its issue, must work before the case's branch is merged."""
    if not re.fullmatch(CASE_NUMBER, case):
        return None
    reported = Finding.objects.claimed().filter(case=int(case), run__source=source)
    last = reported.order_by("run_id").last()
    return reverse("run_findings", args=[last.run_id], query={"case": case}) if last else None


@requires(UserRole.MEMBER)
@require_POST
def source_never_send(request: Request, pk: int) -> HttpResponse:
    source, form = get_source(request, pk), NeverSendForm(request.POST)
    if form.is_valid():
        try:
            form.save_patterns(source, request.user)
        except InputError as error:
            form.add_error("patterns", str(error))
        else:
            form = NeverSendForm(initial=patterns_of(source))
    context = {"source": source, "form": form, "was_posted": True}
    return render(request, "triage/_never_send.html", context)


@vary_on_headers("HX-Request")
def run_findings(request: Request, pk: int) -> HttpResponse:
    sightings = triage_list.of_run(get_swarm(request, pk))
    with suppress(ValidationError):
        if linked := request.GET.get("finding"):
            sighting = get_object_or_404(sightings, case__findings=linked)
            is_refuted = Finding.objects.refuted().filter(pk=linked).exists()
            return redirect(f"{request.path}?case={sighting.case_id}{'&view=refuted' * is_refuted}")
    context = _list(request, sightings)
    if request.htmx:
        return render(request, "triage/_list.html", context)
    return render(
        request, "triage/run.html", page_context(request, LiveState(pk), "findings") | context
    )


def _list(
    request: Request, sightings: QuerySet[Sighting], is_across: bool = False
) -> dict[str, Any]:
    context = triage_list.listing(sightings, request.GET, request.user, is_across)
    wanted = request.GET.get("case", "")
    cases = [str(row.case) for _, row in context["rows"]]
    its_page = cases.index(wanted) // PAGE_SIZE + 1 if wanted in cases else 1
    is_number = re.fullmatch(CASE_NUMBER, wanted)
    return context | {
        "page": Paginator(context["rows"], PAGE_SIZE).get_page(request.GET.get("page", its_page)),
        "chosen": sightings.filter(case=int(wanted)).first() if is_number else None,
        "is_filtered_out": wanted not in cases,
        "state_keys": STATE_KEYS,
        "bulk_form": None if request.htmx else TriageForm.of_ticked(),
        "downloads": DOWNLOADS,
    }


def detail(request: Request, pk: int) -> HttpResponse:
    sighting = load(request, Sighting.objects.select_related("case", "finding__run"), pk=pk)
    case, context = sighting.case, case_detail(sighting, reveal_for(request))
    form = TriageForm.of_case(case, context["mask"](case.reason))
    return render(
        request, "triage/_detail.html", context | {"form": form, "state_keys": STATE_KEYS}
    )


@requires(UserRole.MEMBER)
@require_POST
def decide(request: Request) -> HttpResponse:
    form = TriageForm(request.POST)
    if not form.is_valid():
        return JsonResponse(
            {"error": " ".join(str(e[0]) for e in form.errors.values())}, status=400
        )
    versions, comment = form.cleaned_data["cases"], form.cleaned_data["comment"]
    try:
        batch = triage.decide(request.user, versions, form.values(), comment)
    except triage.Conflict as error:
        return JsonResponse(
            {"error": str(error), "versions": _versions(request, versions)}, status=409
        )
    except InputError as error:
        return JsonResponse({"error": str(error)}, status=400)
    has_acted = CaseLog.objects.filter(batch=batch).exists()
    undo_url = reverse("triage_undo", args=[batch]) if has_acted else None
    return JsonResponse({"undo": undo_url, "versions": _versions(request, versions)})


@requires(UserRole.MEMBER)
@require_POST
def undo(request: Request, batch: UUID) -> HttpResponse:
    try:
        cases = triage.undo(request.user, batch)
    except triage.Conflict as error:
        return JsonResponse({"error": str(error)}, status=409)
    if not cases:
        return JsonResponse({"error": "There is nothing left to undo."}, status=409)
    return JsonResponse({"versions": _versions(request, cases)})


def _versions(request: Request, cases: Any) -> dict[int, int]:
    visible = Case.objects.visible_to(request.user)
    return dict(visible.filter(pk__in=cases).values_list("pk", "version"))


@requires(UserRole.MEMBER)
@require_POST
def verify_again(request: Request, pk: int) -> HttpResponse:
    sighting = load(request, Sighting.objects.exclude(finding=None), pk=pk)
    run, finding = sighting.reporting_run, sighting.finding
    assert run and finding
    try:
        control.ask_for_another_verdict(run, finding, request.user)
    except InputError as error:
        messages.error(request, in_form_words(str(error)))
    return redirect(run)


@requires(UserRole.MEMBER)
@require_POST
def recheck(request: Request, pk: int) -> HttpResponse:
    case = load(request, Case.objects.all(), pk=pk)
    try:
        if not (options := options_for_recheck(case)):
            raise InputError("No run is left to say where this source is. Start a new run.")
        _, configs = admit(options, request.user)
        if not all(config.price for config in configs.values()):
            # No budget can be proposed, so the launcher asks for a cap or for the choice of none.
            return redirect(reverse("launch", query={"case": pk}))
        return redirect(submit_run(options, request.user, propose_budget=True))
    except InputError as error:
        messages.error(request, in_form_words(str(error)))
        return redirect(reverse("source_findings", args=[case.source_id], query={"case": pk}))


urlpatterns = [
    path("findings/", findings, name="findings"),
    path("sources/", sources, name="sources"),
    path("sources/<int:pk>/", source_findings, name="source_findings"),
    path("sources/<int:pk>/never-send/", source_never_send, name="source_never_send"),
    path("runs/<int:pk>/findings/", run_findings, name="run_findings"),
    path("sightings/<int:pk>/", detail, name="sighting"),
    path("triage/", decide, name="triage"),
    path("triage/<uuid:batch>/undo/", undo, name="triage_undo"),
    path("sightings/<int:pk>/verify/", verify_again, name="verify_again"),
    path("cases/<int:pk>/recheck/", recheck, name="case_recheck"),
]
