"""What a team's run changed, and what its agents ask."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import HttpResponseClientRefresh

from runs.engine.code.patches import file_patch
from runs.errors import InputError
from runs.execution import questions
from runs.models import Question, UserRole
from runs.reporting.team_outputs import changed_files
from runs.web.forms.options import in_form_words
from runs.web.loaders import get_run, load
from runs.web.views.access import Request, requires
from runs.web.views.tabs import render_tab

LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}
MAX_LINES_SHOWN = 2000


def changes(request: Request, pk: int) -> HttpResponse:
    run, diffs = get_run(request, pk), {}
    for name, (old, new) in changed_files(run).items():
        _, start, hunks = file_patch(name, old, new).decode(errors="replace").partition("\n@@")
        lines = (start + hunks).strip("\n").split("\n")
        diffs[name] = [(LINE_KINDS.get(line[:1], ""), line.rstrip("\r")) for line in lines]
    return render_tab(request, run, "changes", {"diffs": diffs, "limit": MAX_LINES_SHOWN})


@vary_on_headers("HX-Request")
def inbox(request: Request) -> HttpResponse:
    template = "runs/_inbox.html" if request.htmx else "runs/inbox.html"
    waiting, run = questions.unanswered().visible_to(request.user), request.GET.get("run", "")
    shown = waiting.filter(run_id=int(run)) if run.isdecimal() else waiting
    return render(request, template, {"questions": shown})


@requires(UserRole.MEMBER)
@require_POST
def answer(request: Request, pk: UUID) -> HttpResponse:
    question = load(request, Question.objects.all(), pk=pk)
    text, approves = request.POST.get("answer", ""), "approve" in request.POST
    try:
        questions.answer(question, request.user, text, approves)
    except InputError as error:
        messages.error(request, in_form_words(str(error)))
    return HttpResponseClientRefresh()


urlpatterns = [
    path("runs/<int:pk>/changes/", changes, name="run_changes"),
    path("inbox/", inbox, name="inbox"),
    path("questions/<uuid:pk>/", answer, name="answer"),
]
