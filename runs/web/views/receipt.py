"""What a run sent, and where."""

from django.http import HttpResponse
from django.urls import path, reverse

from runs.reporting.receipt import sent
from runs.web.loaders import get_run
from runs.web.views.access import Request
from runs.web.views.coverage import LINES_A_PAGE, source_page
from runs.web.views.paging import page_of
from runs.web.views.tabs import render_tab

FILES_A_PAGE = 100


def run_sent(request: Request, pk: int) -> HttpResponse:
    run = get_run(request, pk)
    if run.snapshot and (name := request.GET.get("path")):
        # A team has no coverage tab to show its files.
        source = source_page(request, run, name)
        state = "as it was before the run" if source["lines"] else "it had no lines before the run"
        if run.snapshot.is_pruned and not source["lines"]:
            state = "not stored"
        return render_tab(request, run, "file", source | {"file": {"path": name, "state": state}})
    receipt = sent(run)
    rows = [(to["address"], file) for to in receipt["addresses"] for file in to["files"]]
    page = page_of(request, rows, FILES_A_PAGE)
    files = [
        {
            "address": address,
            "path": file["path"],
            "ranges": [(a, b, (a - 1) // LINES_A_PAGE + 1) for a, b in file["ranges"]],
        }
        for address, file in page
    ]
    file_view = reverse("run_coverage" if run.pipeline == "swarm" else "run_sent", args=[pk])
    context = {**receipt, "run": run, "page": page, "files": files, "file_view": file_view}
    return render_tab(request, run, "sent", context)


urlpatterns = [path("runs/<int:pk>/sent/", run_sent, name="run_sent")]
