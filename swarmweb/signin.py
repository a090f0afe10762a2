"""Signing in by password or by a one-time link, and choosing a password."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from runs.accounts import users
from runs.models import User
from runs.web.views.access import Request

# A session key. A link is how someone who forgot their password gets to choose another.
MAY_RESET_UNTIL = "may_reset_until"
RESET_WINDOW = timedelta(minutes=15)
SSO_SESSION = timedelta(hours=12)


def start_session(request: HttpRequest, user: User) -> None:
    login(request, user)
    if user.uses_sso:
        # Only at a sign-in can the provider say that someone has left.
        request.session.set_expiry(SSO_SESSION)


def _count_attempt(username: str) -> None:
    if not users.admit_attempt(username):
        minutes = users.SIGN_IN_WINDOW.seconds // 60
        raise ValidationError(
            f"Too many wrong passwords. Wait {minutes} minutes, or ask an admin for a link."
        )


class ThrottledSignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        username = self.cleaned_data["username"]
        _count_attempt(username)
        cleaned = super().clean()
        users.forget_attempts(username)
        return cleaned


class ThrottledPasswordChangeForm(PasswordChangeForm):
    def clean_old_password(self) -> str:
        username = self.user.get_username()
        _count_attempt(username)
        password = super().clean_old_password()
        users.forget_attempts(username)
        return password


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only the button uses the link up, because chat and mail programs fetch links unasked."""
    is_pressed = request.method == "POST"
    user = User.redeem_link_token(token) if is_pressed else User.link_holders(token).first()
    if user is None:
        if request.user.is_authenticated:
            return redirect("overview")
        messages.error(request, "That link has been used already, or has expired.")
        return redirect("sign-in")
    if not is_pressed:
        return render(request, "accounts/sign_in_link.html", {"holder": user})
    start_session(request, user)
    if user.uses_sso:
        return redirect("runs")
    request.session[MAY_RESET_UNTIL] = (timezone.now() + RESET_WINDOW).timestamp()
    # An admin gets a link at every start. Anyone else needs a password to come back.
    return redirect("overview" if user.is_admin or user.has_usable_password() else "password")


def change_password(request: Request) -> HttpResponse:
    user = request.user
    if user.uses_sso:
        # A password would go on working after the provider had shut them out.
        return render(request, "accounts/no_password.html", status=403 if request.POST else 200)
    may_reset = timezone.now().timestamp() < request.session.get(MAY_RESET_UNTIL, 0)
    needs_old = user.has_usable_password() and not may_reset
    form_class = ThrottledPasswordChangeForm if needs_old else SetPasswordForm
    form = form_class(user, request.POST or None)
    form.fields["new_password1"].help_text = "At least 8 characters, and not a common one."
    form.fields["new_password2"].help_text = ""
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    is_reset = user.has_usable_password() and not needs_old
    form.save()
    if is_reset:
        users.revoke_tokens(user)
    update_session_auth_hash(request, user)
    request.session.pop(MAY_RESET_UNTIL, None)
    users.forget_attempts(user.username)
    messages.success(request, "Your password is set." + " Your API tokens are revoked." * is_reset)
    return redirect("overview")
