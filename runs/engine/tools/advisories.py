"""check_advisory, on OSV. Questions that agents ask at about the same time go in one batch."""

import asyncio
import os
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote
from uuid import UUID

import httpx
from pydantic import BaseModel, Field

from runs.engine.tools.base import Output, Tool, ToolError, clip
from runs.engine.tools.services import Refused, ask
from runs.text import one_line

GATHER_SECONDS = 0.05
MAX_BATCH = 1000
MAX_PAGES = 50
MAX_DESCRIBED = 15


def osv_url() -> str:
    return os.environ.get("SWARMWEB_OSV_URL", "https://api.osv.dev").rstrip("/")


class Package(BaseModel, frozen=True):
    ecosystem: Literal["PyPI", "npm", "Go", "crates.io", "Maven", "RubyGems", "NuGet", "Packagist"]
    package: str = Field(min_length=1, max_length=300)
    version: str = Field(pattern=r"^v?\d[\w.+!-]{0,100}$", description="Exact, not a range")


class Advisory(BaseModel):
    id: str
    summary: str = ""
    details: str = ""
    aliases: list[str] = []
    affected: list[dict[str, Any]] = []


class Page(BaseModel):
    vulns: list[Advisory] = []
    next_page_token: str = ""


class Batch(BaseModel):
    results: list[Page]


class Osv:
    def __init__(self) -> None:
        self._gathering: list[Package] = []
        self._batch: asyncio.Task[dict[Package, list[str] | ToolError]] | None = None

    async def ids_for(self, package: Package) -> list[str]:
        if not self._batch or len(self._gathering) == MAX_BATCH:
            self._gathering = []
            self._batch = asyncio.create_task(self._send_soon(self._gathering))
        self._gathering.append(package)
        answer = (await asyncio.shield(self._batch))[package]
        if isinstance(answer, ToolError):
            raise answer
        return answer

    async def _send_soon(self, packages: list[Package]) -> dict[Package, list[str] | ToolError]:
        await asyncio.sleep(GATHER_SECONDS)
        if packages is self._gathering:
            self._batch = None
        async with httpx.AsyncClient() as client:
            return await _answers(client, list(dict.fromkeys(packages)))


async def _answers(
    client: httpx.AsyncClient, packages: list[Package]
) -> dict[Package, list[str] | ToolError]:
    try:
        return dict(await _all_pages(client, packages))
    except ToolError as error:
        # One invalid query fails its whole batch, so halve it until that one is alone.
        if isinstance(error, Refused) and error.status == 400 and (half := len(packages) // 2):
            return await _answers(client, packages[:half]) | await _answers(client, packages[half:])
        return dict.fromkeys(packages, error)


async def _all_pages(
    client: httpx.AsyncClient, packages: list[Package]
) -> dict[Package, list[str]]:
    ids: dict[Package, list[str]] = {package: [] for package in packages}
    tokens = dict.fromkeys(packages, "")
    for _ in range(MAX_PAGES):
        queries = [
            {"package": {"name": p.package, "ecosystem": p.ecosystem}, "version": p.version}
            | ({"page_token": token} if token else {})
            for p, token in tokens.items()
        ]
        url = f"{osv_url()}/v1/querybatch"
        batch = await ask(client, "OSV", Batch, url, json={"queries": queries})
        if len(batch.results) != len(queries):
            raise ToolError("OSV did not answer every query.")
        pages = dict(zip(tokens, batch.results, strict=True))
        for package, page in pages.items():
            ids[package] += [advisory.id for advisory in page.vulns]
        tokens = {p: page.next_page_token for p, page in pages.items() if page.next_page_token}
        if not tokens:
            return ids
    raise ToolError(f"OSV's answer runs past {MAX_PAGES} pages.")


@dataclass
class CheckAdvisory(Tool[Package]):
    name = "check_advisory"
    description = "List the published advisories that affect one version of a package."
    arguments = Package

    osv: Osv

    async def run(self, arguments: Package, call_id: UUID) -> Output:
        if not (ids := await self.osv.ids_for(arguments)):
            return Output("OSV has no advisory for this version.")
        lines = [f"Advisories: {len(ids)}"]
        async with httpx.AsyncClient() as client:
            for id in ids[:MAX_DESCRIBED]:
                url = f"{osv_url()}/v1/vulns/{quote(id, safe='')}"
                lines.append(_describe(await ask(client, "OSV", Advisory, url), arguments))
        return Output(clip("\n".join(lines + ids[MAX_DESCRIBED:])))


def _describe(advisory: Advisory, package: Package) -> str:
    fixes = [
        event["fixed"]
        for affected in advisory.affected
        if affected.get("package", {}).get("name", "").lower() == package.package.lower()
        for versions in affected.get("ranges", [])
        for event in versions.get("events", [])
        if "fixed" in event and versions.get("type") != "GIT"
    ]
    names = " ".join([advisory.id, *advisory.aliases])
    said = advisory.summary or one_line(advisory.details)[:300]
    return f"{names}: {said} (fixed in: {', '.join(fixes) or 'none listed'})"
