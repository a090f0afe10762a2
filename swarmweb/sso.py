"""Single sign-on. allauth speaks OpenID Connect; the accounts and every page are our own."""

import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.providers.openid_connect import views as openid
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from runs.accounts import sso
from runs.errors import InputError
from swarmweb.signin import start_session

log = logging.getLogger(__name__)

PROVIDER_ID = "sso"
# allauth lets these out when the provider is down, or answers with something else than OpenID.
PROVIDER_FAULTS = (OSError, ValueError, LookupError, TypeError, AttributeError)


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """Both hooks end the request, so allauth never gets to its sign-up or its error pages."""

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        provider = settings.OIDC
        assert provider
        answers = sociallogin.account.extra_data
        claims = answers["id_token"] | answers["userinfo"]
        if claims["sub"] != answers["id_token"]["sub"]:
            raise ValueError("The user info and the ID token are about different people.")
        try:
            user = sso.admit(
                provider.issuer, claims, provider.groups_claim, provider.groups_by_role
            )
        except InputError as error:
            log.warning("Single sign-on refused %r: %s", claims["sub"], error)
            raise ImmediateHttpResponse(_failure(request, str(error), 403)) from error
        start_session(request, user)
        raise ImmediateHttpResponse(redirect(sociallogin.state["next"]))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, *, exception: Exception | None, **_: Any
    ) -> NoReturn:
        if exception:
            page = _provider_fault(request, exception)
        elif "error" not in request.GET:
            why = "That sign-in has expired, was used already, or began in another browser."
            page = _failure(request, why, 400)
        else:
            said = [request.GET.get(name, "") for name in ("error", "error_description")]
            log.warning("The single sign-on provider refused a sign-in: %r, %r", *said)
            page = _failure(request, "The provider refused the sign-in, or you cancelled it.", 403)
        raise ImmediateHttpResponse(page)


@login_not_required
@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    next_url = request.GET.get("next", "")
    if not (next_url.startswith("/") and url_has_allowed_host_and_scheme(next_url, None)):
        next_url = settings.LOGIN_REDIRECT_URL
    # Any site can link here, and must not be able to switch someone to their other account.
    if request.user.is_authenticated:
        return redirect(next_url)
    provider = get_adapter().get_provider(request, PROVIDER_ID)
    try:
        response: HttpResponse = provider.redirect(request, "login", next_url)
    except PROVIDER_FAULTS as error:
        return _provider_fault(request, error)
    return response


@login_not_required
@never_cache
@require_GET
def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = openid.callback(request, provider_id)
    except PROVIDER_FAULTS as error:
        return _provider_fault(request, error)
    return response


def _provider_fault(request: HttpRequest, error: Exception) -> HttpResponse:
    log.warning("Single sign-on failed: %r (%r)", error, error.__cause__)
    why = "The provider is down, or does not accept this site. The server's log has the detail."
    # Not 502, which some proxies replace with a page of their own.
    return _failure(request, why, 503)


def _failure(request: HttpRequest, reason: str, status: int) -> HttpResponse:
    return render(request, "accounts/sso_failed.html", {"reason": reason}, status=status)


urlpatterns = [
    path("", start, name="sso"),
    # allauth finds the redirect URI by this name and argument.
    path("callback/", finish, {"provider_id": PROVIDER_ID}, name="openid_connect_callback"),
]
