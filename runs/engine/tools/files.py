"""write_file and edit_file. They work on the run's workspace, never on the disk."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID

from pydantic import BaseModel, Field

from runs.engine.code.line_endings import is_utf8, restyle
from runs.engine.code.patches import file_patch
from runs.engine.code.workspace import Workspace
from runs.engine.tools.base import Output, Tool, ToolError

# Changes a file and records that. None deletes it.
Save = Callable[[str, bytes | None], None]


class File(BaseModel):
    path: str


Change = TypeVar("Change", bound=File)


@dataclass
class Editor(Tool[Change]):
    workspace: Workspace
    save: Save

    @abstractmethod
    def new_text(self, path: str, arguments: Change) -> str: ...

    def changes_files(self, text: str) -> bool:
        return True

    def preview(self, arguments: Change) -> str:
        return file_patch(*self._outcome(arguments)).decode(errors="replace")

    async def run(self, arguments: Change, call_id: UUID) -> Output:
        path, _, new = self._outcome(arguments)
        self.save(path, new)
        return Output(f"Saved {path}.")

    def _outcome(self, arguments: Change) -> tuple[str, bytes | None, bytes]:
        path = arguments.path.strip().removeprefix("./")
        self.workspace.check_patchable(path)
        text = self.new_text(path, arguments)
        if path not in self.workspace:
            return path, None, restyle(b"", text)
        old, saved = self.workspace.data(path), self.workspace.saved_data(path)
        # Hiding a secret turns its line into UTF-8, so only the saved file has that line's bytes.
        return path, old, restyle(old if is_utf8(saved) else saved, text, strict=True)


class Content(File):
    content: str


class WriteFile(Editor[Content]):
    name = "write_file"
    description = "Create a file, or replace all of one. The path is from the workspace's root."
    arguments = Content

    def new_text(self, path: str, arguments: Content) -> str:
        return arguments.content


class Replacement(File):
    old_text: str = Field(min_length=1, description="Must occur exactly once. No line numbers.")
    new_text: str


class EditFile(Editor[Replacement]):
    name = "edit_file"
    description = "Replace one passage of a file."
    arguments = Replacement

    def new_text(self, path: str, arguments: Replacement) -> str:
        if path not in self.workspace:
            raise ToolError(f"There is no file {path!r}. Create one with write_file.")
        text, passage = self.workspace.text(path), arguments.old_text.replace("\r\n", "\n")
        if (count := text.count(passage)) != 1:
            raise ToolError(f"old_text occurs {count} times in {path}. Quote a passage found once.")
        return text.replace(passage, arguments.new_text)
