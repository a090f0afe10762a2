"""A run names its key. Only a process that has that key may drive the run."""

import os

from django.utils.crypto import salted_hmac

from runs.engine.agent.model_config import ModelCard
from runs.engine.code.workspace import Workspace
from runs.engine.llm.client import HttpClient
from runs.engine.llm.messages import Client
from runs.engine.swarm.offline import OfflineClient
from runs.errors import InputError
from runs.models import Provider, Run
from runs.options import OFFLINE

GENERAL_VARIABLE = "SWARMWEB_API_KEY"
WITHOUT_KEY = "To try Swarmweb with no key, use --provider offline."


def key_for(card: ModelCard) -> str:
    kind, _, name = card.credential.partition(":")
    if kind == "env":
        if not (key := os.environ.get(name, "").strip()):
            raise InputError(f"No API key: set {name}. {WITHOUT_KEY}", "provider")
        return key
    if kind == "provider":
        provider = Provider.objects.filter(pk=name, base_url=card.endpoint.base_url).first()
        if provider is None:
            raise InputError(
                f"The provider for {card.endpoint.base_url} was removed or has another URL now. "
                "Put its URL back, or start a new run.",
                "provider",
            )
        return provider.key
    return ""


def bind(card: ModelCard) -> ModelCard:
    """Tie the card to the key that this process has for it."""
    key = key_for(card)
    if card.credential != f"env:{GENERAL_VARIABLE}":
        return card
    return card.model_copy(update={"key_digest": salted_hmac("key", key).hexdigest()[:16]})


def has_keys(run: Run) -> bool:
    try:
        return all(bind(card) == card for card in run.cards.values())
    except InputError:
        return False


def open_clients(run: Run, workspace: Workspace) -> dict[str, Client]:
    return {
        name: OfflineClient(workspace)
        if card.endpoint.provider == OFFLINE
        else HttpClient(card.endpoint, key_for(card), run.options.timeout)
        for name, card in run.cards.items()
    }
