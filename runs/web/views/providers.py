"""The admin's pages for model providers."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from runs.engine.llm.known_models import look_up
from runs.engine.llm.presets import CUSTOM, PRESETS
from runs.errors import InputError
from runs.models import Provider, ProviderModel, UserRole
from runs.providers.checks import endpoint_of, list_models, try_out
from runs.web.forms.providers import OverrideForm, ProviderForm
from runs.web.views.access import Request, requires

CHOICES = {**PRESETS, CUSTOM.name: CUSTOM}


@requires(UserRole.ADMIN)
def providers(request: Request) -> HttpResponse:
    context = {"providers": Provider.objects.all(), "presets": CHOICES.values()}
    return render(request, "providers/list.html", context)


@requires(UserRole.ADMIN)
@never_cache
def add(request: Request) -> HttpResponse:
    preset = CHOICES.get(request.GET.get("preset", CUSTOM.name))
    if preset is None:
        raise Http404
    form = ProviderForm(request.POST or None, instance=ProviderForm.starting_from(preset))
    if form.is_valid():
        provider = form.save()
        messages.success(request, f"Added {provider}. Test it, then start a run.")
        return redirect("provider", provider.pk)
    return render(request, "providers/add.html", {"form": form})


@requires(UserRole.ADMIN)
@never_cache
def edit(request: Request, pk: int) -> HttpResponse:
    form = ProviderForm(request.POST or None, instance=get_object_or_404(Provider, pk=pk))
    if form.is_valid():
        messages.success(request, f"Saved {form.save()}.")
        return redirect("provider", pk)
    return _page(request, pk, form=form)


@requires(UserRole.ADMIN)
@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=pk)
    provider.delete()
    messages.success(request, f"Deleted {provider} and its key.")
    return redirect("providers")


@requires(UserRole.ADMIN)
@require_POST
def test(request: Request, pk: int) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=pk)
    context = {"provider": provider, "trial": try_out(provider)}
    return render(request, "providers/_trial.html", context)


@requires(UserRole.ADMIN)
@require_POST
def models(request: Request, pk: int) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=pk)
    try:
        context: dict[str, Any] = {"names": list_models(provider)}
    except InputError as error:
        context = {"error": error}
    return render(request, "providers/_models.html", context)


@requires(UserRole.ADMIN)
@require_POST
def set_override(request: Request, pk: int) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=pk)
    form = OverrideForm(request.POST, prefix="override")
    if not form.is_valid():
        return _page(request, pk, override_form=form)
    # An empty field keeps what is set.
    given = {name: value for name, value in form.cleaned_data.items() if value is not None}
    provider.overrides.update_or_create(
        defaults=given, name=given["name"], service_tier=given["service_tier"]
    )
    return redirect("provider", pk)


@requires(UserRole.ADMIN)
@require_POST
def remove_override(request: Request, pk: int) -> HttpResponse:
    override = get_object_or_404(ProviderModel, pk=pk)
    override.delete()
    return redirect("provider", override.provider_id)


def _page(request: Request, pk: int, **context: Any) -> HttpResponse:
    # Fetched afresh: a form that failed has left what was typed on its own copy.
    provider = get_object_or_404(Provider, pk=pk)
    usual = {
        "provider": provider,
        "published": look_up(endpoint_of(provider), provider.default_model),
        "form": ProviderForm(instance=provider),
        "override_form": OverrideForm(initial={"name": provider.default_model}, prefix="override"),
    }
    return render(request, "providers/edit.html", usual | context)


urlpatterns = [
    path("providers/", providers, name="providers"),
    path("providers/add/", add, name="provider-add"),
    path("providers/<int:pk>/", edit, name="provider"),
    path("providers/<int:pk>/delete/", delete, name="provider-delete"),
    path("providers/<int:pk>/test/", test, name="provider-test"),
    path("providers/<int:pk>/models/", models, name="provider-models"),
    path("providers/<int:pk>/overrides/", set_override, name="override-set"),
    path("providers/overrides/<int:pk>/remove/", remove_override, name="override-remove"),
]
