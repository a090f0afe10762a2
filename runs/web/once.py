"""Every form acts once: a double click, a reload or Back gets the first answer again.

Django masks the CSRF token afresh for each page, so the token, the address and what was filled in
together name one act. A script names its own with an `Idempotency-Key` header.
"""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from hashlib import sha256
from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db import DatabaseError
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from runs.models import Submission
from runs.models.secrets import decrypt, encrypt
from runs.web.views.access import Request

KEPT_FOR = timedelta(days=7)
# A repeat within this time is a double click, whose user never saw the first answer.
DOUBLE_CLICK = timedelta(seconds=5)
WAIT_SECONDS = 60
POLL_SECONDS = 0.05
SENT_BEFORE = "That form had been sent already, so nothing was done again."
# By key, when each submission began that did not act, and that a failing database could not delete.
_left_behind: dict[str, datetime] = {}


class ActOnceMiddleware(MiddlewareMixin):
    """It calls the view itself, so it comes last.

    A browser drops its first request at the second click, and Django then cancels whatever is
    awaited. Within one synchronous call, the view's answer is recorded all the same.
    """

    def process_view(
        self,
        request: Request,
        view: Callable[..., HttpResponse],
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> HttpResponse | None:
        if not (key := _key_of(request)):
            return None
        Submission.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
        _forget(key)
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            submission, is_first = Submission.objects.get_or_create(key=key)
            if is_first:
                return _act(request, submission, partial(view, request, *args, **kwargs))
            if submission.answer:
                return _repeat(request, submission)
            time.sleep(POLL_SECONDS)
        return render(request, "409.html", status=409)


def _key_of(request: Request) -> str | None:
    if request.method != "POST" or not request.user.is_authenticated:
        return None
    # A preview by htmx carries its form's token too, and is no act.
    is_whole_form = not request.htmx or request.htmx.boosted
    token = request.POST.get("csrfmiddlewaretoken") if is_whole_form else None
    if not (name := request.headers.get("Idempotency-Key") or token):
        return None
    files = [_digest(upload) for name in request.FILES for upload in request.FILES.getlist(name)]
    act = [request.user.pk, name, request.get_full_path(), sorted(request.POST.lists()), files]
    return sha256(json.dumps(act).encode()).hexdigest()


def _digest(upload: UploadedFile) -> str:
    digest = sha256(upload.read()).hexdigest()
    upload.seek(0)
    return digest


def _act(
    request: Request, submission: Submission, view: Callable[[], HttpResponse]
) -> HttpResponse:
    has_acted = False
    try:
        response = view()
        # A form that comes back in place of a redirect was refused, and may be sent again.
        is_script = "Idempotency-Key" in request.headers
        has_acted = response.has_header("Location") or (is_script and response.status_code < 400)
    finally:
        if not has_acted:
            _left_behind[submission.key] = submission.created_at
            _forget(submission.key)
    if has_acted:
        said = [(message.level, str(message)) for message in messages.get_messages(request)]
        _say(request, said)  # Reading them used them up.
        answer = [response.status_code, dict(response.headers), response.text, said]
        submission.answer = encrypt(json.dumps(answer))
        # The user must hear that it was done, even if a repeat can no longer be answered.
        with suppress(DatabaseError):
            submission.save()
    return response


def _forget(key: str) -> None:
    """Lets a form that did not act be sent again."""
    if began := _left_behind.get(key):
        Submission.objects.filter(key=key, created_at=began).delete()
        _left_behind.pop(key, None)


def _repeat(request: Request, submission: Submission) -> HttpResponse:
    status, headers, text, said = json.loads(decrypt(submission.answer))
    if "Location" not in headers:
        return HttpResponse(text, status=status, headers=headers)
    is_double_click = timezone.now() - submission.created_at < DOUBLE_CLICK
    _say(request, said if is_double_click else [(messages.INFO, SENT_BEFORE)])
    return HttpResponseRedirect(headers["Location"])


def _say(request: Request, said: Sequence[tuple[int, str]]) -> None:
    for level, text in said:
        messages.add_message(request, level, text)
