"""What waits for a person."""

from runs.execution import questions
from runs.models import User


def waiting_count(user: User) -> int:
    """Of every kind of item that the Inbox shows this user."""
    return questions.unanswered().visible_to(user).count()
