from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel

from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.engine.tools.base import Output, Tool, ToolError, clip


class Arguments(BaseModel):
    path: str
    start_line: int = 1
    end_line: int = 0


@dataclass
class ReadFile(Tool[Arguments]):
    name = "read_file"
    description = "Read a file of the repository, or some of its lines."
    arguments = Arguments

    workspace: Workspace
    max_chars: int

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        path = self.workspace.resolve(arguments.path)
        if path is None:
            raise ToolError(f"There is no text file {arguments.path!r}. Paths start at the root.")
        lines = self.workspace.lines(path)
        if not lines:
            return Output(f"{path} is empty.")
        start = max(arguments.start_line, 1)
        last = min(arguments.end_line, len(lines)) if arguments.end_line > 0 else len(lines)
        if start > last:
            raise ToolError(f"That range is empty. {path} has lines 1 to {len(lines)}.")

        end, room = start - 1, self.max_chars
        while end < last and (room := room - len(f"{end + 1}|{lines[end]}\n")) >= 0:
            end += 1
        if end < start:
            # With no heading, by which `has_whole_lines` knows it.
            part = clip(f"{start}|{lines[start - 1]}", self.max_chars)
            return Output(part, [Span(path, start, start)])
        span = Span(path, start, end)
        rest = f"\n[Cut at the limit. Go on with start_line={end + 1}.]" if end < last else ""
        return Output(show(self.workspace, span) + rest, [span])


def has_whole_lines(result: str) -> bool:
    """Part of an overlong line was sent, but does not count as read."""
    return result.startswith("## ")


def show(workspace: Workspace, span: Span) -> str:
    """Source as agents see it. Each line opens with its number, so none can pose as a heading."""
    total = workspace.line_count(span.path)
    part = "" if span.lines == total else f" (lines {span.start}-{span.end} of {total})"
    return f"## {span.path}{part}\n{workspace.numbered(span)}"
