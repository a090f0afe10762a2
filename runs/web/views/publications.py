"""Open an issue, and Open a pull request."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from runs.errors import InputError
from runs.models import Case, Publication, Run, UserRole
from runs.watching.publishing.asking import ask
from runs.web.loaders import load
from runs.web.presenters.publications import offer_of
from runs.web.views.access import Request, requires


@requires(UserRole.MEMBER)
@require_POST
def open_issue(request: Request, pk: int) -> HttpResponse:
    case = load(request, Case.objects.all(), pk=pk)
    _ask(request, case)
    return redirect(reverse("source_findings", args=[case.source_id], query={"case": pk}))


@requires(UserRole.MEMBER)
@require_POST
def open_pull_request(request: Request, pk: int) -> HttpResponse:
    fix = load(request, Run.objects.exclude(fixing=None), pk=pk)
    assert fix.fixing
    _ask(request, fix.fixing, fix)
    return redirect("run_changes", pk)


def state(request: Request, pk: UUID) -> HttpResponse:
    offer = offer_of(load(request, Publication.objects.all(), pk=pk))
    return render(request, "publications/_state.html", {"offer": offer})


def _ask(request: Request, case: Case, fix: Run | None = None) -> None:
    try:
        ask(request.user, case, fix, was_warned="details_in_public" in request.POST)
    except InputError as error:
        messages.error(request, str(error))


urlpatterns = [
    path("cases/<int:pk>/issue/", open_issue, name="case_issue"),
    path("runs/<int:pk>/pull-request/", open_pull_request, name="run_pull_request"),
    path("publications/<uuid:pk>/", state, name="publication"),
]
