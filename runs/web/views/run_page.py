"""A run's tree, inspector, timeline, costs and report."""

import re
from functools import partial
from typing import Any
from uuid import UUID

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.vary import vary_on_headers

from runs.errors import Forbidden
from runs.models import Agent
from runs.reporting import team_outputs
from runs.reporting.contents import Contents
from runs.reporting.document import document
from runs.reporting.escapes import without_escapes
from runs.reporting.figures import figures, steps
from runs.reporting.masking import Mask
from runs.reporting.outputs import outputs
from runs.web.forms.options import in_form_words
from runs.web.loaders import get_run, load
from runs.web.presenters import fragments, transcript
from runs.web.presenters.branches import branches_below, top_branches
from runs.web.presenters.header import is_driven
from runs.web.presenters.listing import cost_table
from runs.web.presenters.live_state import LiveState
from runs.web.presenters.rows import Rows
from runs.web.presenters.timeline import timeline
from runs.web.views.access import Request
from runs.web.views.downloads import output_file
from runs.web.views.paging import page_of
from runs.web.views.tabs import page_context, render_tab

FINDINGS_A_PAGE = 100
BARS_A_PAGE = 500
COST_GROUPS = {"Role": "agent__role", "Model": "model"}


def tree(request: Request, pk: int) -> HttpResponse:
    return _tree_page(request, get_run(request, pk).pk, {})


@vary_on_headers("HX-Request")
def inspector(request: Request, pk: int, agent_id: UUID) -> HttpResponse:
    context = transcript.inspect(load(request, Agent.objects.all(), run_id=pk, pk=agent_id))
    if request.htmx:
        return render(request, "runs/_inspector.html", context)
    return _tree_page(request, pk, context)


def _tree_page(request: Request, pk: int, context: dict[str, Any]) -> HttpResponse:
    live = LiveState(pk)
    agent = context.get("agent")
    top = top_branches(live.rows, live.driven, agent and agent.pk)
    page = page_context(request, live, "tree") | {"branches": fragments.branches(top, pk)}
    return render(request, "runs/tree.html", page | context)


def branches(request: Request, pk: int, node: str) -> HttpResponse:
    run, start = get_run(request, pk), request.GET.get("start", "0")
    if not re.fullmatch("[0-9]{1,9}", start):
        raise BadRequest("start must be a whole number.")
    below = branches_below(Rows(run), is_driven(run), node, int(start))
    return HttpResponse(fragments.branches(below, pk))


def run_timeline(request: Request, pk: int) -> HttpResponse:
    run = get_run(request, pk)
    bars, seconds = timeline(run)
    page = page_of(request, bars, BARS_A_PAGE)
    context = {"page": page, "seconds": seconds, "steps": steps(run), "mask": Mask(run)}
    return render_tab(request, run, "timeline", context)


def run_costs(request: Request, pk: int) -> HttpResponse:
    run = get_run(request, pk)
    tables = [cost_table(title, run.calls.all(), column) for title, column in COST_GROUPS.items()]
    tables.append(cost_table("Wave", run.calls.filter(agent__wave__gt=0), "agent__wave"))
    facts = figures(run)
    context = {"facts": facts, "total": facts.spend, "tables": tables}
    return render_tab(request, run, "costs", context)


def run_report(request: Request, pk: int) -> HttpResponse:
    run = get_run(request, pk)
    paged = partial(page_of, request, size=FINDINGS_A_PAGE)
    content = (
        {"document": document(Contents(run), site="", reword=in_form_words, paged=paged)}
        if run.pipeline == "swarm"
        else {"report": without_escapes("report.md", team_outputs.report(run, in_form_words))}
    )
    return render_tab(request, run, "report", {"files": outputs(run), **content})


def download(request: Request, pk: int, name: str) -> HttpResponse:
    try:
        return output_file(request.user, get_run(request, pk), name)
    except Forbidden as error:
        raise PermissionDenied(str(error)) from None


urlpatterns = [
    path("runs/<int:pk>/", tree, name="run"),
    path("runs/<int:pk>/agents/<uuid:agent_id>/", inspector, name="agent"),
    path("runs/<int:pk>/branches/<slug:node>/", branches, name="run_branches"),
    path("runs/<int:pk>/timeline/", run_timeline, name="run_timeline"),
    path("runs/<int:pk>/costs/", run_costs, name="run_costs"),
    path("runs/<int:pk>/report/", run_report, name="run_report"),
    path("runs/<int:pk>/outputs/<name>", download, name="run_download"),
]
