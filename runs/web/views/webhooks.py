"""Where a git host says that something has happened. Its signature stands in for a session."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from runs.errors import InputError
from runs.hosts.webhooks import is_signed, wake
from runs.models import GitHost

MAX_BODY_BYTES = 256_000


@login_not_required
@csrf_exempt
@require_POST
def webhook(request: HttpRequest, pk: int) -> HttpResponse:
    if len(body := request.read(MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
        return _refusal(413, f"The request is over the limit of {MAX_BODY_BYTES:,} bytes.")
    host = GitHost.objects.filter(pk=pk).first()
    if not (host and is_signed(host, request.headers, body)):
        return _refusal(403, "The request is not signed with this webhook's secret.")
    try:
        wake(host, body)
    except InputError as error:
        return _refusal(400, str(error))
    return HttpResponse(status=204)


def _refusal(status: int, reason: str) -> HttpResponse:
    return HttpResponse(reason, status=status, content_type="text/plain")


urlpatterns = [path("hosts/<int:pk>/webhook/", webhook, name="host_webhook")]
