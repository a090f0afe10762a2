from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel

from runs.engine.code.paths import tidy
from runs.engine.code.workspace import Workspace
from runs.engine.tools.base import Output, Tool, ToolError, clip


class Arguments(BaseModel):
    path: str = ""


@dataclass
class ListDir(Tool[Arguments]):
    name = "list_dir"
    description = "List a folder of the workspace: the root, if no path is given."
    arguments = Arguments

    workspace: Workspace
    max_chars: int

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        prefix = f"{tidy(arguments.path)}/".lstrip("/")
        if prefix and prefix not in self.workspace.folders:
            raise ToolError(f"There is no folder {arguments.path!r}.")
        below = (path.removeprefix(prefix) for path in self.workspace.under(prefix))
        names = dict.fromkeys("".join(path.partition("/")[:2]) for path in below)
        return Output(clip("\n".join(names), self.max_chars) or "The workspace is empty.")
