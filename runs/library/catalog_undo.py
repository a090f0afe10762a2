"""Taking back a change to the catalog, by putting its rows back as they were."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import models, transaction

from runs.errors import InputError
from runs.library.catalog_checks import changing
from runs.models import CatalogEntry, MemberEdit, Memory, OpenRemote, Source

# Each table's key. An entry shares its key with its member's edit, so that an adoption counts as a
# change to the entry, and no member can undo their way round it.
KEYS: dict[type[models.Model], tuple[str, ...]] = {
    CatalogEntry: ("kind", "name", "source_id"),
    MemberEdit: ("kind", "name", "source_id"),
    OpenRemote: ("name", "url"),
    Memory: ("team", "source_id"),
}

# A row of each table that has one under some key.
Rows = dict[str, dict[str, Any]]
# For each key that changed, its rows before and after. It is plain JSON.
Step = dict[str, list[Rows]]


@contextmanager
def recording() -> Iterator[Step]:
    """The step is filled in when the block ends."""
    step: Step = {}
    with transaction.atomic():
        list(CatalogEntry.objects.select_for_update().values_list("pk"))
        before = _state()
        yield step
        after = _state()
    step |= {k: [before[k], after[k]] for k in {*before, *after} if before[k] != after[k]}


def undo(step: Step) -> None:
    with changing():
        now = _state()
        step = _with_latest_notes(step, now)
        if any(now[key] != after for key, (_, after) in step.items()):
            raise InputError("That was changed again in the meantime, so it cannot be undone.")
        for before, after in step.values():
            for table, key in KEYS.items():
                rows = table._default_manager
                if row := after.get(table.__name__):
                    rows.filter(**{name: row[name] for name in key}).delete()
                if row := before.get(table.__name__):
                    _check_source(row.get("source_id"))
                    rows.create(**row)


def _with_latest_notes(step: Step, now: defaultdict[str, Rows]) -> Step:
    """A renamed team may have run since. What it remembers by now goes back to its old name."""
    entry, memory = CatalogEntry.__name__, Memory.__name__
    gone = [was[entry] for was, then in step.values() if entry in was and entry not in then]
    made = [then[entry] for was, then in step.values() if entry in then and entry not in was]
    # Only a rename both removes an entry and makes one.
    if not (gone and made and made[0]["kind"] == "team"):
        return step
    step, owners = dict(step), {row["source_id"] for row in made}
    for key, rows in list(now.items()):
        notes = rows.get(memory)
        if notes and notes["team"] == made[0]["name"] and owners & {None, notes["source_id"]}:
            moved = notes | {"team": gone[0]["name"]}
            old_key = _key(Memory, moved)
            # A member's rename leaves a copy behind. Any other notes there refuse the undo.
            copied = step[key][1].get(memory) if key in step and old_key not in step else None
            left = {memory: copied | {"team": moved["team"]}} if copied else {}
            step[key] = [step[key][0] if key in step else {}, rows]
            step[old_key] = [{memory: moved}, left]
    return step


def _key(table: type[models.Model], row: dict[str, Any]) -> str:
    return json.dumps({name: row[name] for name in KEYS[table]})


def _check_source(pk: int | None) -> None:
    if pk and not Source.objects.filter(pk=pk).exists():
        raise InputError("Its source was deleted in the meantime, so that cannot be undone.")


def _state() -> defaultdict[str, Rows]:
    state: defaultdict[str, Rows] = defaultdict(dict)
    for table in KEYS:
        for row in table._default_manager.values():
            # A restored entry gets a new revision, so an editor that is still open is out of date.
            kept = {name: value for name, value in row.items() if name not in ("id", "revision")}
            state[_key(table, row)][table.__name__] = kept
    return state
