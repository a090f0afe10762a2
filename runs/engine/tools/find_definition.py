import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel, Field

from runs.engine.code.index.graph import CodeIndex, Definition, Edge
from runs.engine.code.search import LINE_BYTES, files_under
from runs.engine.code.spans import Span, describe
from runs.engine.code.workspace import Workspace
from runs.engine.tools.base import Output, Tool, ToolError
from runs.engine.tools.read_file import show

MAX_SHOWN = 3
MAX_LISTED = 20
# For the notes that say what was cut.
NOTE_CHARS = 80


class Arguments(BaseModel):
    name: str = Field(description="A function, class or constant, or Class.method")
    path: str = Field("", description="Only in this file or folder")


@dataclass
class FindDefinition(Tool[Arguments]):
    name = "find_definition"
    description = "Show a definition, and the lines that call it."
    arguments = Arguments

    workspace: Workspace
    index: Callable[[], Awaitable[CodeIndex]]
    max_chars: int

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        return await asyncio.to_thread(self._find, await self.index(), arguments)

    def _find(self, index: CodeIndex, arguments: Arguments) -> Output:
        paths = set(files_under(self.workspace, arguments.path))
        name = arguments.name.strip().removesuffix("()")
        found = [each for each in index.definitions(name) if each.span.path in paths]
        if not found:
            raise ToolError(
                f"No definition of {name!r} is indexed. It may be a library's, or in a "
                "language that is not indexed. Search for it with grep."
            )
        if len(found) > MAX_SHOWN:
            places = _fitting([describe([each.span]) for each in found], self.max_chars)
            return Output("\n".join([f"{len(found)} have that name. Give a path:", *places]))
        parts = [
            self._show(each, index.callers(each), self.max_chars // len(found)) for each in found
        ]
        spans = [span for part in parts for span in part.spans]
        return Output("\n\n".join(part.text for part in parts), spans)

    def _show(self, definition: Definition, edges: list[Edge], room: int) -> Output:
        rows = []
        for site, caller, is_ambiguous in edges[:MAX_LISTED]:
            where = f"in {caller.name}" if caller else "at the top level"
            doubt = ", may mean another" if is_ambiguous else ""
            line = self._line(site).strip()[:LINE_BYTES]
            rows.append(f"{site.path}:{site.start} ({where}{doubt})|{line}")
        rows = _fitting(rows, room // 2)
        spans = [edge.site._replace(end=edge.site.start) for edge in edges[: len(rows)]]
        if len(rows) < len(edges):
            rows.append(f"[The first {len(rows)} of {len(edges):,} callers.]")
        callers = "\n".join(["Callers:", *rows]) if edges else "No caller was found by name."

        span = definition.span
        room -= len(callers) + len(span.path) + NOTE_CHARS
        while span.lines and self.workspace.size(span) > room:
            span = span._replace(end=span.end - max(1, span.lines // 10))
        parts = [show(self.workspace, span)] if span.lines else []
        if span != definition.span:
            rest = definition.span._replace(start=span.end + 1)
            parts.append(f"[Cut at the limit. The rest is {describe([rest])}.]")
        return Output("\n".join([*parts, callers]), [span, *spans] if span.lines else spans)

    def _line(self, site: Span) -> str:
        return self.workspace.lines(site.path)[site.start - 1]


def _fitting(rows: list[str], room: int) -> list[str]:
    room -= NOTE_CHARS
    return [row for row in rows[:MAX_LISTED] if (room := room - len(row) - 1) >= 0]
