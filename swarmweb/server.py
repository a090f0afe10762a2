"""Daphne: for the site, with a worker beside it, or for one served agent."""

from collections.abc import Callable
from functools import partial
from typing import Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.http_protocol import HTTPFactory
from daphne.server import Server
from django.db.backends.signals import connection_created

from runs.errors import InputError
from runs.fleet.served_agent import ServedAgent
from swarmweb.agent_server.app import AgentApp
from swarmweb.asgi import application
from swarmweb.body_limit import LimitedChannel
from swarmweb.processes import GRACE_SECONDS, exit_within, kept_alive
from swarmweb.unavailable import limit_lock_waits


def run(ip: str, port: int, when_ready: Callable[[], None]) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    connection_created.connect(limit_lock_waits)
    with kept_alive("worker", "--child"):
        _listen(application, ip, port, when_ready)
    exit_within(1)


def run_agent(
    agent: ServedAgent, token: str, ip: str, port: int, url: str, say: Callable[[str], None]
) -> None:
    _listen(AgentApp(agent, token), ip, port, partial(say, f"{agent.key} is at {url}"))
    agent.stop.set()
    exit_within(GRACE_SECONDS)


def _listen(app: Any, ip: str, port: int, when_ready: Callable[[], None]) -> None:
    # Daphne has no setting for this, and makes its factory itself.
    HTTPFactory.protocol = LimitedChannel
    endpoints = build_endpoint_description_strings(host=ip, port=port)
    server = Server(app, endpoints, ready_callable=when_ready, verbosity=0)
    server.run()
    if server.abort_start:
        raise InputError(f"Cannot listen on port {port}. Choose another with --port.")
