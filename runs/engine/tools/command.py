"""run_command: on a copy of the workspace, whose changes come back as edits."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

from pydantic import BaseModel, Field

from runs.engine.code.lines import is_binary
from runs.engine.code.workspace import Workspace
from runs.engine.tools import sandbox
from runs.engine.tools.base import Output, Tool, ToolError, clip
from runs.engine.tools.files import Save
from runs.errors import InputError

SHOWN_BYTES = 16_000
MAX_CHANGED_FILES = 200
MAX_EDIT_BYTES = 2_000_000
LITTER = {
    ".git",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    "node_modules",
    ".venv",
}


class Arguments(BaseModel):
    command: str = Field(max_length=20_000, pattern=r"^[^\x00]+$")


@dataclass
class RunCommand(Tool[Arguments]):
    name = "run_command"
    description = "Run a shell command in the workspace's root. There is no network."
    arguments = Arguments

    workspace: Workspace
    # None for an agent that may not edit: its command's changes are thrown away.
    save: Save | None
    sandboxed: bool

    def changes_files(self, text: str) -> bool:
        return self.save is not None

    def preview(self, arguments: Arguments) -> str:
        return arguments.command

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        with TemporaryDirectory(prefix="swarmweb-command-", ignore_cleanup_errors=True) as folder:
            try:
                await asyncio.to_thread(self._copy_to, Path(folder))
                ending, printed = await sandbox.run_in(folder, arguments.command, self.sandboxed)
                changes = await asyncio.to_thread(self._changes_in, Path(folder))
            except OSError as error:
                raise ToolError(f"The workspace's copy failed: {error.strerror}.") from None
        if len(printed) > SHOWN_BYTES:
            printed = printed[: SHOWN_BYTES // 2] + b"\n[...]\n" + printed[-SHOWN_BYTES // 2 :]
        return Output("\n".join([ending, printed.decode(errors="replace"), self._keep(changes)]))

    def _copy_to(self, folder: Path) -> None:
        for path in self.workspace.paths:
            copy, data = folder / path, self.workspace.data(path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
            # A snapshot has no modes.
            copy.chmod(0o755 if data.startswith(b"#!") else 0o644)

    def _changes_in(self, folder: Path) -> dict[str, bytes | None]:
        """Text files only. A link is never followed: it may lead out of the copy."""
        present = set()
        changes: dict[str, bytes | None] = {}
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if name not in LITTER]
            for file in (Path(parent, name) for name in names):
                present.add(path := file.relative_to(folder).as_posix())
                if (
                    not file.is_symlink()
                    and file.is_file()
                    and file.stat().st_size < MAX_EDIT_BYTES
                ):
                    data = file.read_bytes()
                    is_same = path in self.workspace and self.workspace.data(path) == data
                    if not is_same and not is_binary(data, path):
                        changes[path] = data
                if len(changes) > MAX_CHANGED_FILES:
                    # None of them will be kept, and the rest could fill the memory.
                    return changes
        gone = [
            p for p in self.workspace.paths if p not in present and not LITTER & {*p.split("/")}
        ]
        return {**dict.fromkeys(gone), **changes}

    def _keep(self, changes: dict[str, bytes | None]) -> str:
        if not changes:
            return ""
        if not self.save:
            return "Its changes to files were thrown away: you may not edit."
        if len(changes) > MAX_CHANGED_FILES:
            return f"Its changes were thrown away: over the limit of {MAX_CHANGED_FILES} files."
        kept, refusals = [], []
        for path, data in changes.items():
            try:
                self.save(path, data)
            except InputError as error:
                refusals.append(str(error))
            else:
                kept.append(path)
        return clip("\n".join([f"Changed: {', '.join(kept) or 'nothing'}", *refusals]))
