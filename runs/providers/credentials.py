"""A run names its key. Only a process that has that key may drive the run."""

import os

from django.utils.crypto import salted_hmac

from runs.engine.agent.model_config import ModelConfig
from runs.engine.code.workspace import Workspace
from runs.engine.llm.client import HttpClient
from runs.engine.llm.messages import Client
from runs.engine.swarm.offline import OfflineClient
from runs.errors import InputError
from runs.models import Provider, Run
from runs.options import OFFLINE

GENERAL_VARIABLE = "SWARMWEB_API_KEY"
WITHOUT_KEY = "To try Swarmweb with no key, use --provider offline."


def key_for(config: ModelConfig) -> str:
    kind, _, name = config.credential.partition(":")
    if kind == "env":
        if not (key := os.environ.get(name, "").strip()):
            raise InputError(f"No API key: set {name}. {WITHOUT_KEY}", "provider")
        return key
    if kind == "provider":
        provider = Provider.objects.filter(pk=name, base_url=config.endpoint.base_url).first()
        if provider is None:
            raise InputError(
                f"The provider for {config.endpoint.base_url} was removed or has another URL now. "
                "Put its URL back, or start a new run.",
                "provider",
            )
        return provider.key
    return ""


def bind(config: ModelConfig) -> ModelConfig:
    """Tie the model to the key that this process has for it."""
    key = key_for(config)
    if config.credential != f"env:{GENERAL_VARIABLE}":
        return config
    return config.model_copy(update={"key_digest": salted_hmac("key", key).hexdigest()[:16]})


def has_keys(run: Run) -> bool:
    try:
        return all(bind(config) == config for config in run.model_configs.values())
    except InputError:
        return False


def open_clients(run: Run, workspace: Workspace) -> dict[str, Client]:
    return {
        name: OfflineClient(workspace)
        if config.endpoint.provider == OFFLINE
        else HttpClient(
            config.endpoint, key_for(config), run.options.reply_seconds, run.options.idle_seconds
        )
        for name, config in run.model_configs.items()
    }
