"""What the run page's tabs share: the header, the socket, and a panel that redraws itself."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers

from runs.accounts.run_actions import Action, refusal
from runs.models import Run
from runs.web.presenters.live_state import LiveState
from runs.web.views.access import Request


def page_context(request: Request, live: LiveState, tab: str) -> dict[str, Any]:
    return {
        "run": live.run,
        "parts": live.parts,
        "cursor": live.cursor(),
        "tab": tab,
        "resume_refusal": refusal(request.user, Action.RESUME, live.run),
    }


def render_tab(request: Request, run: Run, tab: str, context: dict[str, Any]) -> HttpResponse:
    panel = f"runs/tabs/{tab}.html"
    if request.htmx:
        response = render(request, panel, {"run": run, **context})
    else:
        page = page_context(request, LiveState(run.pk), tab) | {"panel": panel}
        response = render(request, "runs/tab.html", page | context)
    patch_vary_headers(response, ["HX-Request"])
    return response
