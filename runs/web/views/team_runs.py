"""What a team's run changed, and what its agents ask."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.html import escape
from django.views.decorators.http import require_POST
from django_htmx.http import reswap, retarget

from runs.errors import InputError
from runs.execution import questions
from runs.models import Question, UserRole
from runs.web.forms.options import in_form_words
from runs.web.loaders import get_run, load
from runs.web.presenters.changes import own_diffs, remote_changes
from runs.web.presenters.publications import offers_of_fix
from runs.web.views.access import Request, requires, reveal_for
from runs.web.views.tabs import render_tab

MAX_LINES_SHOWN = 2000


def changes(request: Request, pk: int) -> HttpResponse:
    run, reveal = get_run(request, pk), reveal_for(request)
    context = {
        "diffs": own_diffs(run, reveal),
        "remotes": remote_changes(run, request.user),
        "offers": offers_of_fix(run),
        "limit": MAX_LINES_SHOWN,
        "reveal": reveal,
    }
    return render_tab(request, run, "changes", context)


@requires(UserRole.MEMBER)
@require_POST
def answer(request: Request, pk: UUID) -> HttpResponse:
    question = load(request, Question.objects.all(), pk=pk)
    text, approves = request.POST.get("answer", ""), "approve" in request.POST
    try:
        questions.answer(question, request.user, text, approves)
    except InputError as error:
        if request.htmx:
            return HttpResponse(escape(in_form_words(str(error))))
        messages.error(request, in_form_words(str(error)))
    if not request.htmx:
        return redirect("inbox")
    # Only this item goes, so that what was typed in the others stays.
    return retarget(reswap(HttpResponse(), "delete"), f"#question-{pk}")


urlpatterns = [
    path("runs/<int:pk>/changes/", changes, name="run_changes"),
    path("questions/<uuid:pk>/", answer, name="answer"),
]
