"""All that a swarm's report says. Only the narrative is a model's; the rest comes from the rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.conf import settings
from django.core.paginator import Page

from runs.engine.agent.records import AgentState
from runs.engine.catalog.briefs import severity_rank
from runs.engine.swarm.offline import LABEL
from runs.engine.swarm.records import group_key
from runs.engine.swarm.synthesize import SYNTHESIZER
from runs.models import Run
from runs.reporting import findings
from runs.reporting.appendix import appendix, no_longer_reported
from runs.reporting.contents import Contents
from runs.reporting.entries import CLOSED, Entries, Entry
from runs.reporting.figures import figures
from runs.reporting.links import Links
from runs.reporting.masking import Mask
from runs.reporting.outline import Stub, outline
from runs.reporting.wording import changes_of, cost_of, counted, lines_of, tally_of

SECTIONS = ("confirmed", "overruled", "verified", "undecided", "unverified", *CLOSED)
NO_TIER = "no tier given"
# Of each list that is not of findings.
MAX_LINES_ON_A_PAGE = 500
Listed = Sequence[Stub | Entry]


class Part(NamedTuple):
    """A heading, and the findings that stand right under it."""

    level: int
    heading: str
    # Stubs, until a page of them has been chosen.
    entries: Sequence[Any]


class Totals(NamedTuple):
    columns: list[str]
    # By severity, and last for all of them.
    rows: list[tuple[str, list[int]]]


@dataclass
class Document:
    title: str
    facts: dict[str, str]
    notices: list[str]
    totals: Totals | None = None
    parts: list[Part] = field(default_factory=list)
    # Said in place of findings.
    nothing: str = ""
    # A model's Markdown.
    narrative: str = ""
    # Our own Markdown.
    changes: str = ""
    appendix: str = ""
    # Unless it is whole: which of the findings it has.
    page: "Page[Stub] | None" = None

    @property
    def entries(self) -> list[Any]:
        return [entry for part in self.parts for entry in part.entries]


def document(
    contents: Contents,
    site: str | None = None,
    reword: Callable[[str], str] = str,
    paged: Callable[[list[Stub]], "Page[Stub]"] | None = None,
) -> Document:
    """`site` goes before links to cases, in place of the server's configured address.

    `reword` is given our own messages, which are written for the terminal.
    `paged` chooses a page of the findings. The first has the overview, and the last the appendix.
    """
    run, mask = contents.run, contents.mask
    partial = "" if run.status == Run.Status.COMPLETE else f" (partial: {run.status})"
    stopped = [f"{run.status.capitalize()}. {run.reason}"] if run.reason else []
    told = Document(
        title=f"{run.name.capitalize()} of {run.source.name}{partial}",
        facts=_facts(run, mask, reword),
        notices=[reword(notice) for notice in (*stopped, *run.notices)],
    )
    if not run.is_prepared:
        told.nothing = "The source was not read, so this report says nothing about it."
        return told
    writer = run.agents.filter(role=SYNTHESIZER).last()
    if writer and writer.state == AgentState.DONE:
        told.narrative = mask(writer.answer)
    if writer and writer.note and not any(writer.note in notice for notice in run.notices):
        told.notices.append(f"The narrative is missing or unfinished. {reword(writer.note)}")
    entry = Entries(run, links_of(run, site))
    entries = [] if paged else [entry(item) for item in contents.standing]
    stubs: Listed = outline(run, mask) if paged else entries
    if not stubs and run.options.findings:
        told.nothing = "No result that was placed stands. This says nothing of the other code."
    elif not stubs:
        told.nothing = f"No {_noun(run)} stand in the lines that were read."
    told.totals = _totals(stubs, run.brief.result.tiers)
    told.parts = _parts(stubs, run)
    if paged:
        told.page = paged(told.entries)
        chosen = findings.claimed(run).filter(case__in=[stub.case for stub in told.page])
        items = findings.described(run, chosen, mask)
        told.parts = _only(told.parts, {each.case: each for each in map(entry, items)})
    most = MAX_LINES_ON_A_PAGE if paged else None
    if told.page and told.page.has_previous():
        told.narrative = ""
    else:
        told.changes = "\n\n".join(no_longer_reported(run, mask, most))
    if not (told.page and told.page.has_next()):
        told.appendix = "\n\n".join(appendix(contents, reword, most))
    return told


def _only(parts: list[Part], entries: dict[str, Entry]) -> list[Part]:
    """These entries in place of their stubs, under every heading that they stand under."""
    kept: list[Part] = []
    above: list[Part] = []
    for part in parts:
        if own := [entries[stub.case] for stub in part.entries if stub.case in entries]:
            kept += [*above, part._replace(entries=own)]
            above = []
        elif not part.entries:
            above = [*(each for each in above if each.level < part.level), part]
    return kept


def links_of(run: Run, site: str | None = None) -> Links:
    return Links(run, (settings.SITE_URL or None) if site is None else site)


def origin_of(run: Run) -> dict[str, str]:
    """What was read, and when."""
    on_disk = " (HEAD; the files were read as on disk)" if run.options.path else ""
    return {
        "Date": f"{run.created_at:%Y-%m-%d %H:%M %Z}, run {run.pk}",
        "Source": run.source.identity,
        "Commit": run.commit and run.commit + on_disk,
    }


def _facts(run: Run, mask: Mask, reword: Callable[[str], str]) -> dict[str, str]:
    facts = figures(run)
    present = dict.fromkeys(config.model for config in run.model_configs.values())
    rows = {
        **origin_of(run),
        "Scope": _scope(run),
        "Focus": mask(run.options.focus),
        "Read": reword(lines_of(facts)),
        _noun(run).capitalize(): tally_of(run, facts),
        f"Since run {run.previous_id}" if run.previous_id else "Changes": changes_of(run),
        "Analysis": LABEL if run.is_offline else ", ".join([*present, *run.former_models()]),
        "Cost": cost_of(facts),
    }
    return {name: value for name, value in rows.items() if value}


def _scope(run: Run) -> str:
    options, folder = run.options, run.source.prefix
    if options.recheck:
        return f"A recheck of {counted(len(options.recheck), 'case')}"
    if options.findings:
        return f"Only another scanner's {counted(run.scope.imported.results, 'result')}"
    parts = (
        f"The folder {folder}" if folder else "The source",
        options.ref and f"at {options.ref}",
        options.diff and f"what changed since {options.diff}",
        options.include and f"only {', '.join(options.include)}",
        options.exclude and f"without {', '.join(options.exclude)}",
        not options.url and ("with tests" if options.tests else "without tests"),
        options.take and f"with {', '.join(options.take)}",
        options.max_files and f"at most {counted(options.max_files, 'file')}",
        options.incremental and "unchanged lines carried from earlier runs",
    )
    return "; ".join(str(part) for part in parts if part)


def _noun(run: Run) -> str:
    return run.brief.result.key.replace("_", " ")


def _totals(entries: Listed, tiers: list[str]) -> Totals | None:
    """A closed case is counted apart, since nobody has to act on it."""
    if not any(entry.severity or entry.tier for entry in entries):
        return None
    live = [entry for entry in entries if entry.section not in CLOSED]
    columns = {
        **{tier.capitalize(): members for tier, members in _by_tier(live, tiers).items() if tier},
        "To act on": live,
        **{word.capitalize(): [e for e in entries if e.section == word] for word in CLOSED},
    }
    counts = {
        name: Counter(entry.severity for entry in members)
        for name, members in columns.items()
        if members or members is live
    }
    severities = sorted({entry.severity for entry in entries} - {""}, key=severity_rank)
    rows = [(word, [count[word] for count in counts.values()]) for word in severities]
    return Totals(list(counts), [*rows, ("all", [count.total() for count in counts.values()])])


def _parts(entries: Listed, run: Run) -> list[Part]:
    parts = []
    for section in SECTIONS:
        if not (members := [entry for entry in entries if entry.section == section]):
            continue
        word = "" if section == "unverified" and not run.brief.verify else f"{section} "
        parts.append(Part(2, f"{(word + _noun(run)).capitalize()} ({len(members)})", []))
        for tier, of_tier in _by_tier(members, run.brief.result.tiers).items():
            if tier:
                parts.append(Part(3, f"{tier.capitalize()} ({len(of_tier)})", []))
            parts += _by_cause(of_tier, level=4 if tier else 3)
    return parts


def _by_tier(entries: Listed, tiers: list[str]) -> dict[str, Listed]:
    lists: dict[str, Listed] = {
        tier: [entry for entry in entries if entry.tier == tier] for tier in tiers
    }
    if not any(lists.values()):
        return {"": entries}
    lists[NO_TIER] = [entry for entry in entries if entry.tier not in tiers]
    return {tier: members for tier, members in lists.items() if members}


def _by_cause(entries: Listed, level: int) -> list[Part]:
    """Each cause stands where its gravest place would. A place alone needs no heading."""
    causes = defaultdict(list)
    for number, entry in enumerate(entries):
        causes[group_key(entry.cause) or number].append(entry)
    return [
        Part(level, f"One cause, {len(places)} places: {places[0].cause}", places)
        if len(places) > 1
        else Part(level - 1, "", places)
        for places in causes.values()
    ]
