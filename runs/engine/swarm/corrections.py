"""Tells which of a worker's earlier claims its later ones replace."""

from collections.abc import Callable

from runs.engine.code.spans import intersect
from runs.engine.swarm.claims import Claim


def corrected(
    earlier: list[Claim], later: list[Claim], kind: str, salvage: Callable[[Claim], Claim]
) -> list[Claim]:
    """Both lists as one. A later claim replaces at most one: the likest of those it may mean."""
    olds, news = list(map(salvage, earlier)), list(map(salvage, later))
    pairs = [
        (_likeness(earlier[old], later[new]), old, new)
        for old in range(len(earlier))
        for new in range(len(later))
        if (
            _corrects(earlier[old], olds[old], news[new], kind)
            if earlier[old].fault
            else _repeats(olds[old], news[new], kind)
        )
    ]
    replaced: dict[int, int] = {}
    for _, old, new in sorted(pairs, reverse=True):
        if old not in replaced and new not in replaced.values():
            replaced[old] = new
    return [claim for old, claim in enumerate(earlier) if old not in replaced] + later


def _repeats(old: Claim, new: Claim, kind: str) -> bool:
    if not old.place:
        return old.payload == new.payload
    return old.place == new.place and _agree(old, new, "title", "line", "severity", kind)


def _corrects(given: Claim, old: Claim, new: Claim, kind: str) -> bool:
    """`old` is the faulty claim `given`, as it would be kept."""
    has_same_title = old.title == new.title
    if not old.place:
        return has_same_title or ("line" in old.payload and _agree(old, new, "file", "line", kind))
    # Its quote is real, so only a claim about the same code can stand in for it.
    if not new.place:
        return False
    is_there = bool(intersect([old.place], [new.place])) or (
        "line" not in given.payload and _agree(old, new, "file", "evidence")
    )
    is_untitled = not given.payload.get("title")
    has_same_kind = bool(old.payload.get(kind)) and _agree(old, new, kind)
    return is_there and (has_same_title or has_same_kind or is_untitled)


def _agree(old: Claim, new: Claim, *names: str) -> bool:
    return all(old.payload.get(name) == new.payload.get(name) for name in names)


def _likeness(old: Claim, new: Claim) -> int:
    return sum(_agree(old, new, name) for name in old.payload)
