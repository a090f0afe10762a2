"""What a run has read: the map, and one file."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.urls import path

from runs.models import Finding, Run
from runs.models.findings import outcome
from runs.reporting.counts import CLOSED, unless_closed
from runs.reporting.coverage import file_coverage
from runs.reporting.masking import Mask
from runs.web.loaders import get_swarm
from runs.web.presenters import treemap
from runs.web.presenters.reveal import ShownFiles
from runs.web.views.access import Request, reveal_for
from runs.web.views.paging import page_of
from runs.web.views.tabs import render_tab

LINES_A_PAGE = 2000
ENTRIES_A_MAP = 400


def coverage_map(request: Request, pk: int) -> HttpResponse:
    run, folder = get_swarm(request, pk), request.GET.get("path", "")
    if folder and not folder.endswith("/"):
        return _file(request, run, folder)
    files = file_coverage(run, folder)
    findings = Counter(_open_findings(run).order_by().values_list("path", flat=True))
    not_read, mask = defaultdict(list), Mask(run)
    for file in files:
        if file.reason:
            not_read[file.state, mask(file.reason)].append(file.path)
    page = page_of(request, treemap.entries_of(files, folder), ENTRIES_A_MAP)
    context = {
        "page": page,
        "folder": folder,
        "maps": [
            (screen, box, treemap.treemap(list(page), findings, box))
            for screen, box in treemap.SCREENS.items()
        ],
        "not_read": sorted(not_read.items(), reverse=True),
        "carried_since": min((f.carried_since for f in files if f.carried_since), default=None),
    }
    return render_tab(request, run, "coverage", context)


def _open_findings(run: Run) -> QuerySet[Finding]:
    word = unless_closed(outcome(), run)
    return run.findings.standing().alias(word=word).exclude(word__in=CLOSED)


def source_page(request: Request, run: Run, name: str) -> dict[str, Any]:
    files = ShownFiles(run, [name], reveal := reveal_for(request))
    page = page_of(request, range(files.line_count(name)), LINES_A_PAGE)
    lines = files.listing(name, page.start_index(), page.end_index())
    return {"page": page, "lines": lines, "reveal": reveal}


def _file(request: Request, run: Run, name: str) -> HttpResponse:
    file = next((file for file in file_coverage(run, name) if file.path == name), None)
    if file is None:
        raise Http404
    unread = {line for span in file.unread for line in range(span.start, span.end + 1)}
    mask, findings = Mask(run), run.findings.claimed().filter(path=name).order_by("line")
    context = source_page(request, run, name) | {
        "mask": mask,
        "file": file,
        "unread": unread,
        "reads": run.reads.filter(path=name).select_related("agent").order_by("start"),
        "findings": [
            (finding, mask(finding.title, finding)) for finding in findings.select_related("case")
        ],
    }
    return render_tab(request, run, "file", context)


urlpatterns = [path("runs/<int:pk>/coverage/", coverage_map, name="run_coverage")]
