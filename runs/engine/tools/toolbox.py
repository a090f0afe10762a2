"""The tools that only read, which a brief or an agent type can be given. Register one here."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from runs.engine.code.index.graph import CodeIndex
from runs.engine.code.workspace import Workspace
from runs.engine.tools.advisories import CheckAdvisory, Osv, osv_url
from runs.engine.tools.base import Tool
from runs.engine.tools.find_definition import FindDefinition
from runs.engine.tools.grep import Grep
from runs.engine.tools.list_dir import ListDir
from runs.engine.tools.read_file import ReadFile
from runs.engine.tools.sast import RunSast
from runs.engine.tools.services import bare_address
from runs.engine.tools.web import ReadPage, WebSearch, search_service, where_searches_go
from runs.options import RunOptions


class Toolbox:
    """One to a session."""

    def __init__(
        self,
        workspace: Workspace,
        index: Callable[[], Awaitable[CodeIndex]],
        hidden: frozenset[str] = frozenset(),
    ) -> None:
        self.workspace, self.index, self.hidden = workspace, index, hidden
        self.osv = Osv()

    def take(self, names: Iterable[str], max_chars: int) -> list[Tool[Any]]:
        return [TOOLS[name].build(self, max_chars) for name in names]


@dataclass(frozen=True)
class Registration:
    # From the session's toolbox, and the most characters that an output may have.
    build: Callable[[Toolbox, int], Tool[Any]]
    # The permission under which a team's agents get it. With none, it is for briefs only.
    category: str = ""
    # A tool that can carry private code out is off until --allow names its grant.
    grant: str = ""
    what_leaves: Callable[[], str] | None = None
    # The URL that it asks, if that is the same for every call.
    service: Callable[[], str] | None = None


TOOLS = {
    ReadFile.name: Registration(lambda box, limit: ReadFile(box.workspace, limit), "read"),
    Grep.name: Registration(lambda box, limit: Grep(box.workspace, limit, box.hidden), "read"),
    FindDefinition.name: Registration(
        lambda box, limit: FindDefinition(box.workspace, box.index, limit)
    ),
    ListDir.name: Registration(lambda box, limit: ListDir(box.workspace, limit), "list"),
    RunSast.name: Registration(lambda box, limit: RunSast(box.workspace, limit)),
    CheckAdvisory.name: Registration(
        lambda box, limit: CheckAdvisory(box.osv),
        grant="advisories",
        what_leaves=lambda: f"Package names and versions are sent to {bare_address(osv_url())}.",
        service=osv_url,
    ),
    WebSearch.name: Registration(
        lambda box, limit: WebSearch(), "web", "web", where_searches_go, search_service
    ),
    ReadPage.name: Registration(
        lambda box, limit: ReadPage(limit),
        "web",
        "web",
        lambda: "Any public URL that a model writes is fetched, and a URL can carry code.",
    ),
}


def in_category(category: str) -> list[str]:
    return [name for name, tool in TOOLS.items() if tool.category == category]


def service_of(name: str) -> str:
    """The address of the service that this tool asks, if it asks one."""
    tool = TOOLS.get(name)
    return bare_address(tool.service()) if tool and tool.service else ""


def granted(names: Iterable[str], options: RunOptions) -> list[str]:
    """Those of these tools that this run has turned on."""
    return [name for name in dict.fromkeys(names) if TOOLS[name].grant in ("", *options.allow)]


def what_leaves(names: Iterable[str], options: RunOptions) -> list[str]:
    """For the plan: what these tools would send off this machine."""
    return [tell() for name in granted(names, options) if (tell := TOOLS[name].what_leaves)]
