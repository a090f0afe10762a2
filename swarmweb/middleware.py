"""The gates in front of every page and every socket."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from channels.middleware import BaseMiddleware
from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(  # type: ignore[override]
        self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]
    ) -> HttpResponseBase:
        if not any(name in request.headers for name in ("HX-Request", "Idempotency-Key")):
            return super().handle_no_permission(request, view_func)
        # A script would follow a redirect, and put the sign-in page in a corner of this one.
        return HttpResponse("Your session has ended. Sign in again.", status=401)


class SocketAuthMiddleware(BaseMiddleware):
    """Lets a socket through only for a signed-in user on one of our own pages.

    Channels' validator would accept any port of an allowed host, such as another app on localhost.
    """

    async def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        if scope["user"].is_authenticated and _is_same_origin(dict(scope["headers"])):
            return await super().__call__(scope, receive, send)
        await receive()
        return await send({"type": "websocket.close"})


def _is_same_origin(headers: dict[bytes, bytes]) -> bool:
    origin = headers.get(b"origin", b"").decode("latin-1")
    host = headers.get(b"host", b"").decode("latin-1")
    return bool(origin) and (origin == settings.SITE_URL or urlsplit(origin).netloc == host)
