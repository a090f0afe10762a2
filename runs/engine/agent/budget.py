from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from typing import Self

from runs.engine.agent.records import Call


@dataclass(frozen=True)
class Amount:
    tokens: int = 0
    dollars: Decimal = Decimal(0)

    @classmethod
    def of(cls, call: Call) -> Self:
        """What a call counts for: its reported usage, or else its reservation."""
        tokens = call.input_tokens + call.output_tokens + call.reserved_tokens
        return cls(tokens, (call.cost or 0) + call.reserved_cost)

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.dollars + other.dollars)

    def __sub__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens - other.tokens, self.dollars - other.dollars)


@dataclass(frozen=True)
class Shortage:
    """Why a cap that other runs share has turned a call away."""

    reason: str
    # Calls in flight may give enough back.
    may_pass: bool = False


@dataclass
class Budget:
    max_tokens: int | None
    max_dollars: Decimal | None
    # Spent, or reserved by calls whose usage is not known.
    committed: Amount

    @property
    def is_capped(self) -> bool:
        return self.max_tokens is not None or self.max_dollars is not None

    def fits(self, amount: Amount, share: Decimal = Decimal(1)) -> bool:
        """Whether `amount` more stays within this share of the caps."""
        total = self.committed + amount
        return (self.max_tokens is None or total.tokens <= self.max_tokens * share) and (
            self.max_dollars is None or total.dollars <= self.max_dollars * share
        )

    def explain_shortage(self, needed: Amount) -> str:
        total = self.committed + needed
        if self.max_tokens is not None and total.tokens > self.max_tokens:
            return (
                f"The cap of {self.max_tokens:,} tokens has no room for the next call: "
                f"{self.committed.tokens:,} are used, and it would reserve {needed.tokens:,}. "
                f"Resume with a higher --max-tokens: {total.tokens:,} lets it through."
            )
        enough = total.dollars.quantize(Decimal("0.01"), ROUND_UP)
        return (
            f"The budget of ${self.max_dollars} has no room for the next call: "
            f"${self.committed.dollars:.4f} is used, and it would reserve ${needed.dollars:.4f}, "
            f"the most that it can cost. Resume with a higher --budget: ${enough} lets it through."
        )


def is_shortage(reason: str) -> bool:
    """Whether a run's reason for stopping is a cap, in these words or in release 1.0.0's."""
    return reason.startswith(("The cap of ", "The budget of $"))
