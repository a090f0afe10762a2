"""Environment variables that need checking, so that a slip gets a plain message."""

import math
import os
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import environ

from runs.errors import InputError
from runs.loopback import LOOPBACK


class OpenIdProvider(NamedTuple):
    name: str
    issuer: str
    client_id: str
    client_secret: str
    scopes: list[str]
    groups_claim: str
    groups_by_role: dict[str, list[str]]


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def seconds(name: str, default: float) -> float:
    try:
        value = float(text(name) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be a number of seconds above zero, such as {default:g}.")
    return value


def url(name: str, *schemes: str) -> str:
    value = text(name)
    if value and not value.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise InputError(f"{name} must start with {schemes[0]}://. Mend it or unset it.")
    return value


def origin(name: str) -> str:
    """A site's address, written as a browser writes it in the Origin header."""
    value = url(name, "https", "http").rstrip("/").lower()
    if not value:
        return ""
    parts = urlsplit(value)
    if not parts.hostname or parts.path:
        raise InputError(f"{name} must be a host with no path, such as https://swarm.example.com.")
    return value.removesuffix(":443" if parts.scheme == "https" else ":80")


def postgresql(name: str) -> dict[str, Any]:
    value = url(name, "postgresql", "postgres")
    if not value:
        return {}
    database = dict(environ.Env.db_url_config(value))
    # A process frozen inside a transaction would hold its run's row, and nobody could take over.
    own = {"options": "-c idle_in_transaction_session_timeout=120s"}
    # A server that is frozen, or a host that is gone, would be waited for for minutes.
    own |= {"connect_timeout": "5"}
    return database | {"OPTIONS": own | database.get("OPTIONS", {})}


def openid_provider() -> OpenIdProvider | None:
    prefix = "SWARMWEB_OIDC_"
    if not any(text(name) for name in os.environ if name.startswith(prefix)):
        return None
    needed = [prefix + name for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]
    missing = [name for name in needed if not text(name)]
    roles = ("viewer", "member", "admin")
    groups_by_role = {role: _names(f"{prefix}{role.upper()}_GROUPS") for role in roles}
    # No default: at a public provider, it would let the whole world in.
    if not any(groups_by_role.values()):
        missing.append(f"one of {prefix}ADMIN_GROUPS, _MEMBER_GROUPS and _VIEWER_GROUPS")
    if missing:
        raise InputError(
            f"Single sign-on is half set up. Set {', '.join(missing)}, "
            f"or unset every {prefix} variable."
        )
    scopes = text(prefix + "SCOPES").replace(",", " ").split() or ["profile", "email"]
    return OpenIdProvider(
        name=text(prefix + "NAME") or "single sign-on",
        issuer=_issuer(prefix + "ISSUER"),
        client_id=text(prefix + "CLIENT_ID"),
        client_secret=text(prefix + "CLIENT_SECRET"),
        scopes=sorted({"openid", *scopes}),
        groups_claim=text(prefix + "GROUPS_CLAIM") or "groups",
        groups_by_role=groups_by_role,
    )


def _names(name: str) -> list[str]:
    return [part.strip() for part in text(name).split(",") if part.strip()]


def _issuer(name: str) -> str:
    value = url(name, "https", "http").partition("/.well-known/")[0].rstrip("/")
    try:
        host = urlsplit(value).hostname
    except ValueError:
        host = None
    # TLS is what vouches for the provider's answers.
    if not host or (value.startswith("http://") and host not in LOOPBACK):
        raise InputError(f"{name} must be an https:// address, such as https://id.example.com.")
    return value
