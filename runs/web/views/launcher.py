"""The form that starts a run, and the plan beside it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, cast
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
from runs.models import Case, Finding, Run, Source, UserRole
from runs.options import OPTIONS, Kind
from runs.planning.caps import cap_warning, lacks_cap
from runs.planning.offers import left_out_of
from runs.planning.plan import Plan
from runs.planning.planner import capped, forget_previews, preview
from runs.planning.recheck_plan import options_for_recheck
from runs.planning.repeating import chosen_for
from runs.reporting.findings import described
from runs.reporting.masking import Mask
from runs.reporting.report import describe
from runs.sources.saved import remember_source
from runs.watching.sources import settings_of
from runs.web.forms.choices import recent_sources
from runs.web.forms.launch import LaunchForm
from runs.web.loaders import get_run, get_source, load
from runs.web.presenters.folders import outline
from runs.web.views.access import Request, requires
from runs.web.views.catalog import chosen_source

TABS = {"swarm": "Swarm", "team": "Team", "agent": "One agent"}
SOURCES = ("path", "repo", "url", "empty")
KEPT_FOR_A_FIX = {"path", "repo", "ref", "provider", "base_url", "api", "model", "context_window"}
KEPT_FOR_A_FIX |= {"input_price", "output_price", "cached_price", "never_send"}


@requires(UserRole.MEMBER)
def launch(request: Request) -> HttpResponse:
    user, source = request.user, chosen_source(request)
    if request.method != "POST":
        try:
            initial = _initial(request, source)
        except InputError as error:
            raise PermissionDenied(str(error)) from None
        form = LaunchForm(user, _kind(initial), initial=initial, source=source)
    else:
        form = LaunchForm(user, _kind(request.POST), request.POST, source=source)
        if (tab := request.POST.get("tab")) in TABS:
            form = form.switched(user, cast(Kind, tab), source)
        elif (recent := request.POST.get("recent", "")).isdecimal():
            form = form.moved_to(get_source(request, recent))
        elif form.is_valid():
            try:
                return redirect(_start(request, form))
            except InputError as error:
                form.refuse(error)
    context = {"form": form, "recent": recent_sources(user), "waits": _waits(request, form)}
    return render(request, "launcher/launch.html", context | {"tabs": TABS})


@requires(UserRole.MEMBER)
@require_POST
def plan(request: Request) -> HttpResponse:
    form = LaunchForm(request.user, _kind(request.POST), request.POST)
    context: dict[str, Any] = {"form": form}
    has_source = any(request.POST.get(name) for name in SOURCES)
    if has_source and form.is_valid():
        try:
            planned = _plan_for(request, form)
        except InputError as error:
            form.refuse(error)
        else:
            context |= _described(planned)
            context["notes_form"] = _notes_form(request, form, planned)
    return render(request, "launcher/_plan.html", context)


def _plan_for(request: Request, form: LaunchForm) -> Plan:
    return capped(preview(form.options(), request.user, form.cleaned_data["visit"]), request.user)


def _start(request: Request, form: LaunchForm) -> Run:
    """Launch the plan that the page showed, or raise InputError."""
    data = form.cleaned_data
    if data["fixing"]:
        check_fixable(data["fixing"], form.options())
    # Read afresh, since the source may have changed after it was previewed.
    forget_previews()
    planned = _plan_for(request, form)
    if (shown := request.POST.get("shown")) != planned.digest:
        why = "the plan has changed since it was shown" if shown else "no plan had been shown"
        raise InputError(f"Nothing was launched: {why}. Read this one, then launch.")
    if lacks_cap(planned.options, planned.configs) and not data["no_cap"]:
        raise InputError("Nothing was launched. Set --max-tokens, or tick “Run with no cap”.")
    if form.changes_patterns:
        _save_patterns(request, form, planned)
        # They take files out of the plan, whose cap stays as it was shown.
        planned = replace(_plan_for(request, form), options=planned.options)
    notes = {data["notes_for"]: data["notes"]}
    run = submit_run(
        form.options(), request.user, shown=planned, notes=notes, fixing=data["fixing"]
    )
    forget_previews()
    return run


def _save_patterns(request: Request, form: LaunchForm, planned: Plan) -> None:
    """Before the run exists, since a worker may plan it at once."""
    checkout = planned.loaded.checkout
    if checkout.identity != form.cleaned_data["notes_for"]:
        raise InputError("The patterns never to send were typed for another source. Check them.")
    with transaction.atomic():
        form.save_patterns(remember_source(checkout), request.user)


def _waits(request: Request, form: LaunchForm) -> bool:
    """Whether the plan waits for a click. It reads the source, and anyone can write a link."""
    is_from_here = request.headers.get("Sec-Fetch-Site") == "same-origin"
    # "Run again", "Recheck" and "Draft a fix" are that click, and name only a stored source.
    was_clicked = is_from_here and not OPTIONS.keys() & request.GET.keys()
    is_linked = request.method == "GET" and any(form.initial.get(name) for name in SOURCES)
    return is_linked and not was_clicked


def _initial(request: Request, source: Source | None) -> dict[str, Any]:
    again = request.GET.get("again", "")
    earlier = _repeat(get_run(request, int(again))) if again.isdecimal() else {}
    asked = {name: value for name, value in request.GET.items() if name in OPTIONS}
    if (case := request.GET.get("case", "")).isdecimal():
        recheck = options_for_recheck(load(request, Case.objects.all(), pk=int(case)))
        earlier = recheck.chosen() if recheck else {}
    with suppress(ValidationError):
        if finding := request.GET.get("fix"):
            # Several runs may share a finding, each on a branch and with a model of its own.
            number = request.GET.get("run", "")
            run = get_run(request, int(number)) if number.isdecimal() else None
            found = load(request, run.findings if run else Finding.objects.all(), pk=finding)
            earlier = _fix_for(found, run or found.run)
    if source and not earlier and not asked.keys() & SOURCES:
        earlier = settings_of(source)
    return earlier | asked | {"visit": uuid4().hex}


def _repeat(run: Run) -> dict[str, Any]:
    return chosen_for(run) | ({"fixing": run.fixing_id} if run.fixing_id else {})


def _fix_for(finding: Finding, run: Run) -> dict[str, Any]:
    """The fix team, on the run's source and with its model."""
    assert finding.case
    check_fixable(finding.case, run.options)
    [item] = described(run, run.findings.filter(pk=finding.pk))
    kept = {name: value for name, value in chosen_for(run).items() if name in KEPT_FOR_A_FIX}
    task = "\n\n".join(["Fix this finding.", *describe(item, run)])
    return kept | {"team": "fix", "task": task, "fixing": finding.case_id}


def _kind(values: Any) -> Kind:
    return "team" if values.get("team") else "agent" if values.get("agent") else "swarm"


def _described(plan: Plan) -> dict[str, Any]:
    at_the_top = [span for span in plan.scope.spans if "/" not in span.path]
    return {
        "plan": plan,
        "mask": Mask(None),
        "lacks_cap": lacks_cap(plan.options, plan.configs),
        "cap_warning": cap_warning(plan),
        "folders": outline(plan),
        "top_files": {span.path for span in at_the_top},
        "top_lines": sum(span.lines for span in at_the_top),
        "left_out": left_out_of(plan),
    }


def _notes_form(request: Request, form: LaunchForm, plan: Plan) -> LaunchForm | None:
    """The source's own notes and patterns, when the form shows those of another."""
    identity = plan.loaded.checkout.identity
    if request.POST.get("notes_for") == identity:
        return None
    source = Source.objects.visible_to(request.user).filter(identity=identity).first()
    return LaunchForm(request.user, plan.options.kind, initial=form.notes_of(identity, source))


urlpatterns = [
    path("launch/", launch, name="launch"),
    path("launch/plan/", plan, name="launch_plan"),
]
