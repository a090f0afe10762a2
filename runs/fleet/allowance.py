"""What a served agent has spent of its caps, and whether the rest pays for another call."""

from dataclasses import dataclass
from decimal import Decimal

from runs.engine.agent.budget import Amount, Budget, is_shortage
from runs.engine.agent.model_config import ModelConfig
from runs.engine.agent.output_limit import output_range
from runs.engine.agent.sizing import TEMPLATE_TOKENS
from runs.models import Call, Run
from runs.options import RunOptions
from runs.reporting.amounts import money
from runs.reporting.spend import Spend, spend

CAPS = ("budget", "max_tokens")
# More than a stored sum of money can be off by.
ROUNDING = Decimal("0.000001")


def agent_key(options: RunOptions) -> str:
    """What a restarted process has in common with the last."""
    return f"{options.agent} at {options.path}"


@dataclass(frozen=True)
class Allowance:
    options: RunOptions
    spent: Spend

    @classmethod
    def of(cls, options: RunOptions) -> "Allowance":
        calls = Call.objects.filter(run__served_request__agent=agent_key(options))
        return cls(options, spend(calls))

    def __str__(self) -> str:
        used, budget, max_tokens = self._used, self.options.budget, self.options.max_tokens
        parts = []
        if budget is not None:
            parts.append(f"{money(used.dollars)} of {money(budget)}")
        if max_tokens is not None:
            parts.append(f"{used.tokens:,} of {max_tokens:,} tokens")
        return ", ".join(parts) or f"{self.spent}, with no cap"

    def has_room(self, config: ModelConfig) -> bool:
        budget = Budget(self.options.max_tokens, self.options.budget, self._used)
        output = output_range(self.options.max_output_tokens, config.window, 0, None, False).least
        smallest = Amount(TEMPLATE_TOKENS + output, config.cost_ceiling(TEMPLATE_TOKENS, output))
        return budget.fits(smallest) and not self._is_known_short(budget)

    @property
    def _used(self) -> Amount:
        """Calls in flight give back most of what they have reserved."""
        return self.spent.committed - Amount(self.spent.in_flight_tokens, self.spent.in_flight_cost)

    def _is_known_short(self, budget: Budget) -> bool:
        """Whether the last turn could not pay for a call, and no more is free now than then."""
        turns = Run.objects.filter(served_request__agent=agent_key(self.options))
        last = turns.order_by("pk").last()
        if not (last and is_shortage(last.reason)):
            return False
        had, used = last.options, spend(last.calls.all()).committed
        if last.reason.startswith("The cap of "):
            return not budget.fits(Amount(tokens=(had.max_tokens or 0) - used.tokens + 1))
        return not budget.fits(Amount(dollars=(had.budget or 0) - used.dollars + ROUNDING))
