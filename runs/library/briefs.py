"""The briefs that can be chosen: bundled, made in the editor, or in a file."""

from pathlib import Path
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from runs.engine.catalog.briefs import BUNDLED, Brief, bundled_briefs, parse_brief, read_brief
from runs.errors import InputError
from runs.models import StoredBrief, User


def all_briefs() -> dict[str, Brief]:
    """A stored brief keeps its name, should a later release bundle one that has it too."""
    return {**bundled_briefs(), **{each.name: each.brief for each in StoredBrief.objects.all()}}


def names_a_file(brief: str) -> bool:
    return "/" in brief or "." in brief


def find_brief(name: str) -> Brief:
    if names_a_file(name):
        return read_brief(Path(name).expanduser())
    briefs = all_briefs()
    if name not in briefs:
        raise InputError(
            f"There is no brief {name!r}. Choose from {', '.join(briefs)}, "
            "or give the path of a TOML file.",
            "brief",
        )
    return briefs[name]


def toml_of(name: str) -> str:
    stored = StoredBrief.objects.filter(name=name).first()
    return stored.toml if stored else (BUNDLED / f"{name}.toml").read_text(encoding="utf-8")


@transaction.atomic
def save_brief(toml: str, user: User, revision: str = "") -> Brief:
    """A new brief, or with the revision that was being edited, a new version of one."""
    brief = parse_brief(toml.encode(), "This")
    if not revision:
        if brief.name in all_briefs():
            raise InputError(f"There is already a brief {brief.name}. Choose another name.", "name")
        StoredBrief.objects.create(name=brief.name, toml=toml, saved_by=user)
    elif not StoredBrief.objects.filter(name=brief.name, revision=revision).update(
        toml=toml, revision=uuid4(), saved_by=user, saved_at=timezone.now()
    ):
        raise InputError(
            "Someone changed this brief in the meantime. "
            "Open it in another tab, and bring your changes over."
        )
    return brief
