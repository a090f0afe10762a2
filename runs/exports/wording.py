"""A run's figures in words, the same in the report and the terminal."""

from decimal import Decimal

from runs.models import Run
from runs.store.figures import Figures


def dollars(amount: Decimal | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.4f}" if 0 < amount < Decimal("0.1") else f"${amount:,.2f}"


def lines_of(facts: Figures) -> str:
    return f"{facts.lines_read:,} of {facts.lines_total:,} lines"


def tally_of(run: Run, facts: Figures) -> str:
    if not run.brief.verify:
        return f"{sum(facts.findings.values()):,}"
    return ", ".join(f"{count:,} {kind}" for kind, count in facts.findings.items())


def cost_of(facts: Figures) -> str:
    spend = facts.spend
    bound = "at most " if facts.cost_is_upper_bound and spend.cost else ""
    text = f"{bound}{dollars(spend.cost)} for {spend.tokens:,} tokens in {spend.answered:,} calls"
    if spend.unconfirmed_tokens:
        cost = f" ({dollars(spend.unconfirmed_cost)})" if spend.unconfirmed_cost else ""
        text += f", and up to {spend.unconfirmed_tokens:,} tokens{cost} with no usage reported"
    return text
