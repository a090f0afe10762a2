"""The form that starts a run, and the plan beside it."""

from contextlib import suppress
from typing import Any
from uuid import uuid4

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from runs.cases.fixes import check_fixable
from runs.errors import InputError
from runs.execution.submit import submit_run
from runs.models import Finding, Source, UserRole
from runs.options import OPTIONS, Kind
from runs.planning.offers import left_out_of
from runs.planning.plan import Plan
from runs.planning.planner import forget_previews, preview
from runs.reporting.findings import described
from runs.reporting.report import describe
from runs.sources.saved import remember_source
from runs.web.forms.choices import recent_sources
from runs.web.forms.launch import LaunchForm
from runs.web.forms.never_send import patterns_of
from runs.web.loaders import get_run, load
from runs.web.presenters.folders import outline
from runs.web.views.access import Request, requires
from runs.web.views.catalog import chosen_source

SOURCES = ("path", "repo", "url", "empty")
KEPT_FOR_A_FIX = {"path", "repo", "ref", "provider", "base_url", "api", "model", "context_window"}
KEPT_FOR_A_FIX |= {"input_price", "output_price", "cached_price", "never_send"}


@requires(UserRole.MEMBER)
def launch(request: Request) -> HttpResponse:
    if request.method == "POST":
        form = LaunchForm(request.user, _kind(request.POST), request.POST)
        if form.is_valid():
            notes = {form.cleaned_data["notes_for"]: form.cleaned_data["notes"]}
            try:
                _save_patterns(request, form)
                run = submit_run(
                    form.options(),
                    request.user,
                    propose_budget=True,
                    notes=notes,
                    fixing=form.cleaned_data["fixing"],
                )
            except InputError as error:
                form.refuse(error)
            else:
                forget_previews()
                return redirect(run)
    else:
        try:
            initial = _initial(request)
        except InputError as error:
            raise PermissionDenied(str(error)) from None
        form = LaunchForm(
            request.user, _kind(initial), initial=initial, source=chosen_source(request)
        )
    context = {"form": form, "recent": recent_sources(request.user), "waits": _waits(request, form)}
    return render(request, "launcher/launch.html", context)


@requires(UserRole.MEMBER)
@require_POST
def plan(request: Request) -> HttpResponse:
    form = LaunchForm(request.user, _kind(request.POST), request.POST)
    context: dict[str, Any] = {"form": form}
    has_source = any(request.POST.get(name) for name in SOURCES)
    if has_source and form.is_valid():
        try:
            planned = preview(form.options(), request.user, form.cleaned_data["visit"])
        except InputError as error:
            form.refuse(error)
        else:
            context |= _described(planned.with_proposed_budget())
            context["notes_form"] = _notes_form(request, planned)
    return render(request, "launcher/_plan.html", context)


def _save_patterns(request: Request, form: LaunchForm) -> None:
    """Before the run exists, since a worker may plan it at once."""
    if not form.changes_patterns:
        return
    checkout = preview(form.options(), request.user, form.cleaned_data["visit"]).loaded.checkout
    if checkout.identity != form.cleaned_data["notes_for"]:
        raise InputError("The patterns never to send were typed for another source. Check them.")
    with transaction.atomic():
        form.save_patterns(remember_source(checkout), request.user)


def _waits(request: Request, form: LaunchForm) -> bool:
    """Whether the plan waits for a click. It reads the source, and anyone can write a link."""
    is_from_here = request.headers.get("Sec-Fetch-Site") == "same-origin"
    # "Run again" and "Draft a fix" are that click, and name only a stored run's source.
    was_clicked = is_from_here and not OPTIONS.keys() & request.GET.keys()
    return any(form.initial.get(name) for name in SOURCES) and not was_clicked


def _initial(request: Request) -> dict[str, Any]:
    again = request.GET.get("again", "")
    earlier = get_run(request, int(again)).options.chosen() if again.isdecimal() else {}
    asked = {name: value for name, value in request.GET.items() if name in OPTIONS}
    with suppress(ValidationError):
        if finding := request.GET.get("fix"):
            earlier = _fix_for(load(request, Finding.objects.all(), pk=finding))
    return earlier | asked | {"visit": uuid4().hex}


def _fix_for(finding: Finding) -> dict[str, Any]:
    """The fix team, on the finding's source and with its model."""
    run = finding.run
    assert finding.case
    check_fixable(finding.case, run.options)
    [item] = described(run, run.findings.filter(pk=finding.pk))
    kept = {name: value for name, value in run.options.chosen().items() if name in KEPT_FOR_A_FIX}
    task = "\n\n".join(["Fix this finding.", *describe(item, run)])
    return kept | {"team": "fix", "task": task, "fixing": finding.case_id}


def _kind(values: Any) -> Kind:
    return "team" if values.get("team") else "agent" if values.get("agent") else "swarm"


def _described(plan: Plan) -> dict[str, Any]:
    at_the_top = [span for span in plan.scope.spans if "/" not in span.path]
    return {
        "plan": plan,
        "folders": outline(plan),
        "top_files": {span.path for span in at_the_top},
        "top_lines": sum(span.lines for span in at_the_top),
        "left_out": left_out_of(plan),
    }


def _notes_form(request: Request, plan: Plan) -> LaunchForm | None:
    """The source's own notes and patterns, when the form shows those of another."""
    identity = plan.loaded.checkout.identity
    if request.POST.get("notes_for") == identity:
        return None
    source = Source.objects.visible_to(request.user).filter(identity=identity).first()
    initial = {"notes": source.notes if source else "", "notes_for": identity} | patterns_of(source)
    return LaunchForm(request.user, plan.options.kind, initial=initial)


urlpatterns = [
    path("launch/", launch, name="launch"),
    path("launch/plan/", plan, name="launch_plan"),
]
