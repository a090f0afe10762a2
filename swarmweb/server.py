"""Daphne, with a worker beside it."""

from collections.abc import Callable

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server

from runs.errors import InputError
from swarmweb.asgi import application
from swarmweb.processes import exit_within, kept_alive


def run(ip: str, port: int, when_ready: Callable[[], None]) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    endpoints = build_endpoint_description_strings(host=ip, port=port)
    server = Server(application, endpoints, ready_callable=when_ready, verbosity=0)
    with kept_alive("worker", "--child"):
        server.run()
    if server.abort_start:
        raise InputError(f"Cannot listen on port {port}. Choose another with --port.")
    exit_within(1)
