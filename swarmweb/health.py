import time

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from swarmweb.unavailable import RETRY_AFTER
from swarmweb.write_check import why_unwritable

# Anyone may ask, and each check takes SQLite's only write lock.
REMEMBERED_SECONDS = 1.0
_written_at = float("-inf")


@login_not_required
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    global _written_at
    if time.monotonic() - _written_at >= REMEMBERED_SECONDS:
        if outage := why_unwritable():
            answer = {"status": "no database", "detail": str(outage.kind)}
            return JsonResponse(answer, status=503, headers=RETRY_AFTER)
        _written_at = time.monotonic()
    return JsonResponse({"status": "ok"})
