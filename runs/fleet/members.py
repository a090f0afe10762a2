"""The fleet's members: adding, removing, and how each is doing."""

import secrets
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
from django.core.exceptions import ValidationError

from runs.errors import InputError
from runs.fleet import supervisor
from runs.fleet.served_agent import check_servable
from runs.library import catalog
from runs.models import CatalogEntry, FleetMember
from runs.models.secrets import encrypt
from runs.options import RunOptions

HEALTH_SECONDS = 2
# By supervisor's word for a process that does not answer.
STATES = {
    "RUNNING": "not answering",
    "STARTING": "starting",
    "BACKOFF": "retrying",
    "FATAL": "failed",
}


def add(name: str, options: RunOptions) -> FleetMember:
    options = check_servable(options)
    if ("type", name) in catalog.stacks(None):
        raise InputError(f"{name} is already a member or a type. Choose another name.", "name")
    member = FleetMember(
        name=name,
        options=options.chosen(),
        port=_free_port(),
        encrypted_token=encrypt(secrets.token_urlsafe(32)),
    )
    try:
        member.full_clean()
    except ValidationError as error:
        raise InputError(f"The name {name!r} will not do. {error.messages[0]}", "name") from None
    member.save()
    return member


def find(name: str) -> FleetMember:
    if member := FleetMember.objects.filter(name=name).first():
        return member
    raise InputError(f"There is no member {name!r}. `swarmweb fleet status` lists them.")


def remove(member: FleetMember) -> None:
    with catalog.changing():
        member.delete()
        # Saving its page, as to open it to members, leaves a row that would keep the name taken.
        rows = CatalogEntry.objects.filter(kind="type", name=member.name)
        rows.exclude(fields__has_key="url").delete()
    if supervisor.is_up():
        supervisor.up(FleetMember.objects.all())


def states() -> list[tuple[FleetMember, str]]:
    members, processes = list(FleetMember.objects.all()), supervisor.states()
    with ThreadPoolExecutor() as threads:
        healthy = list(threads.map(_is_healthy, members))
    return [
        (member, "healthy" if is_healthy else STATES.get(processes.get(member.name, ""), "stopped"))
        for member, is_healthy in zip(members, healthy, strict=True)
    ]


def _is_healthy(member: FleetMember) -> bool:
    try:
        answer = httpx.get(f"{member.url}/health", timeout=HEALTH_SECONDS, trust_env=False)
        return bool(answer.json() == {"status": "ok"})
    except (httpx.HTTPError, ValueError):
        return False


def _free_port() -> int:
    while True:
        with socket.create_server(("127.0.0.1", 0)) as trial:
            port: int = trial.getsockname()[1]
        if not FleetMember.objects.filter(port=port).exists():
            return port
