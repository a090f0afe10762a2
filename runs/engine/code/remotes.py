"""Reads the address of a repository, as people type and paste it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from runs.errors import InputError

SHORTHAND = re.compile(r"\w[\w-]*/[\w.-]+")
NO_SCHEME = re.compile(r"\w[\w-]*(?:\.[\w-]+)+/.+")
HOST = r"(?P<host>\w[\w.-]*|\[[0-9a-fA-F:]+\])"
URL = re.compile(
    rf"(?P<scheme>https?|ssh|git)://(?:(?P<user>[^/?#\\\s-][^/?#\\\s]*)@)?{HOST}"
    r"(?P<port>:\d+)?/(?P<path>[^?#]+)(?:[?#].*)?",
    re.IGNORECASE,
)
SCP = re.compile(rf"(?:\w[\w.+-]*@)?{HOST}:(?!//)(?P<path>[\w/~.][^@\[\]]*)")
GITHUB_PAGE = re.compile(r"([^/]+/[^/]+)/(.+)")
OTHER_PAGE = re.compile(r"(.+?)/-/(.+)|([^/]+/[^/]+)/((?:tree|blob)/.+)")


@dataclass(frozen=True)
class Remote:
    url: str = field(repr=False)  # For git only: it may hold credentials.
    identity: str
    host: str = ""
    web_url: str = ""
    page: str = ""  # What followed the repository in a pasted address: "tree/main/docs".
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def scrub(self, message: str) -> str:
        for secret in self.secrets:
            message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
        return message


def parse_remote(repo: str) -> Remote:
    repo = repo.strip().strip("'\"<>")
    if repo.isprintable():
        if repo.startswith(("file://", "/", "./", "../", "~")) or repo in (".", ".."):
            return _local(repo)
        if SHORTHAND.fullmatch(repo.rstrip("/")):
            repo = f"https://github.com/{repo}"
        elif NO_SCHEME.fullmatch(repo):
            repo = f"https://{repo}"
        if url := URL.fullmatch(repo):
            return _from_url(url)
        if scp := SCP.fullmatch(repo):
            return _hosted(repo, scp["host"], "", scp["path"])
    # The value is not repeated: it may hold a token.
    raise InputError(
        "That is not a repository's address. Give owner/name for GitHub, or an https, ssh, git "
        "or file URL. For a folder, use --path.",
        "repo",
    )


def _local(repo: str) -> Remote:
    name = unquote(repo.removeprefix("file://")) if repo.startswith("file://") else repo
    path = real_path(name)
    return Remote(path.as_uri(), str(path).removesuffix("/.git"))


def real_path(name: str) -> Path:
    try:
        return Path(name).expanduser().resolve()
    except (RuntimeError, ValueError, OSError) as error:
        raise InputError(f"Cannot open {name!r}: {error}. Check the path.") from None


def _from_url(url: re.Match[str]) -> Remote:
    scheme, host, port = url["scheme"].lower(), url["host"].lower(), url["port"] or ""
    path, page = url["path"].rstrip("/"), ""
    on_the_web = scheme.startswith("http")
    if on_the_web:
        host = "github.com" if host == "www.github.com" else host
        if found := (GITHUB_PAGE if host == "github.com" else OTHER_PAGE).fullmatch(path):
            path, page = filter(None, found.groups())
    login = url["user"] or ""
    address = f"{scheme}://{login + '@' if login else ''}{host}{port}/{path}"
    # An ssh port says nothing about where the site is, and ssh's user name is no secret.
    site_port = port if on_the_web and port not in (":80", ":443") else ""
    hidden = login.split(":", 1) if on_the_web else login.split(":", 1)[1:]
    secrets = tuple(form for part in hidden if part for form in (part, unquote(part)))
    return _hosted(address, host, site_port, path, unquote(page), secrets)


def _hosted(
    url: str, host: str, port: str, path: str, page: str = "", secrets: tuple[str, ...] = ()
) -> Remote:
    host = host.lower()
    path = path.strip("/").removesuffix(".git")
    address = f"{host}{port}/{path}"
    identity = address.lower() if host == "github.com" else address
    return Remote(url, identity, host, f"https://{address}", page, secrets)
