"""The sources that the site knows."""

from collections.abc import Mapping

from django.db import transaction

from runs.accounts.access import inherit_restrictions
from runs.engine.code.origin import Checkout
from runs.errors import Forbidden
from runs.models import CatalogEntry, MemberEdit, Source, User


@transaction.atomic
def remember_source(checkout: Checkout) -> Source:
    details = {"name": checkout.name, "web_url": checkout.web_url, "prefix": checkout.prefix}
    source, is_new = Source.objects.update_or_create(identity=checkout.identity, defaults=details)
    if is_new:
        inherit_restrictions(source, checkout)
    return source


def save_notes(source: Source, by_identity: Mapping[str, str]) -> None:
    """Notes that were typed for another source are not this one's."""
    if source.identity in by_identity:
        source.notes = by_identity[source.identity]
        source.save(update_fields=["notes"])


@transaction.atomic
def save_never_send(source: Source, user: User, typed: list[str], seen: list[str]) -> None:
    """`seen` are the patterns that the user started from."""
    source.lock()
    source.refresh_from_db(fields=["never_send"])
    stored = source.never_send.splitlines()
    if user.is_admin:
        patterns = typed + [pattern for pattern in stored if pattern not in seen + typed]
    else:
        added = [pattern for pattern in typed if pattern not in stored]
        if removed := [pattern for pattern in stored if pattern in seen and pattern not in typed]:
            raise Forbidden(f"Only an admin may remove a pattern. Put {removed[0]} back.")
        if any(pattern.startswith("!") for pattern in added):
            raise Forbidden("Only an admin may add a pattern with !, which undoes others.")
        # The order stays, since a later pattern outweighs an earlier one.
        patterns = stored + added
    source.never_send = "\n".join(patterns)
    source.save(update_fields=["never_send"])


def forget_if_unused(source: Source) -> None:
    """For a source that a run only named: a mistyped address must not stay in the lists."""
    source.lock()
    source.refresh_from_db()
    by_an_admin = source.restricted and not source.follows.exists()
    is_set_up = source.options is not None or by_an_admin or source.monthly_budget is not None
    uses = (source.runs, source.cases, source.memories, source.snapshots, source.spending)
    has_layer = any(t.objects.filter(source=source).exists() for t in (CatalogEntry, MemberEdit))
    has_text = source.notes or source.never_send
    if not (is_set_up or has_text or has_layer or any(rows.exists() for rows in uses)):
        source.delete()
