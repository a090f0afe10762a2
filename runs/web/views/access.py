"""Who may use a view. Every view needs a signed-in user; `requires` asks for more."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django_htmx.middleware import HtmxDetails

from runs.models.accounts import User, UserRole
from runs.web.presenters.reveal import Reveal

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


class Request(HttpRequest):
    """A request as the middleware hands it to a view."""

    user: User
    htmx: HtmxDetails


def reveal_for(request: Request) -> Reveal:
    is_asked = bool(request.GET.get("reveal"))
    if is_asked and not request.user.is_member:
        raise PermissionDenied(
            "Revealing secrets needs the member role. An admin can give it to you."
        )
    return Reveal(is_asked)


def requires(role: UserRole) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.has_role(role):
                raise PermissionDenied(f"This needs the {role} role. An admin can give it to you.")
            return view(request, *args, **kwargs)

        return cast(View, guarded)

    return decorate
