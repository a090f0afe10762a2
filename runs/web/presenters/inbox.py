"""What waits for a person."""

from typing import Any

from runs.cases import notices
from runs.execution import questions
from runs.models import Case, User
from runs.models.cases import CaseQuerySet
from runs.models.sources import label_sources
from runs.reporting.masking import masked_titles
from runs.watching.review_choices import waiting_reviews

MAX_SHOWN = 50


def waiting_count(user: User) -> int:
    """Of every kind of item that the Inbox shows this user."""
    asked = questions.unanswered().visible_to(user)
    kinds = (asked, waiting_reviews(user), notices.standing(user), _overdue(user))
    return sum(items.count() for items in kinds)


def about_reviews(user: User) -> dict[str, Any]:
    """Oldest first, so that a new one does not move the buttons."""
    waiting = waiting_reviews(user)
    shown = list(waiting.select_related("repository__host").order_by("pk")[:MAX_SHOWN])
    return {"reviews": shown, "more_reviews": waiting.count() - len(shown)} if shown else {}


def about_cases(user: User) -> dict[str, Any]:
    """The newest notices, and the user's cases that are longest overdue."""
    standing, late = notices.standing(user), _overdue(user)
    told = list(standing.select_related("entry__case__source").order_by("-pk")[:MAX_SHOWN])
    overdue = list(
        late.with_due_date().select_related("source").order_by("due_at", "pk")[:MAX_SHOWN]
    )
    if not (cases := [*overdue, *(notice.entry.case for notice in told)]):
        return {}
    titles = masked_titles(case.pk for case in cases)
    for case in cases:
        case.title = titles.get(case.pk, "")
    label_sources((case.source for case in cases), user)
    return {
        "notices": told,
        "more_notices": standing.count() - len(told),
        "overdue": overdue,
        "more_overdue": late.count() - len(overdue),
    }


def _overdue(user: User) -> CaseQuerySet:
    return Case.objects.visible_to(user).filter(assignee=user).overdue()
