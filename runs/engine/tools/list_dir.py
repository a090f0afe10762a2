import asyncio
from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel

from runs.engine.code.map import count_files
from runs.engine.code.paths import tidy
from runs.engine.code.workspace import Workspace
from runs.engine.tools.base import Output, Tool, ToolError, clip


class Arguments(BaseModel):
    path: str = ""


@dataclass
class ListDir(Tool[Arguments]):
    name = "list_dir"
    description = "List a folder, with line counts: the root, if no path is given."
    arguments = Arguments

    workspace: Workspace
    max_chars: int

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        prefix = f"{tidy(arguments.path)}/".lstrip("/")
        if prefix and prefix not in self.workspace.folders:
            raise ToolError(f"There is no folder {arguments.path!r}.")
        listing = await asyncio.to_thread(self._listing, prefix)
        return Output(clip(listing, self.max_chars) or "The workspace is empty.")

    def _listing(self, prefix: str) -> str:
        counts = defaultdict(list)
        for path in self.workspace.under(prefix):
            name = "".join(path.removeprefix(prefix).partition("/")[:2])
            counts[name].append(self.workspace.line_count(path))
        return "\n".join(
            f"{name} {sum(lines)}" + (f" in {count_files(len(lines))}" if name[-1] == "/" else "")
            for name, lines in counts.items()
        )
