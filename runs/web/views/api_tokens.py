"""A user's own tokens for the API."""

from django.forms import modelform_factory
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from runs.models import ApiToken
from runs.web.views.access import Request
from runs.web.views.shown_once import show_once

TokenForm = modelform_factory(ApiToken, fields=["name"])


@never_cache
def tokens(request: Request) -> HttpResponse:
    form = TokenForm(request.POST or None)
    if form.is_valid():
        secret = ApiToken.issue(request.user, form.cleaned_data["name"])
        show_once(request, "Copy this token now. It is not shown again.", secret)
        return redirect("tokens")
    context = {"form": form, "tokens": request.user.api_tokens.all()}
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke(request: Request, pk: int) -> HttpResponse:
    get_object_or_404(request.user.api_tokens, pk=pk).delete()
    return redirect("tokens")


urlpatterns = [
    path("tokens/", tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", revoke, name="token_revoke"),
]
