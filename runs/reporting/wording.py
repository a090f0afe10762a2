"""A run's figures and text in words, the same in the report and the terminal."""

import re
from collections import Counter

from django.template.defaultfilters import pluralize

from runs.cases import history
from runs.models import Run, Sighting
from runs.reporting.amounts import money
from runs.reporting.counts import CLOSED
from runs.reporting.figures import Figures
from runs.reporting.links import ADDRESS

MARKUP = re.compile(r"[\\`*_\[\]<>#|~]|&(?=\w+;)")
REASONS_NAMED = 4


def plain(value: object) -> str:
    """Text that Markdown shows as it is, on one line, and with nothing to click."""
    parts = ADDRESS.split(" ".join(str(value).split()))
    return "".join(f"`{part}`" if n % 2 else escaped(part) for n, part in enumerate(parts))


def escaped(text: str) -> str:
    """For the user's own words, in which a viewer may link an address."""
    return MARKUP.sub(r"\\\g<0>", text)


def code(text: str) -> str:
    """A span of code that Markdown shows as it is, on one line."""
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {' '.join(text.split())} {ticks}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def lines_so_far(facts: Figures) -> str:
    return f"{facts.lines_read:,} of {facts.lines_total:,} lines"


def lines_of(facts: Figures) -> str:
    """Never without what was left out: all of a scope is not all of a source."""
    if not (amount := amount_left_out(facts.left_out)):
        return lines_so_far(facts)
    return f"{lines_so_far(facts)}; {amount} ({reasons_left_out(facts.left_out)})"


def amount_left_out(left_out: dict[str, dict[str, int]]) -> str:
    files = sum(left_out.get("files", {}).values())
    amounts = [counted(files, "file")] * bool(files) + ["some lines"] * bool(left_out.get("parts"))
    return f"{' and '.join(amounts)} left out" if amounts else ""


def reasons_left_out(left_out: dict[str, dict[str, int]]) -> str:
    files = Counter(left_out.get("files", {})).most_common()
    reasons = [f"{count:,} {reason}" for reason, count in files[:REASONS_NAMED]]
    if others := sum(count for _, count in files[REASONS_NAMED:]):
        reasons.append(f"{others:,} other")
    reasons += [f"{why} in {counted(n, 'file')}" for why, n in left_out.get("parts", {}).items()]
    return ", ".join(reasons)


def tally_of(run: Run, facts: Figures) -> str:
    counts = facts.shown_findings
    tally = f"{sum(counts.values()):,}"
    if run.brief.verify or counts.keys() & CLOSED:
        tally = ", ".join(f"{count:,} {word}" for word, count in counts.items())
    return f"{tally}; {invalid_of(facts)}" if facts.invalid else tally


def invalid_of(facts: Figures) -> str:
    return f"{counted(facts.invalid, 'invalid result')} set aside in rejected.json"


def changes_of(run: Run) -> str:
    """Against earlier runs, or "" if there is none to compare with."""
    if run.options.diff or not (run.previous_id or history.unlisted(run).exists()):
        return ""
    counts = Counter(history.standing(run).values_list("change", flat=True))
    counts[Sighting.Change.FIXED] = run.sightings.filter(change=Sighting.Change.FIXED).count()
    shown = [change for change in Sighting.Change if counts[change] or change != change.CHANGED]
    return ", ".join(f"{counts[change]:,} {change.label.lower()}" for change in shown)


def cost_of(facts: Figures) -> str:
    spend = facts.spend
    bound = "at most " if facts.cost_is_upper_bound and spend.known_cost else ""
    calls = counted(spend.answered, "call")
    text = f"{bound}{spend} for {spend.tokens:,} tokens in {calls}"
    if spend.unconfirmed_tokens:
        cost = f" ({money(spend.unconfirmed_cost)})" if spend.unconfirmed_cost else ""
        text += f", and up to {spend.unconfirmed_tokens:,} tokens{cost} with no usage reported"
    return text
