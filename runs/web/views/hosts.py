"""The admin's pages for git hosts."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from runs.errors import InputError
from runs.hosts.checks import asking
from runs.hosts.webhooks import renew_secret
from runs.models import GitHost, UserRole
from runs.watching.picking import unlink
from runs.web.forms.hosts import HostForm
from runs.web.views.access import Request, requires
from runs.web.views.shown_once import show_once


@requires(UserRole.ADMIN)
def hosts(request: Request) -> HttpResponse:
    rows = GitHost.objects.annotate(picked=Count("repositories")).order_by("url")
    return render(request, "hosts/list.html", {"hosts": rows})


@requires(UserRole.ADMIN)
@never_cache
def add(request: Request) -> HttpResponse:
    form = HostForm(request.POST or None)
    if form.is_valid():
        host = form.save()
        messages.success(request, f"Connected {host}. Test it, then pick repositories.")
        return redirect("host", host.pk)
    return render(request, "hosts/add.html", {"form": form})


@requires(UserRole.ADMIN)
@never_cache
def edit(request: Request, pk: int) -> HttpResponse:
    form = HostForm(request.POST or None, instance=get_object_or_404(GitHost, pk=pk))
    if form.is_valid():
        messages.success(request, f"Saved {form.save()}.")
        return redirect("host", pk)
    # Fetched afresh: a form that failed has left what was typed on its own copy.
    host, hook = get_object_or_404(GitHost, pk=pk), reverse("host_webhook", args=[pk])
    context = {
        "host": host,
        "form": form,
        "picked": host.repositories.order_by("name").select_related("source"),
        "webhook": request.build_absolute_uri(settings.SITE_URL + hook),
    }
    return render(request, "hosts/edit.html", context)


@requires(UserRole.ADMIN)
@require_POST
def test(request: Request, pk: int) -> HttpResponse:
    try:
        with asking(get_object_or_404(GitHost, pk=pk)) as adapter:
            missing = adapter.missing_permissions()
            context: dict[str, Any] = (
                {"missing": missing} if missing else {"account": adapter.account}
            )
    except InputError as error:
        context = {"error": error}
    return render(request, "hosts/_trial.html", context)


@requires(UserRole.ADMIN)
@require_POST
def new_secret(request: Request, pk: int) -> HttpResponse:
    secret = renew_secret(get_object_or_404(GitHost, pk=pk))
    show_once(request, "Give this secret to the host's webhook. It is shown only once.", secret)
    return redirect("host", pk)


@requires(UserRole.ADMIN)
@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    host = get_object_or_404(GitHost, pk=pk)
    unlink(host.repositories.all())
    host.delete()
    messages.success(request, f"Disconnected {host}, and deleted its token.")
    return redirect("hosts")


@requires(UserRole.ADMIN)
@require_POST
def unlink_repository(request: Request, pk: int, source_id: int) -> HttpResponse:
    row = get_object_or_404(GitHost, pk=pk).repositories.filter(pk=source_id)
    name = get_object_or_404(row).name
    unlink(row)
    messages.success(request, f"Unlinked {name}. Its source, runs and cases stay.")
    return redirect("host", pk)


urlpatterns = [
    path("hosts/", hosts, name="hosts"),
    path("hosts/add/", add, name="host_add"),
    path("hosts/<int:pk>/", edit, name="host"),
    path("hosts/<int:pk>/test/", test, name="host_test"),
    path("hosts/<int:pk>/secret/", new_secret, name="host_secret"),
    path("hosts/<int:pk>/delete/", delete, name="host_delete"),
    path("hosts/<int:pk>/unlink/<int:source_id>/", unlink_repository, name="host_unlink"),
]
