"""Checks a channel's address, and sends to it through Apprise."""

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

from runs import outbox
from runs.errors import InputError
from runs.models import Channel, Delivery
from runs.watching import messages

if TYPE_CHECKING:
    from apprise import NotifyBase

TIMEOUT_SECONDS = 30
# These reach the desktop, the log or a device of whichever machine happens to send.
LOCAL_SCHEMES = {
    *("dbus", "qt", "kde", "glib", "gio", "gnome"),
    *("macosx", "windows", "syslog", "blink1"),
}
# These make Apprise read a file there.
FILE_OPTION = re.compile(r"[?&;]\s*(template|keyfile|subfile|pgp\w+)\s*=", re.IGNORECASE)
UNKNOWN = (
    "Apprise does not understand this address. Give one such as slack://…, workflows://…, "
    "mailtos://… or, for a webhook, jsons://host/path."
)


def service_at(address: str) -> "NotifyBase":
    # It is slow to import, and most commands never send.
    from apprise import Apprise

    if not (parts := re.fullmatch(r"([A-Za-z0-9]+)://\S*", address)):
        raise InputError(UNKNOWN)
    if parts[1].lower() in LOCAL_SCHEMES:
        raise InputError(f"{parts[1]}:// reaches only the server itself. Give a remote service.")
    if option := FILE_OPTION.search(unquote(address)):
        raise InputError(f"Leave out {option[1]}=, which would read a file on the server.")
    if (service := Apprise.instantiate(address)) is None:
        raise InputError(UNKNOWN)
    return service


def send(channel: Channel, message: messages.Message) -> None:
    from apprise import Apprise

    address = channel.address
    service = service_at(address)
    # For Teams, Apprise would escape plain text, and so break our links. The text is inert already.
    is_teams = type(service).__name__ == "NotifyWorkflows"
    with Apprise(service).notify(
        message.body,
        message.title,
        body_format="markdown" if is_teams else "text",
        timeout=TIMEOUT_SECONDS,
    ) as result:
        if not result:
            said = " ".join(dict.fromkeys(entry.message for entry in result.logs()))
            raise InputError(_without(address, said) or "The service did not answer.")


def deliver(delivery: Delivery) -> None:
    """The outbox's handler of notifications."""
    channel = Channel.objects.filter(pk=delivery.payload["channel"]).first()
    if channel and (message := messages.word(channel, delivery.payload)):
        try:
            send(channel, message)
        except InputError as error:
            raise outbox.TryLater(str(error)) from error


def _without(address: str, text: str) -> str:
    """Any part of an address may be its secret, and a service's error may repeat it."""
    written = re.findall(r"[^/:@?&=]{4,}", address.partition("://")[2])
    for part in sorted({*written, *map(unquote, written)}, key=len, reverse=True):
        text = text.replace(part, "…")
    return text
