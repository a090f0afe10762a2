"""What the orchestrator is told beside the map: folder totals, imports, and what was left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from posixpath import dirname

from runs.engine.code.index.graph import CodeIndex
from runs.engine.code.map import count_files
from runs.engine.code.paths import parents
from runs.engine.code.spans import Span, by_path, count_lines

MOST_NAMED = 6
MORE = "(and {:,} more)"


def folder_totals(spans: Iterable[Span], limit_bytes: int) -> str:
    """The largest folders first, each with all that is below it."""
    lines: Counter[str] = Counter()
    files: Counter[str] = Counter()
    for path, parts in by_path(spans).items():
        lines.update(dict.fromkeys(parents(path), count_lines(parts)))
        files.update(parents(path))
    rows = [
        f"{folder} {total} in {count_files(files[folder])}"
        for folder, total in lines.most_common()
        if files[folder] > 1
    ]
    return _section("Lines by folder:", rows, limit_bytes)


def what_imports_what(spans: Iterable[Span], index: CodeIndex, limit_bytes: int) -> str:
    """By file if that fits, and else by folder."""
    uses = {path: used for path in by_path(spans) if (used := index.uses(path))}
    heading = "What imports what:"
    rows = [f"{path} -> {' '.join(used)}" for path, used in uses.items()]
    if _size([heading, *rows]) > limit_bytes:
        folders: dict[str, Counter[str]] = defaultdict(Counter)
        for path, used in uses.items():
            for other in used:
                if dirname(other) != dirname(path):
                    folders[_folder(path)][_folder(other)] += 1
        busiest = sorted(folders, key=lambda folder: -folders[folder].total())
        rows = [f"{folder} -> {_most_common(folders[folder])}" for folder in busiest]
    return _section(heading, rows, limit_bytes)


def what_was_left_out(left_out: Mapping[str, str], limit_bytes: int) -> str:
    """Each reason, with where its files are if there is room."""
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    for path, reason in sorted(left_out.items()):
        reasons[reason][(parents(path)[:2] or [path])[-1]] += 1
    heading = "Left out, and not to be assigned:"
    largest = sorted(reasons.items(), key=lambda item: -item[1].total())
    counts = {f"{reason}: {count_files(places.total())}": places for reason, places in largest}
    rows = [f"{count} ({_most_common(places)})" for count, places in counts.items()]
    fits = _size([heading, *rows]) <= limit_bytes
    return _section(heading, rows if fits else list(counts), limit_bytes)


def _folder(path: str) -> str:
    return f"{dirname(path) or '.'}/*"


def _most_common(counts: Counter[str]) -> str:
    names = [name for name, _ in counts.most_common(MOST_NAMED)]
    return " ".join(names + ["…"] * (len(counts) > MOST_NAMED))


def _size(rows: list[str]) -> int:
    return sum(len(row.encode()) + 1 for row in rows)


def _section(heading: str, rows: list[str], limit_bytes: int) -> str:
    if _size([heading, *rows]) > limit_bytes:
        room = limit_bytes - _size([heading, MORE.format(len(rows))])
        kept = [row for row in rows if (room := room - _size([row])) >= 0]
        rows = kept and [*kept, MORE.format(len(rows) - len(kept))]
    return "\n".join([heading, *rows]) if rows else ""
