"""Adding a source, its settings, and removing it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from runs.errors import InputError
from runs.models import Source, UserRole
from runs.watching import sources
from runs.web.forms.sources import SourceForm
from runs.web.loaders import get_source
from runs.web.views.access import Request, requires


@requires(UserRole.MEMBER)
def add(request: Request) -> HttpResponse:
    form = SourceForm(request.user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            source = sources.add_source(request.user, form.values(), form.cleaned_data["notes"])
        except sources.SourceExists as exists:
            messages.info(request, str(exists))
            return redirect("source_settings", exists.source.pk)
        except InputError as error:
            form.refuse(error)
        else:
            messages.success(request, f"Added {source}. Run it now, or give it a schedule.")
            return redirect("source_settings", source.pk)
    form.withhold_token()
    return render(request, "sources/add.html", {"form": form})


@requires(UserRole.MEMBER)
def edit(request: Request, pk: int) -> HttpResponse:
    source = get_source(request, pk)
    form = SourceForm(
        request.user,
        request.POST if request.method == "POST" else None,
        initial=sources.settings_of(source) | {"notes": source.notes},
        has_token=bool(source.encrypted_repo),
    )
    if form.is_valid():
        notes, forget = form.cleaned_data["notes"], form.cleaned_data.get("forget_token", False)
        try:
            sources.change_source(source, request.user, form.values(), notes, forget_token=forget)
        except InputError as error:
            form.refuse(error)
        else:
            messages.success(request, "Saved. The next run starts from these settings.")
            return redirect("source_settings", pk)
    form.withhold_token()
    context = {"source": source, "form": form, "why_it_stays": _why_it_stays(request, source)}
    return render(request, "sources/settings.html", context)


@requires(UserRole.MEMBER)
@require_POST
def remove(request: Request, pk: int) -> HttpResponse:
    source = get_source(request, pk)
    label = source.label
    try:
        sources.remove_source(source, request.user)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("source_settings", pk)
    messages.success(request, f"Removed {label}.")
    return redirect("overview")


def _why_it_stays(request: Request, source: Source) -> str:
    try:
        sources.check_removable(source, request.user)
    except InputError as error:
        return str(error)
    return ""


urlpatterns = [
    path("sources/add/", add, name="source_add"),
    path("sources/<int:pk>/settings/", edit, name="source_settings"),
    path("sources/<int:pk>/remove/", remove, name="source_remove"),
]
