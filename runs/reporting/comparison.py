"""Runs side by side: their figures, and the findings that they share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runs.engine.llm.messages import Json
from runs.engine.swarm.records import Verification
from runs.models import Case, Run
from runs.models.findings import outcome
from runs.reporting import amounts, findings
from runs.reporting.counts import verdict_word
from runs.reporting.figures import figures
from runs.reporting.masking import Mask, Quoted
from runs.reporting.wording import lines_of, plain

NOT_REPORTED = "not reported"
# The fields of a finding that a comparison matches or shows.
TOLD = ("title", "file", "line", "cwe", "severity")


class Judged(NamedTuple):
    """A finding as one run has it."""

    item: Json
    verdict: str

    @property
    def stands(self) -> bool:
        return self.verdict != Verification.REFUTED


@dataclass(frozen=True)
class Compared:
    # One for each run, and None where it did not report the finding.
    by_run: list[Judged | None]

    @property
    def reports(self) -> list[Judged]:
        return [judged for judged in self.by_run if judged]

    @property
    def item(self) -> Json:
        return max(self.reports, key=lambda judged: judged.stands).item

    @property
    def states(self) -> list[str]:
        """What people made of it. Runs of two sources have a case each."""
        states = {judged.item["state"] for judged in self.reports}
        return sorted(states - {Case.State.OPEN})


def measures(run: Run) -> dict[str, str]:
    facts = figures(run)
    bound = "at most " if facts.cost_is_upper_bound else ""
    return {
        "Status": run.status,
        "Model": "none: static analysis" if run.is_offline else run.main_model.model,
        "Wall-clock": amounts.duration(run.seconds),
        "Tokens": f"{facts.spend.tokens:,}",
        "Cost": f"{bound}{facts.spend}",
        "Read": lines_of(facts),
        **{word.capitalize(): f"{count:,}" for word, count in facts.shown_findings.items()},
    }


def side_by_side(runs: Sequence[Run]) -> dict[str, list[str]]:
    columns = [measures(run) for run in runs]
    names = dict.fromkeys(name for column in columns for name in column)
    return {name: [column.get(name, "0") for column in columns] for name in names}


def overlap(runs: Sequence[Run]) -> list[Compared]:
    """Each finding that any of the runs reported, the refuted too."""
    # Cases follow a defect through edits, but only within one source and brief.
    share_cases = len({(run.source_id, run.name) for run in runs}) == 1
    found: dict[object, dict[int, Judged]] = defaultdict(dict)
    for column, run in enumerate(runs):
        for judged in _judged(run):
            item = judged.item
            place = (item.get("file"), item.get("line") or item["title"], item.get("cwe"))
            found[item["fingerprint"] if share_cases else str(place)].setdefault(column, judged)
    return [Compared([row.get(column) for column in range(len(runs))]) for row in found.values()]


def grouped(runs: Sequence[Run]) -> dict[str, list[Compared]]:
    """For two runs. "Only in" is for what the other never reported."""
    only = [f"Only in #{run.pk}" for run in runs]
    titles = [*only, "Refuted by one run", "In both", "Refuted wherever reported"]
    groups: dict[str, list[Compared]] = {title: [] for title in titles}
    for row in overlap(runs):
        standing = [judged for judged in row.reports if judged.stands]
        if not standing:
            title = "Refuted wherever reported"
        elif len(row.reports) == 1:
            title = only[row.by_run.index(standing[0])]
        else:
            title = "In both" if standing == row.reports else "Refuted by one run"
        groups[title].append(row)
    return groups


def _judged(run: Run) -> list[Judged]:
    """What stands comes first, and so wins over a refuted claim about the same place."""
    mask, judged = Mask(run), []
    rows = findings.in_order(findings.claimed(run)).values_list(
        *("title", "payload", "severity_shown", "case__fingerprint", "case__state"),
        *(outcome(), "verification", findings.IS_DOUBTED, "path", "quote_start", "quote"),
    )
    for title, payload, severity, fingerprint, state, word, verification, doubted, *quoted in rows:
        told = {"title": title} | {name: payload[name] for name in TOLD if name in payload}
        item = mask(told, Quoted(*quoted)) | {"fingerprint": fingerprint, "state": state}
        if word != Verification.REFUTED:
            word = verdict_word(findings.verification_word(verification, doubted))
        judged.append(Judged(item | {"severity": severity} if severity else item, word))
    return sorted(judged, key=lambda each: not each.stands)


def analysis(variants: Mapping[str, Run]) -> str:
    runs = list(variants.values())
    heading = ["", *(f"{label} (run {run.pk})" for label, run in variants.items())]
    found = [
        [
            f"{row.item['title']} ({row.item.get('file', '')})",
            *(judged.verdict if judged else NOT_REPORTED for judged in row.by_run),
            ", ".join(Case.State(state).label.lower() for state in row.states),
        ]
        for row in overlap(runs)
    ]
    blocks = [
        f"# {plain(runs[0])}: variants compared",
        "The variants ran one after another on one snapshot. One run each is a small sample.",
        _table(heading, [[name, *values] for name, values in side_by_side(runs).items()]),
        "## Each run's verdict on each finding",
        _table([*heading, "Triage"], found),
    ]
    return "\n\n".join(blocks) + "\n"


def _table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(plain, cells))} |" for cells in lines)
