"""Asking a host on an admin's behalf, and saying plainly why it would not answer."""

from collections.abc import Iterator
from contextlib import contextmanager

from runs.errors import InputError
from runs.hosts.base import Host
from runs.hosts.connecting import connect
from runs.hosts.records import HostError
from runs.models import GitHost


@contextmanager
def asking(host: GitHost) -> Iterator[Host]:
    """Any failure inside the block is raised as an InputError."""
    not_one = f"{host} does not answer as {host.get_kind_display()} does. Check its kind and URL."
    if not host.token:
        raise InputError("The stored token was given for another URL. Enter it again.")
    try:
        with connect(host) as adapter:
            yield adapter
    except HostError as error:
        if error.status == 401:
            raise InputError(f"The token was refused. {error}") from None
        if error.status in (404, 405) or 300 <= error.status < 400:
            raise InputError(f"{not_one} It gave HTTP {error.status}.") from None
        raise InputError(str(error)) from None
    except (LookupError, TypeError, AttributeError):
        # It sent JSON of some other shape.
        raise InputError(not_one) from None
