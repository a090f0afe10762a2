"""The words of a review. All that a model or a branch wrote is masked, and made inert."""

from collections import Counter
from functools import cache

from runs.engine.swarm.records import Verification
from runs.hosts.text import code, inert
from runs.models import Finding, Review, Run
from runs.reporting.masking import Mask, masked_titles
from runs.reporting.wording import counted
from runs.site_address import site_link
from runs.watching.reviews.outcome import Outcome

# Each of our comments starts with a marker, by which it is found again.
SUMMARY_MARKER = "<!-- swarmweb review -->"
MAX_LISTED = 25
MAX_TITLE_CHARS = 200
MAX_PROSE_CHARS = 2000


def line_marker(finding: Finding) -> str:
    """A case follows its line from push to push."""
    assert finding.case
    return f"<!-- swarmweb finding {finding.case.fingerprint} -->"


def link(outcome: Outcome) -> str:
    review = outcome.review
    if review.run:
        return site_link("run", review.run.pk)
    if review.state == Review.State.WAITING:
        return site_link("inbox")
    return site_link("source_findings", review.repository_id)


def headline(outcome: Outcome) -> str:
    """Only counts, since anyone may see it."""
    counts = Counter(finding.shown_severity for finding in outcome.new)
    by_severity = ", ".join(f"{count} {name}" for name, count in counts.items() if name)
    found = counted(len(outcome.new), "new finding")
    found += f" ({by_severity})" if by_severity else ""
    if not outcome.new:
        return f"{outcome.caveat or 'No new findings'}."
    return f"{outcome.caveat}. So far, {found}." if outcome.caveat else f"{found}."


def summary(outcome: Outcome, with_details: bool) -> str:
    head = code(outcome.review.head[:10])
    parts = [SUMMARY_MARKER, f"**Swarmweb**, at {head}: {headline(outcome)}"]
    if outcome.new and with_details:
        parts.append(_new_findings(outcome))
    if fixed := outcome.fixed:
        parts.append(f"This change fixes {counted(len(fixed), 'finding')}.")
        if with_details:
            titles = masked_titles(fixed[:MAX_LISTED]).values()
            parts.append(_listed([_title(title) for title in titles], len(fixed)))
    if outcome.known:
        parts.append(f"Findings that were known before this change: {outcome.known}.")
    if outcome.run:
        parts.append(_how_much_was_read(outcome.run))
    parts.append(f"[Open in Swarmweb]({link(outcome)})")
    return "\n\n".join(parts)


def line_comment(finding: Finding, mask: Mask) -> str:
    mask = mask.about(finding)
    parts = [line_marker(finding), _labelled(finding, mask)]
    for name, lead in (("description", ""), ("suggested_fix", "Suggested fix: ")):
        if isinstance(text := finding.payload.get(name), str) and text.strip():
            parts.append(lead + inert(mask(text), MAX_PROSE_CHARS))
    page = site_link("run_findings", finding.run_id, case=finding.case_id)
    parts.append(f"[Open in Swarmweb]({page})")
    return "\n\n".join(parts)


def _new_findings(outcome: Outcome) -> str:
    lines, mask_of = [], cache(Mask)
    for finding in outcome.new[:MAX_LISTED]:
        mask = mask_of(finding.run).about(finding)
        line = _labelled(finding, mask)
        if finding.path:
            line += f" at {code(f'{mask(finding.path)}:{finding.line}', MAX_TITLE_CHARS)}"
        if finding.run != outcome.run:
            line += " (from an earlier push; its file is unchanged)"
        elif finding.verification != Verification.CONFIRMED:
            line += " (not verified)"
        lines.append(line)
    return _listed(lines, len(outcome.new))


def _labelled(finding: Finding, mask: Mask) -> str:
    label = finding.shown_severity.capitalize() or "Finding"
    return f"**{inert(label)}:** {_title(mask(finding.title))}"


def _title(masked: str) -> str:
    return inert(masked, MAX_TITLE_CHARS)


def _listed(lines: list[str], total: int) -> str:
    more = [f"and {total - len(lines):,} more"] if total > len(lines) else []
    return "\n".join(f"- {line}" for line in (*lines, *more))


def _how_much_was_read(run: Run) -> str:
    if not run.lines_total:
        return "The change has no lines in the review's scope, so none were read."
    reader = "Static analysis" if run.is_offline else "The review"
    return f"{reader} read {run.lines_read:,} of {run.lines_total:,} lines in and near the change."
