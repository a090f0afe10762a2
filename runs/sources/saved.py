"""The sources that the site knows."""

from collections.abc import Mapping

from runs.engine.code.origin import Checkout
from runs.models import CatalogEntry, MemberEdit, Source


def remember_source(checkout: Checkout) -> Source:
    details = {"name": checkout.name, "web_url": checkout.web_url, "prefix": checkout.prefix}
    return Source.objects.update_or_create(identity=checkout.identity, defaults=details)[0]


def save_notes(source: Source, by_identity: Mapping[str, str]) -> None:
    """Notes that were typed for another source are not this one's."""
    if source.identity in by_identity:
        source.notes = by_identity[source.identity]
        source.save(update_fields=["notes"])


def forget_if_unused(source: Source) -> None:
    """For a source that a run only named: a mistyped address must not stay in the lists."""
    source.lock()
    uses = (source.runs, source.cases, source.memories, source.snapshots)
    has_layer = any(t.objects.filter(source=source).exists() for t in (CatalogEntry, MemberEdit))
    if not (source.notes or has_layer or any(rows.exists() for rows in uses)):
        source.delete()
