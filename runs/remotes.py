"""Reads the address of a repository, as people type and paste it.

This alone decides which host an address names, and which part of it is a credential. Git gets an
address that is put together from those parts, and one that it might read otherwise is refused.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, unquote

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
# Git decodes an ssh address before it looks for the host, so a slash or a bracket would move it.
SSH_USER = re.compile(r"\w[\w.+@~=\\-]*")
# What is left of "user:to/ken@host/name" when the slash is taken for the start of the path.
SPILLED_LOGIN = re.compile(r"[^/]@[^/]+/")
USUAL_PORTS = {"http": ":80", "https": ":443", "ssh": ":22", "git": ":9418"}
UNREADABLE = "(not an address)"


@dataclass(frozen=True)
class Remote:
    url: str = field(repr=False)  # For git only: it may hold credentials.
    identity: str
    shown: str  # The address to store and show: it names the same source, with no credentials.
    host: str = ""
    port: str = ""  # As ":2222", unless it is the scheme's usual one.
    path: str = ""
    web_url: str = ""
    page: str = ""  # What followed the repository in a pasted address: "tree/main/docs".
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def scrub(self, message: str) -> str:
        for secret in self.secrets:
            message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
        return message


def parse_remote(repo: str) -> Remote:
    repo = typed = repo.strip().strip("'\"<>")
    if repo.isprintable():
        if repo.startswith(("file://", "/", "./", "../", "~")) or repo in (".", ".."):
            return _local(repo)
        if SHORTHAND.fullmatch(repo.rstrip("/")):
            repo = f"https://github.com/{repo}"
        elif NO_SCHEME.fullmatch(repo):
            repo = f"https://{repo}"
        if url := URL.fullmatch(repo):
            return _from_url(url, typed)
        if scp := SCP.fullmatch(repo):
            return _hosted(repo, typed, scp["host"], "", scp["path"])
    raise _no_address()


def without_credentials(repo: str) -> str:
    try:
        return repo and parse_remote(repo).shown
    except InputError:
        # Nobody can say which part of it is the token.
        return UNREADABLE


def _no_address() -> InputError:
    # The value is not repeated: it may hold a token.
    return InputError(
        "That is not a repository's address. Give owner/name for GitHub, or an https, ssh, git "
        "or file URL. For a folder, use --path.",
        "repo",
    )


def _local(repo: str) -> Remote:
    if re.match("file://[^/]*@", repo):
        raise _no_address()
    name = unquote(repo.removeprefix("file://")) if repo.startswith("file://") else repo
    path = real_path(name)
    return Remote(path.as_uri(), str(path).removesuffix("/.git"), repo)


def real_path(name: str) -> Path:
    try:
        return Path(name).expanduser().resolve()
    except (RuntimeError, ValueError, OSError) as error:
        raise InputError(f"Cannot open {name!r}: {error}. Check the path.") from None


def _from_url(url: re.Match[str], typed: str) -> Remote:
    scheme, host, port = url["scheme"].lower(), url["host"].lower(), url["port"] or ""
    path, page = url["path"].rstrip("/"), ""
    on_the_web = scheme.startswith("http")
    if on_the_web:
        host = "github.com" if host == "www.github.com" else host
        if found := (GITHUB_PAGE if host == "github.com" else OTHER_PAGE).fullmatch(path):
            path, page = filter(None, found.groups())
    if SPILLED_LOGIN.search(path):
        raise _no_address()
    login, shown_login, secrets = _read_login(scheme, url["user"] or "")
    # A query may hold a token too.
    is_bare = not secrets and url.end("path") == url.end()
    shown = typed if is_bare else f"{scheme}://{shown_login}{host}{port}/{url['path']}"
    # An ssh port says nothing about where the site is.
    site_port = port if on_the_web and port not in (":80", ":443") else ""
    remote = _hosted(f"{scheme}://{login}{host}{port}/{path}", shown, host, site_port, path)
    return replace(
        remote,
        # A host that is cloned over plain http may have no https.
        web_url=remote.web_url.replace("https", "http", 1) if scheme == "http" else remote.web_url,
        port="" if port == USUAL_PORTS[scheme] else port,
        page=unquote(page),
        secrets=secrets,
    )


def _read_login(scheme: str, login: str) -> tuple[str, str, tuple[str, ...]]:
    """What goes before the host for git, what does so for people, and each form of its secrets."""
    if not login:
        return "", "", ()
    user, _, password = login.partition(":")
    if scheme == "ssh" and SSH_USER.fullmatch(unquote(user)):
        # Its user name is no secret, and it takes no password from an address.
        return f"{user}@", f"{user}@", (password,) if password else ()
    if not scheme.startswith("http"):
        # The git protocol has no login: git would take it for a part of the host.
        raise _no_address()
    forms = (form for part in (user, password) for form in (part, unquote(part), quote(part, "%")))
    # The longest go first, so that none is left in part.
    secrets = sorted(set(forms) - {""}, key=len, reverse=True)
    return f"{quote(login, '%:')}@", "", tuple(secrets)


def _hosted(url: str, shown: str, host: str, site_port: str, path: str) -> Remote:
    host = host.lower()
    path = path.strip("/").removesuffix(".git")
    address = f"{host}{site_port}/{path}"
    identity = address.lower() if host == "github.com" else address
    return Remote(url, identity, shown, host, path=path, web_url=f"https://{address}")
