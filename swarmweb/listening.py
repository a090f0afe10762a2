"""Where `serve` listens, and the address that people reach it by."""

import errno
import socket
from ipaddress import ip_address

from runs.errors import InputError

EVERY_INTERFACE = {"0.0.0.0", "::"}


def find_address(host: str, port: int) -> tuple[str, int]:
    """The IP address and port to listen on, tried first so that a refusal can be explained."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda entry: entry[0])  # IPv4 if there is one
        with socket.create_server(address, family=family) as trial:
            ip, port = trial.getsockname()[:2]
    except (OSError, UnicodeError) as error:
        raise InputError(_explain(error, host, port)) from error
    return ip, port


def _explain(error: Exception, host: str, port: int) -> str:
    match getattr(error, "errno", None):
        case errno.EADDRINUSE:
            return (
                f"Port {port} is already in use. Stop what uses it, or choose another with --port."
            )
        case errno.EACCES:
            return f"This user may not listen on port {port}. Choose a --port above 1023."
        case _:
            return f"Cannot listen on {host!r}. Give --host an address of this machine."


def direct_url(host: str, port: int) -> str:
    name = socket.gethostname() if host in EVERY_INTERFACE else host
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def plain_http_warning(ip: str, site_url: str) -> str:
    if ip_address(ip).is_loopback or site_url.lower().startswith("https://"):
        return ""
    return (
        "Warning: passwords and tokens will cross the network unencrypted. Put the site behind an "
        "HTTPS proxy, and set SWARMWEB_URL to its https address."
    )
