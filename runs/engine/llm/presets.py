"""The providers that a user can name, and what is particular to each."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit, urlunsplit

from runs.engine.llm.endpoints import Endpoint
from runs.errors import InputError
from runs.options import Api


@dataclass(frozen=True)
class Preset:
    name: str
    label: str
    base_url: str
    api: Api
    # None for a server that needs no key.
    key_variable: str | None
    default_model: str | None = None
    # What Chat Completions calls the output cap here.
    output_cap_field: str = "max_tokens"
    # Whether a background request can be stopped.
    cancels: bool = True
    # Whether Chat Completions takes `prompt_cache_key`. Some servers reject unknown fields.
    chat_cache_key: bool = False
    # Whether a turn with tool calls is refused unless it has `reasoning_content`.
    wants_reasoning: bool = False
    # The API that flex and background requests need here, if the usual one does not serve them.
    queued_api: Api | None = None
    # The API whose headers the list of models wants, whichever one the calls use.
    models_api: Api | None = None


CUSTOM = Preset("custom", "Another server", "", "responses", "SWARMWEB_API_KEY")

PRESETS: dict[str, Preset] = {
    preset.name: preset
    for preset in (
        Preset(
            "doubleword",
            "Doubleword",
            "https://api.doubleword.ai/v1",
            # Its Responses API drops the reasoning that Kimi wants back between tool calls.
            "chat",
            "DOUBLEWORD_API_KEY",
            default_model="moonshotai/Kimi-K2.6",
            cancels=False,
            wants_reasoning=True,
            queued_api="responses",
        ),
        Preset(
            "openai",
            "OpenAI",
            "https://api.openai.com/v1",
            "responses",
            "OPENAI_API_KEY",
            output_cap_field="max_completion_tokens",
            chat_cache_key=True,
        ),
        Preset(
            "openrouter",
            "OpenRouter",
            "https://openrouter.ai/api/v1",
            "chat",
            "OPENROUTER_API_KEY",
            default_model="moonshotai/kimi-k2.6",
        ),
        Preset(
            "moonshot",
            "Moonshot",
            "https://api.moonshot.ai/v1",
            "chat",
            "MOONSHOT_API_KEY",
            default_model="kimi-k2.6",
            wants_reasoning=True,
        ),
        Preset(
            "deepseek",
            "DeepSeek",
            "https://api.deepseek.com/v1",
            "chat",
            "DEEPSEEK_API_KEY",
            wants_reasoning=True,
        ),
        Preset(
            "anthropic",
            "Anthropic",
            "https://api.anthropic.com/v1",
            "messages",
            "ANTHROPIC_API_KEY",
            models_api="messages",
        ),
        Preset(
            "gemini",
            "Gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "chat",
            "GEMINI_API_KEY",
        ),
        Preset("vllm", "vLLM", "http://localhost:8000/v1", "chat", None),
        Preset("ollama", "Ollama", "http://localhost:11434/v1", "chat", None),
        Preset("llamacpp", "llama.cpp", "http://localhost:8080/v1", "chat", None),
    )
}


def preset_for(endpoint: Endpoint) -> Preset:
    """Whose quirks apply: the provider that was named, else the one that lives at this URL."""
    if endpoint.provider in PRESETS:
        return PRESETS[endpoint.provider]
    for preset in PRESETS.values():
        if preset.base_url == endpoint.base_url:
            return preset
    return CUSTOM


def clean_base_url(text: str) -> str:
    """A base URL from what a person pasted. Errors never repeat it, as it may hold a key."""
    text = text.strip()
    try:
        url = urlsplit(text)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or " " in text or not text.isprintable():
        raise InputError(
            "The base URL must be an http or https address, such as https://api.example.com/v1.",
            field="base_url",
        )
    if "@" in url.netloc:
        raise InputError(
            "The base URL holds a user name or password. Remove it, and give the key separately.",
            field="base_url",
        )
    if url.query:
        raise InputError(
            "The base URL cannot have a query. Remove the part from the ? on; "
            "a key is given separately.",
            field="base_url",
        )
    path = re.sub(r"/(chat/completions|responses|messages)$", "", url.path.rstrip("/")).rstrip("/")
    return urlunsplit((url.scheme, url.netloc.lower(), path, "", ""))
