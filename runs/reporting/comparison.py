"""Runs side by side: their figures, and the findings that they share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from runs.engine.llm.messages import Json
from runs.models import Run
from runs.reporting import amounts, findings
from runs.reporting.figures import figures
from runs.reporting.wording import lines_of, plain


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
        **{word.capitalize(): f"{count:,}" for word, count in facts.findings.items()},
    }


def side_by_side(runs: Sequence[Run]) -> dict[str, list[str]]:
    columns = [measures(run) for run in runs]
    names = dict.fromkeys(name for column in columns for name in column)
    return {name: [column.get(name, "0") for column in columns] for name in names}


def overlap(runs: Sequence[Run]) -> list[tuple[Json, list[bool]]]:
    """Each standing finding, and which of the runs have it."""
    # Cases follow a defect through edits, but only within one source and brief.
    share_cases = len({(run.source_id, run.name) for run in runs}) == 1
    found: dict[object, dict[int, Json]] = defaultdict(dict)
    for column, run in enumerate(runs):
        for item in findings.standing(run):
            place = (item.get("file"), item.get("line") or item["title"], item.get("cwe"))
            found[item["fingerprint"] if share_cases else str(place)][column] = item
    return [
        (next(iter(items.values())), [column in items for column in range(len(runs))])
        for items in found.values()
    ]


def analysis(variants: Mapping[str, Run]) -> str:
    runs = list(variants.values())
    heading = ["", *(f"{label} (run {run.pk})" for label, run in variants.items())]
    found = [
        [f"{item['title']} ({item.get('file', '')})", *("yes" if has else "no" for has in holders)]
        for item, holders in overlap(runs)
    ]
    blocks = [
        f"# {plain(runs[0])}: variants compared",
        "The variants ran one after another on one snapshot. One run each is a small sample.",
        _table(heading, [[name, *values] for name, values in side_by_side(runs).items()]),
        "## Findings that were not refuted",
        _table(heading, found),
    ]
    return "\n\n".join(blocks) + "\n"


def _table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(plain, cells))} |" for cells in lines)
