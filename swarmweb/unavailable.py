"""What a request is answered while the database is locked, full or away. It uses no database."""

import sys
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from runs.outages import outage_in

RETRY_AFTER = {"Retry-After": "10"}


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's last resort, so it hears of errors in middleware and in templates too."""
    return _unavailable(request) or defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django takes a session that cannot be saved for one that was deleted."""
    return _unavailable(request) or defaults.bad_request(request, exception)


def _unavailable(request: HttpRequest) -> HttpResponse | None:
    if not (outage := outage_in(sys.exception())):
        return None
    words, headers = str(outage.kind), RETRY_AFTER | {"Cache-Control": "no-store"}
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": words, "field": None}, status=503, headers=headers)
    if "HX-Request" in request.headers or "Idempotency-Key" in request.headers:
        return HttpResponse(words, "text/plain; charset=utf-8", status=503, headers=headers)
    # With no request, so that nothing asks who is signed in.
    page = render_to_string("503.html", {"kind": outage.kind})
    return HttpResponse(page, status=503, headers=headers)


def limit_lock_waits(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """For the site's process. PostgreSQL would keep a request waiting for ever; SQLite does not."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET lock_timeout = '20s'")
