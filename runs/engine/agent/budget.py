from dataclasses import dataclass
from decimal import Decimal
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
        if self.max_tokens is not None and (self.committed + needed).tokens > self.max_tokens:
            return (
                f"The cap of {self.max_tokens:,} tokens is reached: {self.committed.tokens:,} are "
                f"used, and the next call may take {needed.tokens:,}. "
                "Resume with a higher --max-tokens."
            )
        return (
            f"The budget of ${self.max_dollars} is reached: ${self.committed.dollars:.4f} is used, "
            f"and the next call may cost ${needed.dollars:.4f}. Resume with a higher --budget."
        )
