"""What tokens cost. Rates are in dollars per million tokens."""

from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from runs.engine.llm.messages import Usage

MILLION = 1_000_000

Rate = Annotated[Decimal, Field(ge=0)]


class Rates(BaseModel):
    model_config = ConfigDict(frozen=True)

    input: Rate
    output: Rate
    # None: a cached token costs as much as any other.
    cached: Rate | None = None
    # What an uncached token costs when the provider writes it to its cache, if that is more.
    cache_write: Rate | None = None


class Step(Rates):
    """The rates for all of a call whose input is longer than `above` tokens."""

    above: int


class Price(Rates):
    # The tier's own price is unknown, and this is the dearer realtime one.
    upper_bound: bool = False
    steps: tuple[Step, ...] = ()

    def cost(self, usage: Usage) -> Decimal:
        """Dollars for one call. Steps depend on a call's size, so do not pass a sum of calls."""
        reached = self._steps_reached(usage.input_tokens)
        rates = max(reached, key=lambda step: step.above) if reached else self
        cached = min(usage.cached_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - cached)
        total = (
            (usage.input_tokens - cached - written) * rates.input
            + cached * (rates.input if rates.cached is None else rates.cached)
            + written * (rates.input if rates.cache_write is None else rates.cache_write)
            + usage.output_tokens * rates.output
        )
        return total / MILLION

    def ceiling(self, input_tokens: int, output_tokens: int) -> Decimal:
        """The most that one call within these counts can cost."""
        possible: list[Rates] = [self, *self._steps_reached(input_tokens)]
        totals = [
            input_tokens * max(rates.input, rates.cached or 0, rates.cache_write or 0)
            + output_tokens * rates.output
            for rates in possible
        ]
        return max(totals) / MILLION

    def _steps_reached(self, input_tokens: int) -> list[Step]:
        return [step for step in self.steps if input_tokens > step.above]
