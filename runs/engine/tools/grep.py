import asyncio
from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel, Field

from runs.engine.code.search import search
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.engine.tools.base import Output, Tool, clip

MAX_HITS = 60


class Arguments(BaseModel):
    pattern: str = Field(description="An RE2 regular expression")
    path: str = Field("", description="Only this file or folder")
    ignore_case: bool = False


@dataclass
class Grep(Tool[Arguments]):
    name = "grep"
    description = "Search the whole repository."
    arguments = Arguments

    workspace: Workspace
    max_chars: int

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        matches = await asyncio.to_thread(
            search,
            self.workspace,
            arguments.pattern,
            under=arguments.path,
            ignore_case=arguments.ignore_case,
            limit=MAX_HITS,
        )
        if not matches.hits:
            return Output("No matches.")
        lines = [f"{hit.path}:{hit.line}|{hit.text}" for hit in matches.hits]
        if matches.total > len(lines):
            total = f"over {matches.total:,}" if matches.more else f"{matches.total:,}"
            lines.append(f"[The first {len(lines)} of {total} matches. Narrow the search.]")
        spans = [Span(hit.path, hit.line, hit.line) for hit in matches.hits]
        return Output(clip("\n".join(lines), self.max_chars), spans)
