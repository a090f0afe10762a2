"""The tools that a brief or an agent type can name."""

from collections.abc import Iterable
from typing import Any

from runs.engine.code.workspace import Workspace
from runs.engine.tools.advisories import CheckAdvisory, Osv, osv_url
from runs.engine.tools.base import Tool
from runs.engine.tools.grep import Grep
from runs.engine.tools.read_file import ReadFile
from runs.engine.tools.sast import RunSast
from runs.engine.tools.web import ReadPage, WebSearch, search_service
from runs.options import RunOptions

# These can carry private code out, so each is off until --allow names its grant.
GRANT_FOR = {CheckAdvisory.name: "advisories", WebSearch.name: "web", ReadPage.name: "web"}


class Toolbox:
    """One to a session."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._osv = Osv()

    def take(self, names: Iterable[str], max_chars: int) -> list[Tool[Any]]:
        tools: list[Tool[Any]] = [
            ReadFile(self.workspace, max_chars),
            Grep(self.workspace, max_chars),
            RunSast(self.workspace, max_chars),
            CheckAdvisory(self._osv),
            WebSearch(),
            ReadPage(max_chars),
        ]
        by_name = {tool.name: tool for tool in tools}
        return [by_name[name] for name in names]


def granted(names: Iterable[str], options: RunOptions) -> list[str]:
    """Those of these tools that this run has turned on."""
    return [n for n in dict.fromkeys(names) if n not in GRANT_FOR or GRANT_FOR[n] in options.allow]


def what_leaves(names: Iterable[str], options: RunOptions) -> list[str]:
    """For the plan: what these tools would send off this machine."""
    service = search_service()
    leaving = {
        CheckAdvisory.name: f"Package names and versions are sent to {osv_url()}.",
        WebSearch.name: f"Searches that a model writes, which may quote code, go to {service}."
        if service
        else "Searches will fail: set SWARMWEB_SEARXNG_URL or SERPER_API_KEY.",
        ReadPage.name: "Any public URL that a model writes is fetched, and a URL can carry code.",
    }
    return [leaving[name] for name in granted(names, options) if name in leaving]
