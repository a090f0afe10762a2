"""The admin's page of accounts, and of the places that members may reach."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from runs.accounts import launch_policy, users
from runs.errors import InputError
from runs.models import AllowedPlace, User, UserRole
from runs.web.forms.accounts import AccessForm, NewUserForm, PlaceForm
from runs.web.views.access import Request, requires
from runs.web.views.shown_once import show_once


@requires(UserRole.ADMIN)
@never_cache
def user_list(request: Request) -> HttpResponse:
    form = NewUserForm(request.POST or None)
    if form.is_valid():
        try:
            user = users.add_user(form.cleaned_data["username"], form.cleaned_data["role"])
        except InputError as error:
            form.add_error("username", str(error))
        else:
            return _show_link(request, user)
    return _page(request, user_form=form)


@requires(UserRole.ADMIN)
@require_POST
def change_access(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    form = AccessForm(request.POST)
    if not form.is_valid():
        messages.error(request, "Choose one of the roles.")
        return redirect("users")
    try:
        users.change_access(user, **form.cleaned_data)
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"Saved {user}.")
    request.user.refresh_from_db()
    return redirect("users" if request.user.is_admin else "overview")


@requires(UserRole.ADMIN)
@never_cache
@require_POST
def issue_link(request: Request, pk: int) -> HttpResponse:
    return _show_link(request, get_object_or_404(User, pk=pk, is_active=True))


@requires(UserRole.ADMIN)
@require_POST
def allow_place(request: Request) -> HttpResponse:
    form = PlaceForm(request.POST)
    if form.is_valid():
        try:
            place = launch_policy.allow(form.cleaned_data["location"])
        except InputError as error:
            form.add_error("location", str(error))
        else:
            messages.success(request, f"Members may now run on {place}.")
            return redirect("users")
    return _page(request, place_form=form)


@requires(UserRole.ADMIN)
@require_POST
def remove_place(request: Request, pk: int) -> HttpResponse:
    place = get_object_or_404(AllowedPlace, pk=pk)
    place.delete()
    messages.success(request, f"Removed {place}.")
    return redirect("users")


def _show_link(request: Request, user: User) -> HttpResponse:
    link = users.sign_in_link(user, site=request.build_absolute_uri("/").rstrip("/"))
    advice = f"Send this link to {user}. It signs them in once, within an hour."
    show_once(request, f"{advice} It is not shown again.", link)
    return redirect("users")


def _page(request: Request, **context: Any) -> HttpResponse:
    usual = {
        "accounts": User.objects.prefetch_related("groups"),
        "roles": UserRole.choices,
        "places": AllowedPlace.objects.all(),
        "user_form": NewUserForm(),
        "place_form": PlaceForm(),
    }
    return render(request, "accounts/users.html", usual | context)


urlpatterns = [
    path("users/", user_list, name="users"),
    path("users/<int:pk>/access/", change_access, name="user-access"),
    path("users/<int:pk>/link/", issue_link, name="user-link"),
    path("users/places/", allow_place, name="place-allow"),
    path("users/places/<int:pk>/remove/", remove_place, name="place-remove"),
]
