"""Adds, changes and removes saved sources. Their settings are checked as a launch's are."""

from collections.abc import Callable, Mapping
from typing import Any

from django.db import transaction

from runs.accounts.launch_policy import check_accounts, check_launch
from runs.engine.code.clone import check_ref
from runs.engine.code.includes import matcher
from runs.engine.code.origin import Checkout, Origin, folder_named, open_origin, path_option
from runs.errors import Forbidden, InputError
from runs.models import CatalogEntry, MemberEdit, Source, User
from runs.models.secrets import decrypt, encrypt
from runs.options import OFFLINE, RunOptions, flag
from runs.planning.planner import admit
from runs.planning.repeating import SOURCE_OPTIONS, options_for
from runs.remotes import parse_remote
from runs.sources.ingest import check_source, identify
from runs.sources.saved import remember_source

PLACE = ("path", "repo", "ref")
MAX_NOTES = 20_000
# More to store, all or none with the source. A caller's own transaction would span any clone.
Also = Callable[[Source], None]


class SourceExists(InputError):
    """Nothing was changed. It is raised only to someone who sees `source`."""

    def __init__(self, source: Source) -> None:
        super().__init__(f"{source} is here already, so nothing was changed.")
        self.source = source


def add_source(
    user: User, values: Mapping[str, Any], notes: str = "", *, also: Also | None = None
) -> Source:
    """`values` are options by name, among SOURCE_OPTIONS."""
    options = _checked(user, values)
    _check_notes(notes)
    checkout = _identify(options, user)
    if not (source := Source.objects.filter(identity=checkout.identity).first()):
        with transaction.atomic():
            source = remember_source(checkout)
            source.notes, source.options = notes, _to_store(options)
            source.encrypted_repo = _encrypted(options)
            source.save()
            if also:
                also(source)
        return source
    if Source.objects.visible_to(user).contains(source):
        raise SourceExists(source)
    raise InputError("That place is not open to you. Ask an admin.", _place_field(options))


def change_source(
    source: Source,
    user: User,
    values: Mapping[str, Any],
    notes: str | None = None,
    *,
    forget_token: bool = False,
    also: Also | None = None,
) -> Source:
    """An option that `values` leaves out stays as it is. None or "" puts back its default."""
    check_may_change(source, user)
    _check_notes(notes or "")
    changes: dict[str, Any] = {} if notes is None else {"notes": notes}
    if values or forget_token:
        before = settings_of(source)
        replaced = ("repo", "ref") if values.get("path") else ("path",) * bool(values.get("repo"))
        kept = {name: value for name, value in before.items() if name not in replaced}
        options = _checked(user, {**kept, **values})
        stored = _to_store(options)
        has_moved = any(stored.get(name) != before.get(name) for name in ("path", "repo"))
        if has_moved and _identify(options, user).identity != source.identity:
            raise InputError(
                f"That is not {source}. Add it as a source of its own.", _place_field(options)
            )
        # Written together, so that a token never lies beside another address.
        token = "" if has_moved or forget_token else source.encrypted_repo
        changes |= {"options": stored, "encrypted_repo": _encrypted(options) or token}
    with transaction.atomic():
        Source.objects.filter(pk=source.pk).update(**changes)
        source.refresh_from_db()
        if also:
            also(source)
    return source


@transaction.atomic
def remove_source(source: Source, user: User) -> None:
    source.lock()
    source.refresh_from_db()
    check_removable(source, user)
    source.delete()


def check_removable(source: Source, user: User) -> None:
    check_may_change(source, user)
    if source.runs.exists():
        raise InputError("A source with runs cannot be removed. Delete its runs first.")
    # Removing it and adding it again would lift these.
    has_rules = source.restricted or source.never_send or source.monthly_budget is not None
    tables = (CatalogEntry, MemberEdit)
    work = (source.cases, source.memories, *(t.objects.filter(source=source) for t in tables))
    if not user.is_admin and (has_rules or any(rows.exists() for rows in work)):
        raise Forbidden("Only an admin may remove a source that has limits, cases or team data.")


def settings_of(source: Source) -> dict[str, Any]:
    """What its runs start from, as it may be shown: the address has no token."""
    if source.options is not None:
        return dict(source.options)
    settings = options_for(source)
    if "provider" not in settings:
        # It may be a model of some endpoint that was typed for that one run.
        settings.pop("model", None)
    if not settings and (last := source.runs.prepared().first()):
        return {name: value for name, value in last.options.chosen().items() if name in PLACE}
    return settings


def may_launch_at(user: User, settings: Mapping[str, Any]) -> bool:
    """Whether the launch policy lets this user read the folder or repository that they name."""
    place = {name: settings[name] for name in PLACE if name in settings}
    try:
        check_launch(user, RunOptions(**place, provider=OFFLINE))
    except InputError:
        return False
    return True


def with_saved_token(options: RunOptions, user: User) -> RunOptions:
    """The address must be the saved one to the letter: http and https share an identity."""
    holders = Source.objects.visible_to(user).exclude(encrypted_repo="")
    source = holders.filter(options__repo=options.repo).first() if options.repo else None
    if source and may_launch_at(user, {"repo": options.repo}):
        return options.model_copy(update={"repo": decrypt(source.encrypted_repo)})
    return options


def check_may_change(source: Source, user: User) -> None:
    if not (user.is_member and Source.objects.visible_to(user).contains(source)):
        raise Forbidden("Changing a source needs the member role, and access to it.")
    settings = settings_of(source)
    if settings.keys() & PLACE and not may_launch_at(user, settings):
        raise Forbidden("This source is in a place that is not open to members. Ask an admin.")


def _checked(user: User, values: Mapping[str, Any]) -> RunOptions:
    if stray := [name for name in values if name not in SOURCE_OPTIONS]:
        raise InputError(f"A source does not keep {flag(stray[0])}. Leave it out.", stray[0])
    options = RunOptions.parse({n: value for n, value in values.items() if value not in ("", None)})
    try:
        _, configs = admit(options, user)
    except InputError as error:
        if error.field != "focus":
            raise
        raise InputError("That brief needs a goal for each run. Choose another.", "brief") from None
    check_accounts(user, configs.values())
    check_ref(options.ref)
    matcher(options.include, "include")
    matcher(options.exclude, "exclude")
    return options


def _check_notes(notes: str) -> None:
    if len(notes) > MAX_NOTES or "\0" in notes:
        raise InputError(f"Give notes as text of at most {MAX_NOTES:,} characters.", "notes")


def _identify(options: RunOptions, user: User) -> Checkout:
    # First, since even a clone that fails tells which branches there are.
    checkout = identify(options, user)
    if options.repo and parse_remote(options.repo).page:
        # Only a clone tells whether a pasted page names an inner folder, which is its own source.
        with open_origin(Origin(repo=options.repo, ref=options.ref)) as checkout:
            check_source(user, checkout, options)
    return checkout


def _to_store(options: RunOptions) -> dict[str, Any]:
    folder = {"path": path_option(folder_named(options.path))} if options.path else {}
    return options.shareable().chosen() | folder


def _encrypted(options: RunOptions) -> str:
    return encrypt(options.repo) if options.repo and parse_remote(options.repo).secrets else ""


def _place_field(options: RunOptions) -> str:
    return "repo" if options.repo else "path"
