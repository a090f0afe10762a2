from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from swarmweb.unavailable import RETRY_AFTER
from swarmweb.write_check import why_unwritable


@login_not_required
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    if outage := why_unwritable():
        answer = {"status": "no database", "detail": str(outage.kind)}
        return JsonResponse(answer, status=503, headers=RETRY_AFTER)
    return JsonResponse({"status": "ok"})
