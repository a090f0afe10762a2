"""The parts of a report that are not about its findings, as blocks of Markdown."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from runs.cases import history
from runs.engine.agent.records import AgentState
from runs.engine.code.programs import is_program
from runs.engine.code.reading import BINARY, TOO_LARGE, UNREADABLE
from runs.engine.swarm.coverage import WORKER
from runs.models import Run
from runs.reporting.contents import Contents
from runs.reporting.coverage import FileCoverage
from runs.reporting.findings import claimed
from runs.reporting.inert import literal, phrase
from runs.reporting.masking import Mask
from runs.reporting.wording import escaped
from runs.sources.snapshots import load_workspace

MAX_FILES_LISTED = 50
MAX_RESULTS_LISTED = 1000


def appendix(contents: Contents, reword: Callable[[str], str], most: int | None) -> Iterator[str]:
    """`most` is how many lines a list may have, on a page."""
    run, mask = contents.run, contents.mask
    yield from _rejected(run)
    yield from _set_aside(run, mask, reword)
    yield from _leads(run, mask, most)
    yield from _sources(run)
    yield from _coverage(contents.coverage, reword)


def no_longer_reported(run: Run, mask: Mask, most: int | None) -> Iterator[str]:
    unlisted = history.unlisted(run).select_related("case", "finding")
    if not (count := unlisted.count()):
        return
    yield "## No longer reported" + (f" since run {run.previous_id}" if run.previous_id else "")
    yield from _how_many_shown(count, most)
    for sighting in unlisted.prefetch_related("finding__verdicts")[:most]:
        said = f"{sighting.case.title} ({sighting.path}, case {sighting.case_id})"
        if (finding := sighting.finding) and finding.recheck and finding.votes:
            said += f". Verifier: {finding.votes[-1].reasoning}"
        yield f"- {sighting.get_change_display()}: {phrase(mask(said))}"


def _how_many_shown(count: int, most: int | None) -> Iterator[str]:
    if most and count > most:
        yield f"This page lists {most:,} of {count:,}. report.html and report.md list them all."


def _rejected(run: Run) -> Iterator[str]:
    rejected = {
        "refuted": claimed(run).refuted().count(),
        "invalid": run.results.exclude(rejection="").count(),
    }
    if counts := " and ".join(f"{count} {why}" for why, count in rejected.items() if count):
        yield f"Not shown: {counts}. They are in rejected.json, with the reasons."


def _set_aside(run: Run, mask: Mask, reword: Callable[[str], str]) -> Iterator[str]:
    if not (results := run.scope.imported.set_aside):
        return
    yield f"## Results set aside ({len(results):,})"
    yield "No verifier saw these, so they may be real. rejected.json has them all."
    yield "\n".join(
        f"- {literal(mask(f'{each.scanner} {each.place}'.strip()))}: {literal(reword(each.reason))}"
        for each in results[:MAX_RESULTS_LISTED]
    )


def _leads(run: Run, mask: Mask, most: int | None) -> Iterator[str]:
    workers = list(run.agents.filter(role=WORKER).values_list("leads", "spec__task", "state"))
    tasks = " ".join(task for _, task, state in workers if state == AgentState.DONE)
    followed = set(re.findall(r"\bL\d+\.\d\b", tasks))
    left = [lead for leads, _, _ in workers for id, lead in leads.items() if id not in followed]
    if left:
        yield "## Leads that nobody followed"
        yield from _how_many_shown(len(left), most)
        yield "\n".join(f"- {phrase(lead)}" for lead in mask(left[:most]))


def _sources(run: Run) -> Iterator[str]:
    if run.options.url:
        pages = load_workspace(run.snapshot)
        yield "## Sources"
        yield "\n".join(f"- {literal(p)}. {escaped(pages.lines(p)[0])}" for p in pages.paths)


def _coverage(files: list[FileCoverage], reword: Callable[[str], str]) -> Iterator[str]:
    yield "## Coverage"
    states = Counter(file.state for file in files if file.in_scope)
    left_out = Counter(reword(file.reason) for file in files if not file.in_scope)
    for label, counts in (("Files in scope", states), ("Files left out", left_out)):
        listed = ", ".join(f"{count:,} {literal(name)}" for name, count in counts.most_common())
        yield f"{label}: {listed or 'none'}."
    if unread := [file for file in files if file.unread]:
        yield "\n".join(
            f"- {literal(file.path)}, lines "
            f"{', '.join(f'{span.start}-{span.end}' for span in file.unread)}: "
            f"{literal(reword(file.reason))}"
            for file in unread[:MAX_FILES_LISTED]
        )
    unopened = [
        f for f in files if f.reason in (BINARY, TOO_LARGE, UNREADABLE) and is_program(f.path)
    ]
    if unopened:
        yield "Named like code, and could not be opened:"
        yield "\n".join(f"- {literal(f.path)}: {f.reason}" for f in unopened[:MAX_FILES_LISTED])
    yield "coverage.json accounts for every file."
