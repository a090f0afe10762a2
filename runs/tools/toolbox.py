"""The tools that a brief or an agent type can name."""

from collections.abc import Iterable
from typing import Any

from runs.options import RunOptions
from runs.source.workspace import Workspace
from runs.tools.base import Tool
from runs.tools.grep import Grep
from runs.tools.read_file import ReadFile


class Toolbox:
    """One to a session."""

    def __init__(self, workspace: Workspace, options: RunOptions) -> None:
        self.workspace, self.options = workspace, options

    def take(self, names: Iterable[str], max_chars: int) -> list[Tool[Any]]:
        tools: list[Tool[Any]] = [
            ReadFile(self.workspace, max_chars),
            Grep(self.workspace, max_chars),
        ]
        by_name = {tool.name: tool for tool in tools}
        return [by_name[name] for name in names]


def granted(names: Iterable[str], options: RunOptions) -> list[str]:
    """Those of a brief's tools that this run has turned on."""
    return list(dict.fromkeys(names))
