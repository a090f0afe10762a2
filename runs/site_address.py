"""Where people reach this site, for links that are made outside a request."""

from django.conf import settings
from django.urls import reverse


def remember_address() -> None:
    """Note where the site is served, for the links that other commands print."""
    (settings.HOME / "address").write_text(settings.SITE_URL)


def site_address() -> str:
    if settings.SITE_URL:
        return settings.SITE_URL
    note = settings.HOME / "address"
    return note.read_text() if note.exists() else "http://127.0.0.1:8000"


def site_link(route: str, *args: int, **query: int | None) -> str:
    return site_address() + reverse(route, args=args, query=query)
