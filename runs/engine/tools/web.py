"""web_search and read_page."""

import os
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import httpx
from pydantic import AliasChoices, BaseModel, Field

from runs.engine.tools.base import Output, Tool, ToolError, clip
from runs.engine.tools.public_web import fetch_text
from runs.engine.tools.services import Refused, ask, bare_address

SERPER_URL = "https://google.serper.dev/search"
MAX_HITS = 8


def search_service() -> str:
    """Where queries go, or nothing if no service is set up."""
    searxng = os.environ.get("SWARMWEB_SEARXNG_URL", "").rstrip("/")
    return searxng or (SERPER_URL if os.environ.get("SERPER_API_KEY") else "")


def where_searches_go() -> str:
    if service := search_service():
        return f"Searches that a model writes, which may quote code, go to {bare_address(service)}."
    return "Searches will fail: set SWARMWEB_SEARXNG_URL or SERPER_API_KEY."


class Hit(BaseModel):
    title: str = ""
    url: str = Field(validation_alias=AliasChoices("url", "link"))
    snippet: str | None = Field("", validation_alias=AliasChoices("content", "snippet"))


class Hits(BaseModel):
    results: list[Hit] = Field(validation_alias=AliasChoices("results", "organic"))
    unresponsive_engines: list[Any] = []


class Query(BaseModel):
    query: str = Field(min_length=1, max_length=400)


class WebSearch(Tool[Query]):
    name = "web_search"
    description = "Search the web. Put no private code or secret in the query."
    arguments = Query

    async def run(self, arguments: Query, call_id: UUID) -> Output:
        async with httpx.AsyncClient() as client:
            hits = await _search(client, arguments.query)
        if not hits.results and hits.unresponsive_engines:
            raise ToolError(f"The search failed: no answer from {hits.unresponsive_engines}.")
        shown = [f"{hit.title}\n{hit.url}\n{hit.snippet or ''}" for hit in hits.results[:MAX_HITS]]
        return Output(clip("\n\n".join(shown)) or "The search ran, and has no results.")


async def _search(client: httpx.AsyncClient, query: str) -> Hits:
    if not (service := search_service()):
        raise ToolError("No search service is set up: set SWARMWEB_SEARXNG_URL or SERPER_API_KEY.")
    if service == SERPER_URL:
        key = {"X-API-KEY": os.environ["SERPER_API_KEY"]}
        return await ask(client, "Serper", Hits, service, json={"q": query}, headers=key)
    try:
        wanted = {"q": query, "format": "json"}
        return await ask(client, "SearXNG", Hits, f"{service}/search", params=wanted)
    except Refused as refusal:
        if refusal.status == httpx.codes.FORBIDDEN:
            raise ToolError("SearXNG refuses JSON. Add json to its search.formats.") from None
        raise


class Address(BaseModel):
    url: str = Field(max_length=2000)


@dataclass
class ReadPage(Tool[Address]):
    name = "read_page"
    description = "Read the text of a public web page."
    arguments = Address

    max_chars: int

    async def run(self, arguments: Address, call_id: UUID) -> Output:
        return Output(clip(await fetch_text(arguments.url), self.max_chars))
