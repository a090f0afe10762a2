"""Where in a source an alert is. Its scanner may have run elsewhere, and on other code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from runs.engine.code.anchor import anchor
from runs.engine.code.paths import parents
from runs.engine.code.spans import Span
from runs.scanners.alerts import ABSOLUTE, Alert
from runs.sources.ingest import LoadedSource
from runs.text import decode

NO_FILE_NAMED = "it names no file"
NO_SUCH_FILE = "the source has no such file"
NO_LINE_NAMED = "it names no line"
NO_SUCH_LINE = "the file has no such line"
CHANGED = "the code that it quotes is not in the file"
TAKEN = "the code that it quotes has moved, and the nearest copy has a result of its own"
MOST_LINES = 20
# A file in one of these only shares its name with ours.
INSTALLED = re.compile(r"(?:^|/)(?:site-packages|dist-packages|node_modules|vendor|usr/include)/")


class Placer:
    def __init__(self, loaded: LoadedSource, alerts: Sequence[Alert]) -> None:
        # The source's folder within its repository.
        prefix = loaded.checkout.prefix
        self._workspace = loaded.workspace
        self._known = {*loaded.workspace.paths, *loaded.omitted}
        self._folder = prefix or f"{loaded.checkout.root.name}/"
        self._has_siblings = bool(prefix)
        self._sure_roots = {"", prefix, f"{loaded.checkout.root.as_posix()}/"}
        paths = defaultdict(set)
        for alert in alerts:
            paths[alert.tool].add(alert.path)
        self._roots = {tool: self._usual_root(own - {""}) for tool, own in paths.items()}

    def file_of(self, alert: Alert) -> str | None:
        """It may be one that the snapshot leaves out."""
        readings = list(self._readings(alert.path))
        for root, path in readings:
            if root in self._roots_of(alert):
                return path
        # The scanner may have run in a folder of the source.
        if not ABSOLUTE.match(alert.path) and (below := self._workspace.resolve(alert.path)):
            readings.append(("", below))
        # Any other reading is a guess, which takes the quoted code to prove.
        guesses = (path for _, path in readings if alert.snippet and path in self._workspace)
        return next((p for p in guesses if isinstance(self.lines_of(alert, p), Span)), None)

    def below_root(self, alert: Alert) -> str:
        """The name that its file would have in the source, or nothing if it lies elsewhere."""
        roots = (root for root in self._roots_of(alert) if alert.path.startswith(root))
        path = alert.path.removeprefix(max(roots, key=len))
        return "" if ABSOLUTE.match(path) else path

    def lines_of(self, alert: Alert, path: str | None) -> Span | str:
        """Or why it has none."""
        if not path:
            return NO_SUCH_FILE if alert.path else NO_FILE_NAMED
        lines, start = self._workspace.lines(path), alert.line or self._line_at_offset(alert, path)
        place = Span(path, start, min(max(start, alert.end_line), len(lines)))
        is_in_file = 0 < start <= len(lines)
        # Bandit quotes the wrong line of a long statement, but the right ones around it.
        if alert.snippet and not (is_in_file and _has_context(alert, lines)):
            # Some tools quote the lines after the region too.
            there = lines[start - 1 : place.end + alert.snippet.count("\n")] if is_in_file else []
            if _squeezed(alert.snippet) not in _squeezed("".join(there)):
                if not (moved := anchor(self._workspace, path, alert.snippet, start)):
                    return CHANGED
                # A quote that begins above the region has not moved.
                place = place if moved.start <= start <= moved.end else moved
        elif not is_in_file:
            return NO_SUCH_LINE if start else NO_LINE_NAMED
        return place._replace(end=min(place.end, place.start + MOST_LINES - 1))

    def _roots_of(self, alert: Alert) -> set[str]:
        return {*self._sure_roots, self._roots[alert.tool]}

    def _line_at_offset(self, alert: Alert, path: str) -> int:
        data = self._workspace.data(path)
        if 0 <= alert.byte_offset < len(data):
            return decode(data[: alert.byte_offset]).count("\n") + 1
        if alert.char_offset >= 0 and alert.char_offset < len(text := decode(data)):
            return text.count("\n", 0, alert.char_offset) + 1
        return 0

    def _readings(self, path: str) -> Iterator[tuple[str, str]]:
        """Each way to cut it into a root and one of the source's files, the longest file first."""
        for root in ("", *parents(path[:2000])):
            if path[len(root) :] in self._known:
                yield root, path[len(root) :]

    def _usual_root(self, paths: set[str]) -> str:
        """The folder that held the source on the scanner's machine."""
        votes = Counter(root for path in paths for root, _ in self._readings(path))
        ranked = sorted(votes, key=lambda root: (-votes[root], len(root), root))
        named = [root for root in ranked if f"/{root}".endswith(f"/{self._folder}")]
        # A scan of the whole repository may have more to say of a folder beside this one.
        if self._has_siblings and named:
            return named[0]
        for root in ranked:
            # It may be a folder that the source once had.
            if not (ABSOLUTE.match(root) or root in named):
                continue
            is_shared = 2 * sum(path.startswith(root) for path in paths) > len(paths)
            if is_shared and root not in self._workspace.folders and not INSTALLED.search(root):
                return root
        return ""


def kept_apart(alerts: Sequence[Alert], places: Sequence[Span | str]) -> list[Span | str]:
    """A rule's results on two lines may move to one copy of their code. It is the nearer one's."""
    rivals = defaultdict(list)
    for number, (alert, place) in enumerate(zip(alerts, places, strict=True)):
        if isinstance(place, Span) and alert.line:
            rival = abs(alert.line - place.start), alert.line, number
            rivals[alert.tool, alert.rule, place.path, place.start].append(rival)
    kept = list(places)
    for group in rivals.values():
        _, nearest, _ = min(group)
        for _, line, number in group:
            if line != nearest:
                kept[number] = TAKEN
    return kept


def _has_context(alert: Alert, lines: list[str]) -> bool:
    """Whether the code around it is still where the scanner saw it."""
    if not (alert.context and alert.context_line > 0):
        return False
    there = lines[
        alert.context_line - 1 : alert.context_line + MOST_LINES + alert.context.count("\n")
    ]
    return _squeezed("".join(there)).startswith(_squeezed(alert.context))


def _squeezed(text: str) -> str:
    """Only its ASCII, as the scanner may have read the file in another encoding."""
    return "".join(text.encode("ascii", "ignore").decode().split())
