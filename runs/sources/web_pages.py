"""--url: web pages as a source. Each is stored as a file, so it is read and quoted like one."""

import asyncio
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from django.utils.text import slugify

from runs.engine.code.origin import Checkout
from runs.engine.code.workspace import Workspace
from runs.engine.tools.base import ToolError
from runs.engine.tools.public_web import fetch_text
from runs.errors import InputError


def identify_pages(urls: list[str]) -> Checkout:
    urls = list(dict.fromkeys(urls))
    hosts = [_host_of(url) for url in urls]
    identity = "pages:" + sha256("\n".join(sorted(urls)).encode()).hexdigest()[:16]
    others = f" and {len(urls) - 1} more" if urls[1:] else ""
    return Checkout(Path(), identity, f"{hosts[0]}{others}")


def _host_of(url: str) -> str | None:
    """Errors do not repeat the address, as it may hold a password."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InputError("One of the pages is not a URL. Mend that --url.", "url") from None
    if "@" in parts.netloc:
        raise InputError("Only public pages are read. Take the login out of that --url.", "url")
    return parts.hostname


def fetch_pages(urls: list[str]) -> Workspace:
    urls = list(dict.fromkeys(urls))
    try:
        texts = asyncio.run(_fetch_all(urls))
    except ToolError as error:
        raise InputError(f"{error} Mend that --url, or leave it out.", "url") from None
    files = {
        f"{number:02}-{_slug(url)}.txt": f"Source: {url}\n\n{text}\n".encode()
        for number, (url, text) in enumerate(zip(urls, texts, strict=True), 1)
    }
    return Workspace(files)


async def _fetch_all(urls: list[str]) -> list[str]:
    return await asyncio.gather(*map(fetch_text, urls))


def _slug(url: str) -> str:
    parts = urlsplit(url)
    return slugify(f"{parts.hostname}{parts.path}".replace("/", "-").replace(".", "-"))[:80]
