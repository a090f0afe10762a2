import asyncio
from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel, Field

from runs.engine.code.search import LINE_BYTES, Hit, search
from runs.engine.code.spans import Span, merge
from runs.engine.code.workspace import Workspace
from runs.engine.tools.base import Output, Tool

MAX_HITS = 60
MAX_CONTEXT = 20
# For the notes that say what was cut or hidden.
NOTE_CHARS = 200


class Arguments(BaseModel):
    pattern: str = Field(description="An RE2 regular expression")
    path: str = Field("", description="Only this file or folder")
    ignore_case: bool = False
    context: int = Field(0, description="Lines to show around each match")
    everywhere: bool = Field(False, description="In tests and vendored code too")


@dataclass
class Grep(Tool[Arguments]):
    name = "grep"
    description = "Search the repository."
    arguments = Arguments

    workspace: Workspace
    max_chars: int
    # Files whose matches are only counted, unless they are asked for.
    hidden: frozenset[str] = frozenset()

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        return await asyncio.to_thread(self._search, arguments)

    def _search(self, arguments: Arguments) -> Output:
        matches = search(
            self.workspace,
            arguments.pattern,
            under=arguments.path,
            ignore_case=arguments.ignore_case,
            limit=MAX_HITS,
            hidden=frozenset() if arguments.everywhere else self.hidden,
        )
        context = min(max(arguments.context, 0), MAX_CONTEXT)
        matched = {(hit.path, hit.line): hit.text for hit in matches.hits}
        rows: dict[tuple[str, int], str] = {}
        room, shown = self.max_chars - NOTE_CHARS, 0
        for hit in matches.hits:
            new = {
                (path, line): f"{path}:{line}|{matched.get((path, line), text)}"
                for path, line, text in self._around(hit, context)
                if (path, line) not in rows
            }
            if (room := room - sum(len(row) + 1 for row in new.values())) < 0:
                if not shown:
                    rows, shown = {hit[:2]: f"{hit.path}:{hit.line}|{hit.text}"}, 1
                break
            rows |= new
            shown += 1
        lines = list(rows.values()) or ["No matches."]
        if matches.total > shown:
            total = f"over {matches.total:,}" if matches.more else f"{matches.total:,}"
            lines.append(f"[The first {shown} of {total} matches. Narrow the search.]")
        if matches.hidden:
            lines.append(
                f"[Hidden in tests and vendored code: {matches.hidden:,}. "
                "Set everywhere to see them.]"
            )
        return Output("\n".join(lines), merge(Span(path, line, line) for path, line in rows))

    def _around(self, hit: Hit, context: int) -> list[Hit]:
        if not context:
            return [hit]
        path, start, end = self.workspace.clip(
            Span(hit.path, hit.line - context, hit.line + context)
        )
        return [
            Hit(path, line, text[:LINE_BYTES] + "…" * (len(text) > LINE_BYTES))
            for line, text in enumerate(self.workspace.lines(path)[start - 1 : end], start)
        ]
