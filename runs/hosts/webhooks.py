"""A webhook brings a repository's next poll forward. Nothing else in it is believed."""

import json
import secrets
from collections.abc import Mapping
from hashlib import sha256

from django.db import transaction

from runs.errors import InputError
from runs.hosts.connecting import ADAPTERS
from runs.models import GitHost, HostedRepository, Submission
from runs.models.secrets import decrypt, encrypt


def renew_secret(host: GitHost) -> str:
    secret = secrets.token_hex(32)
    host.encrypted_webhook_secret = encrypt(secret)
    host.save(update_fields=["encrypted_webhook_secret"])
    return secret


def is_signed(host: GitHost, headers: Mapping[str, str], body: bytes) -> bool:
    try:
        secret = decrypt(host.encrypted_webhook_secret)
    except InputError:
        # The host has no webhook secret, or the site's key has changed.
        return False
    return ADAPTERS[host.kind].is_signed(headers, body, secret)


@transaction.atomic
def wake(host: GitHost, body: bytes) -> None:
    named = HostedRepository.objects.filter(
        host=host, name__iexact=_repository_in(body), reviews_pull_requests=True
    )
    # A repeat is known by its body, since no signature covers a delivery's id.
    key = sha256(b"webhook %d " % host.pk + body).hexdigest()
    if named.exists() and Submission.objects.get_or_create(key=key)[1]:
        named.poll_soon()


def _repository_in(body: bytes) -> str:
    try:
        event = json.loads(body)
    except (ValueError, RecursionError):
        raise InputError("Set the webhook's content type to application/json.") from None
    match event:
        case {"project": {"path_with_namespace": str(name)}} | {
            "repository": {"full_name": str(name)}
        } if name.isprintable():
            return name
    return ""
