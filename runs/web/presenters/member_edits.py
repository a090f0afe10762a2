"""What an admin is asked to adopt: each waiting edit, field by field."""

from typing import Any, cast

from django.db.models import Q

from runs.engine.catalog.differences import in_words
from runs.engine.catalog.files import Kind
from runs.library import catalog, member_edits
from runs.models import MemberEdit, Source, User

Change = tuple[str, str, str]


def waiting_edits(user: User, source: Source | None) -> list[tuple[MemberEdit, str, list[Change]]]:
    """Each with its row's revision. The global page lists those of every source too."""
    visible = Q(source=None) | Q(source__in=Source.objects.visible_to(user))
    edits = member_edits.waiting(source) if source else MemberEdit.objects.filter(visible)
    shown = []
    for edit in edits.select_related("source").order_by("name"):
        row = catalog.stored(cast(Kind, edit.kind), edit.name, edit.source)
        before, now = (_as_text(s.fields or {}, s.is_hidden) for s in (edit, row))
        changes = [
            (name, before.get(name, "(not set here)"), now.get(name, "(not set here)"))
            for name in before | now
            if before.get(name) != now.get(name)
        ]
        shown.append((edit, catalog.revision_of(row), changes))
    return shown


def _as_text(fields: dict[str, Any], is_hidden: bool) -> dict[str, str]:
    return {name: in_words(value) for name, value in (fields | {"hidden": is_hidden}).items()}
