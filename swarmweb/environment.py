"""Environment variables that need checking, so that a slip gets a plain message."""

import math
import os
from typing import Any
from urllib.parse import urlsplit

import environ

from runs.errors import InputError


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
    return database | {"OPTIONS": own | database.get("OPTIONS", {})}
