"""People's decisions about cases: each is logged, can be undone, and overwrites nothing unseen."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from runs.cases import notices
from runs.errors import InputError
from runs.models import Case, CaseLog, Source, User

MAX_DISMISSALS = 30
MAX_DISMISSAL_CHARS = 300


class Conflict(InputError):
    """Someone else changed the case first."""


@transaction.atomic
def decide(
    user: User, versions: Mapping[int, int], values: Mapping[str, Any], comment: str = ""
) -> UUID:
    """Change all of these cases, each seen at its version, or none. Returns what `undo` takes."""
    batch = uuid4()
    visible = Case.objects.visible_to(user).filter(pk__in=versions)
    cases = list(visible.select_for_update().order_by("pk"))
    if values and (changed := [case for case in cases if case.version != versions[case.pk]]):
        raise Conflict(_told(*changed))
    if assignee := values.get("assignee"):
        _check_assignee(assignee, cases)
    for case in cases:
        apply(case, values, user.username, comment, batch)
    notices.tell(user, batch, comment)
    return batch


@transaction.atomic
def undo(user: User, batch: UUID) -> list[int]:
    """Takes back the changes, and the user's own comment. Returns the cases that it touched."""
    logged = CaseLog.objects.visible_to(user).filter(batch=batch)
    entries = list(logged.exclude(changes={}).order_by("case"))
    undoing = uuid4()
    for entry in entries:
        case = Case.objects.select_for_update().get(pk=entry.case_id)
        if any(_shown(case, name) != after for name, (_, after) in entry.changes.items()):
            raise Conflict(_told(case))
        before = {name: was for name, (was, _) in entry.changes.items()}
        if "assignee" in before:
            users = case.source.audience() if case.source.restricted else User.objects.all()
            before["assignee"] = users.filter(username=before["assignee"]).first()
        apply(case, before, user.username, batch=undoing)
    said = logged.filter(author=user.username).exclude(comment="")
    touched = {entry.case_id for entry in (*entries, *said)}
    said.filter(changes={}).delete()
    said.update(comment="")
    return sorted(touched)


def apply(
    case: Case,
    values: Mapping[str, Any],
    author: str = "",
    comment: str = "",
    batch: UUID | None = None,
) -> None:
    """The caller holds the case's lock."""
    before = {name: _shown(case, name) for name in values}
    for name, value in values.items():
        setattr(case, name, value)
    after = {name: _shown(case, name) for name in values}
    changes = {name: [before[name], after[name]] for name in values if before[name] != after[name]}
    if changes:
        implied = {}
        if "state" in changes:
            implied = _implied_by(case.state, author) | _dates(case, before["state"], author)
        Case.objects.filter(pk=case.pk).update(**values, **implied, version=F("version") + 1)
    if changes or comment:
        case.log.create(author=author, changes=changes, comment=comment, batch=batch or uuid4())


def dismissals(source: Source, brief: str) -> list[str]:
    """Why people dismissed this source's findings as false positives, latest first."""
    cases = source.cases.filter(brief=brief, state=Case.State.FALSE_POSITIVE).exclude(reason="")
    return [
        f"{case.title}: {case.reason}"[:MAX_DISMISSAL_CHARS]
        for case in cases.order_by("-id")[:MAX_DISMISSALS]
    ]


def _check_assignee(assignee: User, cases: list[Case]) -> None:
    # One who has lost access may stay on a case while its other fields change.
    sources = {case.source_id for case in cases if case.assignee_id != assignee.pk}
    if Source.objects.hidden_from(assignee).filter(pk__in=sources, restricted=True).exists():
        raise InputError(
            f"{assignee} cannot see this source, so nothing was saved. An admin can give access.",
            "assignee",
        )


def _implied_by(state: str, author: str) -> dict[str, Any]:
    if state == Case.State.FIXED:
        return {"marked_fixed_at": timezone.now() if author else None}
    is_real = state in (Case.State.CONFIRMED, Case.State.ACCEPTED_RISK)
    return {"marked_fixed_at": None, "is_upheld": is_real}


def _dates(case: Case, was: str, author: str) -> dict[str, Any]:
    if case.state not in Case.LIVE:
        return {"closed_at": timezone.now()} if was in Case.LIVE else {}
    # A regression gets its days afresh. A person who reopens a case, or undoes, buys no time.
    is_regression = was == Case.State.FIXED and not author
    return {"closed_at": None} | ({"opened_at": timezone.now()} if is_regression else {})


def _shown(case: Case, name: str) -> str:
    return str(getattr(case, name) or "")


def _told(case: Case, *others: Case) -> str:
    last = case.log.exclude(changes={}).last()
    more = f"{len(others)} more of these changed too. " if others else ""
    return (
        f"{last.author if last and last.author else 'A run'} changed “{case.title}” in the "
        f"meantime: it is now {case.get_state_display().lower()}. {more}Nothing was saved. "
        "Look at it again, then decide."
    )
