"""What waits for the user: agents' questions, pull requests to approve, and news of cases."""

import re
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from runs.execution import questions
from runs.models import Notice
from runs.reporting.masking import Mask
from runs.web.presenters.inbox import about_cases, about_reviews
from runs.web.views.access import Request


@vary_on_headers("HX-Request")
def inbox(request: Request) -> HttpResponse:
    template = "runs/_inbox.html" if request.htmx else "runs/inbox.html"
    waiting, run = questions.unanswered().visible_to(request.user), request.GET.get("run", "")
    shown = waiting.filter(run_id=int(run)) if run.isdecimal() else waiting
    masks = {run: Mask(run) for run in {question.run for question in shown}}
    context: dict[str, Any] = {} if run else about_cases(request.user) | about_reviews(request.user)
    return render(request, template, context | {"questions": [(q, masks[q.run]) for q in shown]})


@require_POST
def clear(request: Request) -> HttpResponse:
    """One notice, or all up to the newest that the page showed."""
    own = Notice.objects.visible_to(request.user).filter(user=request.user)
    for name, lookup in (("notice", "pk"), ("up_to", "pk__lte")):
        if re.fullmatch(r"[0-9]{1,18}", number := request.POST.get(name, "")):
            own.filter(**{lookup: number}).delete()
    return redirect("inbox")


urlpatterns = [
    path("inbox/", inbox, name="inbox"),
    path("inbox/clear/", clear, name="inbox_clear"),
]
