"""How many tokens a reply may take."""

from dataclasses import dataclass

from runs.engine.llm.messages import Reply

# With no limit given: what a call gets at least, as a rule, and once the run has raised it.
MODEST, DEFAULT, RAISED = 16_384, 32_768, 65_536
SMALLEST = 1024
# Fewer than code takes, so that the room left beside a prompt is not overrated.
CAUTIOUS_BYTES_PER_TOKEN = 2.5


@dataclass(frozen=True)
class OutputRange:
    """A call waits until the cap has room for `least`, and gets `most` if that fits too."""

    least: int
    most: int


def output_range(
    given: int | None, window: int, prompt_bytes: int, maximum: int | None, is_raised: bool
) -> OutputRange:
    # Some servers count the output limit against the window.
    least = most = min(given or MODEST, window // 4)
    if not given:
        wanted = min(RAISED, window // 2) if is_raised else min(DEFAULT, window // 4)
        most = max(least, min(wanted, window - int(prompt_bytes / CAUTIOUS_BYTES_PER_TOKEN)))
    return OutputRange(min(least, maximum or least), min(most, maximum or most))


def next_lower(refused: int, stated: int | None) -> int | None:
    """The limit to try after a provider refused one as too high, if any is worth trying."""
    if stated and stated < refused:
        return stated
    lower = next((step for step in (DEFAULT, MODEST) if step < refused), refused // 2)
    return lower if lower >= SMALLEST else None


def was_cut_off_thinking(reply: Reply) -> bool:
    said = reply.message
    return reply.cut_off and not (said.text.strip() or said.tool_uses or said.garbled_call)
