"""The fleet's members: adding, capping and removing them."""

import secrets
import socket
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from runs.errors import InputError
from runs.fleet import logs, supervisor
from runs.fleet.allowance import CAPS
from runs.fleet.served_agent import check_servable
from runs.library import catalog
from runs.library.catalog_checks import changing
from runs.models import CatalogEntry, FleetMember
from runs.models.secrets import encrypt
from runs.options import RunOptions
from runs.providers.model_configs import choose_models, require_prices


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
    # Earlier releases left a removed member's log behind.
    logs.delete(member)
    return member


def find(name: str) -> FleetMember:
    if member := FleetMember.objects.filter(name=name).first():
        return member
    raise InputError(f"There is no member {name!r}. `swarmweb fleet status` lists them.")


def set_caps(member: FleetMember, caps: Mapping[str, Any]) -> None:
    """A cap that is left out is lifted."""
    others = {name: value for name, value in member.options.items() if name not in CAPS}
    options = RunOptions.parse({**others, **caps})
    if options.budget is not None:
        require_prices(choose_models(options))
    member.options = options.chosen()
    member.save(update_fields=["options"])


def remove(member: FleetMember) -> None:
    with changing():
        member.delete()
        # Saving its page, as to open it to members, leaves a row that would keep the name taken.
        rows = CatalogEntry.objects.filter(kind="type", name=member.name)
        rows.exclude(fields__has_key="url").delete()
    if supervisor.is_up():
        supervisor.start([])
    logs.delete(member)


def _free_port() -> int:
    while True:
        with socket.create_server(("127.0.0.1", 0)) as trial:
            port: int = trial.getsockname()[1]
        if not FleetMember.objects.filter(port=port).exists():
            return port
