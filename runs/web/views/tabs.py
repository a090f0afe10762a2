"""What the run page's tabs share: the header, the socket, and a panel that redraws itself."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.cache import patch_vary_headers

from runs.models import Run
from runs.web.presenters.live_state import LiveState
from runs.web.views.access import Request


def get_run(pk: int, **conditions: Any) -> Run:
    return get_object_or_404(Run.objects.select_related("source", "snapshot"), pk=pk, **conditions)


def page_context(live: LiveState, tab: str) -> dict[str, Any]:
    return {"run": live.run, "parts": live.parts, "cursor": live.cursor(), "tab": tab}


def render_tab(request: Request, run: Run, tab: str, context: dict[str, Any]) -> HttpResponse:
    panel = f"runs/tabs/{tab}.html"
    if request.htmx:
        response = render(request, panel, {"run": run, **context})
    else:
        page = page_context(LiveState(run.pk), tab) | {"panel": panel}
        response = render(request, "runs/tab.html", page | context)
    patch_vary_headers(response, ["HX-Request"])
    return response
