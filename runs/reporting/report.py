"""report.md. Only the narrative is a model's; every finding and figure comes from the rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from runs.cases import history
from runs.engine.agent.records import AgentState
from runs.engine.catalog.briefs import ResultShape
from runs.engine.code.programs import is_program
from runs.engine.code.reading import BINARY, TOO_LARGE, UNREADABLE
from runs.engine.llm.messages import Json
from runs.engine.swarm.coverage import WORKER
from runs.engine.swarm.offline import LABEL
from runs.engine.swarm.records import group_key
from runs.engine.swarm.synthesize import SYNTHESIZER
from runs.models import Case, Run
from runs.reporting import findings
from runs.reporting.coverage import file_coverage
from runs.reporting.figures import figures
from runs.reporting.links import fenced, without_links
from runs.reporting.masking import Mask
from runs.reporting.wording import changes_of, code, cost_of, escaped, lines_of, plain, tally_of
from runs.sources.snapshots import load_workspace

MAX_FILES_LISTED = 50
# Shown in a finding's heading and first line, not among its fields.
HEADLINE_FIELDS = ("title", "severity", "file", "line", "evidence", "cwe", "confidence")


def report(run: Run) -> str:
    read = (_narrative, _findings, _changes, _leads, _sources, _coverage)
    sections = (_opening, *(read if run.is_prepared else [_nothing_read]))
    return "\n\n".join(block for section in sections for block in section(run)) + "\n"


def _opening(run: Run) -> Iterator[str]:
    facts = figures(run)
    partial = "" if run.status == Run.Status.COMPLETE else f" (partial: {run.status})"
    yield f"# {plain(run.name.capitalize())} of {plain(run.source.name)}{partial}"
    if run.reason:
        yield f"> **{run.status.capitalize()}.** {plain(run.reason)}"
    present = dict.fromkeys(config.model for config in run.model_configs.values())
    models = ", ".join([*present, *run.former_models()])
    commit = run.commit[:12]
    revision = f", as on disk with HEAD at {commit}" if run.options.path else f" at {commit}"
    dismissed = run.findings.standing().filter(case__state__in=Case.DISMISSED).count()
    rows = {
        "Source": run.source.identity + (revision if commit else ""),
        "Read": lines_of(facts),
        run.brief.result.key.capitalize(): tally_of(run, facts),
        "Of those, dismissed in triage": dismissed,
        f"Since run {run.previous_id}" if run.previous_id else "Changes": changes_of(run),
        "Analysis": LABEL if run.is_offline else models,
        "Cost": cost_of(facts),
    }
    yield "\n".join(f"- **{name}:** {plain(value)}" for name, value in rows.items() if value)
    for notice in run.notices:
        yield f"> {plain(notice)}"


def _nothing_read(run: Run) -> Iterator[str]:
    yield "The source was not read, so this report says nothing about it."


def _narrative(run: Run) -> Iterator[str]:
    writer = run.agents.filter(role=SYNTHESIZER).last()
    if writer and writer.state == AgentState.DONE:
        yield contained(Mask(run)(writer.answer))
    if writer and writer.note and not any(writer.note in notice for notice in run.notices):
        yield f"> The narrative is missing or unfinished. {plain(writer.note)}"


def _findings(run: Run) -> Iterator[str]:
    standing = findings.standing(run)
    name = run.brief.result.key.replace("_", " ")
    if not standing:
        yield f"## {name.capitalize()}\n\nNone stand in the lines that were read."
    for kind in ("confirmed", "undecided", "unverified", "overruled", "dismissed"):
        if group := [item for item in standing if _section_of(item) == kind]:
            heading = f"{kind} {name}" if run.brief.verify or kind == "dismissed" else name
            yield f"## {heading.capitalize()} ({len(group)})"
            yield from _by_tier(group, run)
    if rejected := Counter(item["rejected"] for item in findings.rejected(run)):
        counts = " and ".join(f"{count} {why}" for why, count in rejected.items())
        yield f"Not shown: {counts}. They are in rejected.json, with the reasons."


def _by_tier(items: list[Json], run: Run) -> Iterator[str]:
    shape = run.brief.result
    tiers = {tier: [i for i in items if i.get(shape.tier) == tier] for tier in shape.tiers}
    if not any(tiers.values()):
        yield from _by_cause(items, run, level=3)
        return
    tiers["no tier given"] = [item for item in items if item.get(shape.tier) not in shape.tiers]
    for tier, members in tiers.items():
        if members:
            yield f"### {plain(tier.capitalize())} ({len(members)})"
            yield from _by_cause(members, run, level=4)


def _by_cause(items: list[Json], run: Run, level: int) -> Iterator[str]:
    """Each cause stands where its gravest place would."""
    field, causes = run.brief.result.group, defaultdict(list)
    for number, item in enumerate(items):
        causes[group_key(item.get(field, "")) or number].append(item)
    for places in causes.values():
        if is_shared := len(places) > 1:
            yield f"{'#' * level} One cause, {len(places)} places: {plain(places[0][field])}"
        for item in places:
            yield from describe(item, run, level + is_shared)


def _section_of(item: Json) -> str:
    if item["triage"]["state"] in Case.DISMISSED:
        return "dismissed"
    return findings.shown_verification(item)


def _changes(run: Run) -> Iterator[str]:
    mask = Mask(run)
    if not (unlisted := history.unlisted(run).select_related("case", "finding")):
        return
    yield "## No longer reported" + (f" since run {run.previous_id}" if run.previous_id else "")
    for sighting in unlisted:
        said = f"{sighting.case.title} ({sighting.path})"
        if (finding := sighting.finding) and finding.recheck and finding.votes:
            said += f". Verifier: {finding.votes[-1].reasoning}"
        yield f"- {sighting.get_change_display()}: {plain(mask(said))}"


def describe(item: Json, run: Run, level: int = 3) -> Iterator[str]:
    """One finding, as blocks of Markdown."""
    shape = run.brief.result
    yield f"{'#' * level} {plain(item['title'])}"
    place = f"{item['file']}:{item['line']}" if "file" in item and "line" in item else ""
    passes = f"in {item['passes']} of {run.options.passes} passes" if run.options.passes > 1 else ""
    finders = f"found by {', '.join(item['found_by'])} {passes}"
    is_changed = item.get("on_changed_lines")
    diff = "" if is_changed is None else f"{'on' if is_changed else 'not on'} changed lines"
    facts = (
        item.get("severity"),
        item.get(shape.tier),
        place or item.get("file"),
        item.get("cwe"),
        finders,
        diff,
    )
    yield " · ".join(plain(fact) for fact in facts if fact)
    if evidence := item.get("evidence"):
        yield fenced(str(evidence))
    if steps := item.get(shape.trace):
        yield "\n".join(["**Trace:**", "", *(_step(*pair) for pair in enumerate(steps, 1))])
    for name in prose_fields(shape):
        if (value := item.get(name)) not in (None, "", []):
            label = f"**{plain(name.replace('_', ' ').capitalize())}:**"
            if isinstance(value, list):
                yield "\n".join([label, *(f"- {plain(part)}" for part in value)])
            else:
                yield f"{label} {plain(value)}"
    if item["verdict"]:
        yield f"**Verifier:** {plain(item['verdict']['reasoning'])}"
    elif doubts := [vote["reasoning"] for vote in item["votes"] if vote["undecided"]]:
        yield f"**The verifier could not tell:** {plain(doubts[-1])}"
    if (triage := item["triage"])["state"] != Case.State.OPEN:
        yield f"**Triage:** {Case.State(triage['state']).label}. {plain(triage['reason'])}"


def prose_fields(shape: ResultShape) -> list[str]:
    """Those of a result's fields that have no place of their own."""
    placed = (*HEADLINE_FIELDS, shape.tier, shape.trace)
    return [name for name in shape.properties if name not in placed]


def _step(number: int, step: Json) -> str:
    note = f" {plain(step['note'])}:" if step["note"] else ""
    return f"{number}. {plain(step['file'])}:{step['line']}{note} {code(step['evidence'])}"


def _leads(run: Run) -> Iterator[str]:
    workers = list(run.agents.filter(role=WORKER).values_list("leads", "spec__task", "state"))
    tasks = " ".join(task for _, task, state in workers if state == AgentState.DONE)
    followed = set(re.findall(r"\bL\d+\.\d\b", tasks))
    left = [lead for leads, _, _ in workers for id, lead in leads.items() if id not in followed]
    if left:
        yield "## Leads that nobody followed"
        yield "\n".join(f"- {plain(lead)}" for lead in Mask(run)(left))


def _sources(run: Run) -> Iterator[str]:
    if run.options.url:
        pages = load_workspace(run.snapshot)
        yield "## Sources"
        yield "\n".join(f"- {plain(p)}. {escaped(pages.lines(p)[0])}" for p in pages.paths)


def _coverage(run: Run) -> Iterator[str]:
    files = file_coverage(run)
    yield "## Coverage"
    states = Counter(file.state for file in files if file.in_scope)
    left_out = Counter(file.reason for file in files if not file.in_scope)
    for label, counts in (("Files in scope", states), ("Files left out", left_out)):
        listed = ", ".join(f"{count:,} {plain(name)}" for name, count in counts.most_common())
        yield f"{label}: {listed or 'none'}."
    if unread := [file for file in files if file.unread]:
        yield "\n".join(
            f"- {plain(file.path)}, lines "
            f"{', '.join(f'{span.start}-{span.end}' for span in file.unread)}: {plain(file.reason)}"
            for file in unread[:MAX_FILES_LISTED]
        )
    unopened = [
        f for f in files if f.reason in (BINARY, TOO_LARGE, UNREADABLE) and is_program(f.path)
    ]
    if unopened:
        yield "Named like code, and could not be opened:"
        yield "\n".join(f"- {plain(f.path)}: {f.reason}" for f in unopened[:MAX_FILES_LISTED])
    yield "coverage.json accounts for every file."


def contained(markdown: str) -> str:
    """A model's Markdown, unable to link, to load an image or to swallow the findings after it."""
    text = re.sub(r"<(?=[a-zA-Z!/?])", "&lt;", markdown.strip()).replace("![", r"!\[")
    for fence in ("```", "~~~"):
        if len(re.findall(rf"^ {{0,3}}{fence}", text, re.MULTILINE)) % 2:
            text += f"\n{fence}"
    return without_links(text)
