"""The changes to the catalog that this session may still undo, the latest last."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from django.contrib import messages

from runs.accounts.fleet_access import hidden_members
from runs.errors import InputError
from runs.library import catalog_undo
from runs.library.catalog_checks import BreaksLayer, BreaksMember
from runs.models import Source
from runs.web.views.access import Request

STEPS = "catalog_steps"
MAX_STEPS = 20
NEEDED_ELSEWHERE = "Something that you cannot see depends on this. Ask an admin. Nothing was saved."


@contextmanager
def discreetly(request: Request) -> Iterator[None]:
    """A global change can be refused for the sake of a source that its user must not hear of."""
    try:
        yield
    except BreaksLayer as error:
        if Source.objects.visible_to(request.user).contains(error.source):
            raise
        raise InputError(NEEDED_ELSEWHERE) from None
    except BreaksMember as error:
        if error.member not in hidden_members(request.user):
            raise
        raise InputError(NEEDED_ELSEWHERE) from None


@contextmanager
def undoable(request: Request, title: str, source: Source | None) -> Iterator[None]:
    with discreetly(request), catalog_undo.recording() as rows:
        yield
    if rows:
        step = {
            "id": uuid4().hex,
            "title": title,
            "rows": rows,
            "source": source and source.pk,
            "role": request.user.role,
        }
        request.session[STEPS] = [*request.session.get(STEPS, []), step][-MAX_STEPS:]


def last_step(request: Request) -> dict[str, Any] | None:
    """None once its user has another role, or no longer sees its source."""
    if not (steps := request.session.get(STEPS)):
        return None
    step: dict[str, Any] = steps[-1]
    is_seen = not step["source"] or Source.objects.visible_to(request.user).filter(
        pk=step["source"]
    )
    return step if is_seen and step["role"] == request.user.role else None


def undo_last(request: Request, shown: str) -> None:
    step = last_step(request)
    if not step or step["id"] != shown:
        raise InputError("That is no longer your latest change, so nothing was undone.")
    # A step that is refused is dropped too, or it would block the earlier ones.
    request.session[STEPS] = request.session[STEPS][:-1]
    with discreetly(request):
        catalog_undo.undo(step["rows"])
    messages.success(request, f"Undid {step['title']}.")
