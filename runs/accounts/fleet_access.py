"""A fleet member answers from its folder, so it is as restricted as the code there."""

from urllib.parse import urlsplit

from django.db.models import QuerySet

from runs.accounts.overlaps import overlapping_folder
from runs.models import FleetMember, Source, User

LOOPBACK = ("127.0.0.1", "localhost")


def members_serving(sources: QuerySet[Source]) -> list[FleetMember]:
    return [m for m in FleetMember.objects.all() if overlapping_folder(sources, m.options["path"])]


def hidden_members(user: User | None) -> list[FleetMember]:
    return members_serving(Source.objects.hidden_from(user)) if user else []


def leads_to(url: str | None, members: list[FleetMember]) -> bool:
    """Whether a type with this address tasks one of them, whatever the type is called."""
    host = urlsplit(url).netloc.lower() if url and members else ""
    return any(host == f"{name}:{member.port}" for member in members for name in LOOPBACK)
