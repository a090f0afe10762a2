"""How an attempt fails, sorted by what the caller should do next."""

from dataclasses import dataclass

from runs.engine.llm.messages import Usage


@dataclass(eq=False, kw_only=True)
class ModelError(Exception):
    """`message` holds the provider's own words, and never a key."""

    message: str
    # What the provider said that the failed attempt used.
    usage: Usage | None = None
    # The request may have been served, and nothing says what it cost.
    maybe_billed: bool = False
    # From `poll`: the background request itself failed or is gone, so polling on is no use.
    job_ended: bool = False

    def __str__(self) -> str:
        return self.message


@dataclass(eq=False, kw_only=True)
class RetryableError(ModelError):
    """Try again."""

    retry_after: float | None = None
    rate_limited: bool = False
    # A part of the reply had come, so this attempt was not free, whatever ended it.
    in_mid_reply: bool = False


class FatalError(ModelError):
    """Send nothing more: a bad key, no such model, no credit. The message has the next step."""


@dataclass(eq=False, kw_only=True)
class FieldRefused(ModelError):
    """Send it again with `field` renamed, or without it."""

    field: str
    rename_to: str | None = None
    limits_output: bool = False


@dataclass(eq=False, kw_only=True)
class Overflow(ModelError):
    """Send less. `window` is the context window, if the provider gave it away."""

    window: int | None = None


@dataclass(eq=False, kw_only=True)
class OutputLimit(ModelError):
    """Ask for less output. `limit` is the model's maximum, if the provider gave it away."""

    limit: int | None = None


class PolicyRefusal(ModelError):
    """The provider will not answer this prompt. Do not ask again."""


class BadRequest(ModelError):
    """This one request was rejected for no reason that we recognise. Others may succeed."""
