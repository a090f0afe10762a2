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


def stored_provider(config: ModelConfig) -> Provider | None:
    kind, _, name = config.credential.partition(":")
    return Provider.objects.filter(pk=name).first() if kind == "provider" else None


def is_removed(config: ModelConfig) -> bool:
    return config.credential.startswith("provider:") and not stored_provider(config)


def key_for(config: ModelConfig) -> str:
    kind, _, name = config.credential.partition(":")
    if kind == "env":
        if not (key := os.environ.get(name, "").strip()):
            raise InputError(f"No API key: set {name}. {WITHOUT_KEY}", "provider")
        return key
    if kind == "provider":
        if not (provider := stored_provider(config)):
            raise InputError(
                f"The provider of {config.model} was removed. Resume the run with another.",
                "provider",
            )
        if provider.base_url != config.endpoint.base_url:
            raise InputError(
                f"The provider “{provider}” has another URL now. Resume the run to use it.",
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
    return not why_no_keys(run)


def why_no_keys(run: Run) -> str:
    """Why this process cannot call the run's models, if that is so."""
    for config in run.model_configs.values():
        kind, _, name = config.credential.partition(":")
        try:
            if bind(config) == config:
                continue
            how = "holds another key here"
        except InputError as error:
            if kind != "env":
                return str(error)
            how = "is not set here"
        return (
            f"Only a worker that has its key can take this run, and {name} {how}. "
            "Start a worker with the key, or resume the run with another provider."
        )
    return ""


def open_clients(run: Run, workspace: Workspace) -> dict[str, Client]:
    return {
        name: OfflineClient(workspace)
        if config.endpoint.provider == OFFLINE
        else HttpClient(
            config.endpoint, key_for(config), run.options.reply_seconds, run.options.idle_seconds
        )
        for name, config in run.model_configs.items()
    }
