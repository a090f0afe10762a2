"""People's answers to what agents ask."""

from django.db import transaction

from runs.accounts.run_actions import Action, authorize
from runs.errors import InputError
from runs.execution import control
from runs.execution.events import announce
from runs.models import Question, Run, User
from runs.models.sources import OfSourceQuerySet
from runs.models.storable import storable


def unanswered() -> OfSourceQuerySet[Question]:
    waiting = Question.objects.filter(is_answered=False, run__status__in=Run.UNFINISHED)
    return waiting.select_related("agent", "run__source").order_by("asked_at")


@transaction.atomic
def answer(
    question: Question, user: User | None, text: str, approves: bool, in_terminal: bool = False
) -> None:
    """The run is queued again once none of its questions is left."""
    # Its owner takes this lock too before it decides to wait, so no answer slips between.
    run = Run.objects.locked().get(pk=question.run_id)
    authorize(user, Action.ANSWER, run)
    author = user.username if user else "the terminal"
    if not (question.tool or text.strip()):
        raise InputError("Write an answer first.")
    if (
        not unanswered()
        .filter(pk=question.pk)
        .update(is_answered=True, is_approved=approves, answer=storable(text), answered_by=author)
    ):
        raise InputError("That question was already answered, or its run has ended.")
    announce(run.pk)
    if run.status == Run.Status.WAITING and not unanswered().filter(run=run).exists():
        control.carry_on(run, user, in_terminal=in_terminal)
