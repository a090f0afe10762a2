"""The list of runs, and the buttons that act on one."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from runs.errors import InputError
from runs.execution import control
from runs.execution.delete import delete_run
from runs.models import Provider, Run, User, UserRole
from runs.web.forms.filters import RunFilter
from runs.web.forms.options import in_form_words
from runs.web.loaders import get_run
from runs.web.presenters.listing import summarise
from runs.web.views.access import Request, requires
from runs.web.views.paging import page_of

PAGE_SIZE = 25


@vary_on_headers("HX-Request")
def run_list(request: Request) -> HttpResponse:
    form = RunFilter(request.user, request.GET)
    visible = Run.objects.visible_to(request.user)
    runs = form.narrow(visible.select_related("source", "user"))
    page = page_of(request, runs, PAGE_SIZE)
    context = {
        "form": form,
        "page": page,
        "rows": summarise(list(page), request.user),
        "is_first_visit": not visible.exists(),
        "has_provider": Provider.objects.exists(),
    }
    return render(request, "runs/_list.html" if request.htmx else "runs/list.html", context)


@requires(UserRole.MEMBER)
@require_POST
def pause(request: Request, pk: int) -> HttpResponse:
    return _act(request, pk, control.pause)


@requires(UserRole.MEMBER)
@require_POST
def cancel(request: Request, pk: int) -> HttpResponse:
    return _act(request, pk, control.cancel)


@requires(UserRole.MEMBER)
@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    return _act(request, pk, delete_run, then="runs")


def _act(
    request: Request, pk: int, action: Callable[[Run, User], None], then: str = ""
) -> HttpResponse:
    run = get_run(request, pk)
    try:
        action(run, request.user)
    except InputError as error:
        messages.error(request, in_form_words(str(error)))
        return redirect(run)
    return redirect(then or run)


urlpatterns = [
    path("runs/", run_list, name="runs"),
    path("runs/<int:pk>/pause/", pause, name="run_pause"),
    path("runs/<int:pk>/cancel/", cancel, name="run_cancel"),
    path("runs/<int:pk>/delete/", delete, name="run_delete"),
]
