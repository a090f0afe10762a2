"""What the terminal shows of plans, lists and scores."""

from collections import Counter

from django.utils.timezone import localtime
from rich.console import Console
from rich.table import Table

from runs.execution.obstacles import why_stuck
from runs.models import Run
from runs.planning.offers import LeftOut, left_out_of
from runs.planning.plan import Plan
from runs.reporting.amounts import money
from runs.reporting.figures import figures
from runs.reporting.scoring import Score
from runs.reporting.wording import amount_left_out, counted
from swarmweb.terminal.escapes import printable

MAX_FOLDERS_SHOWN = 15
MAX_RESULTS_SHOWN = 50

# Results go to stdout, and progress to stderr.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def show_plan(plan: Plan) -> None:
    folders: Counter[str] = Counter()
    for span in plan.scope.spans:
        folders[span.path.split("/")[0] + "/" if "/" in span.path else "./"] += span.lines
    aside = plan.imported.set_aside if plan.imported else []
    low, high = plan.estimate.tokens
    cost = " to ".join(map(money, plan.estimate.dollars or [None]))
    lines = [
        f"Source     {plan.loaded.checkout.identity}",
        f"In scope   {counted(plan.files, 'file')}, {counted(plan.lines, 'line')}"
        if plan.brief
        else f"Workspace  {counted(len(plan.loaded.workspace.paths), 'file')}",
        *(f"  {n:>9,}  lines in {name}" for name, n in folders.most_common(MAX_FOLDERS_SHOWN)),
        f"Left out   {counted(len(plan.scope.left_out), 'file')}",
        *map(_left_out_row, left_out_of(plan)),
        f"Models     {', '.join(dict.fromkeys(config.model for config in plan.configs.values()))}",
        f"Sent to    {', '.join(plan.destinations) or 'nowhere: it stays on this machine'}",
        f"Tokens     {low:,} to {high:,}",
        f"Cost       {cost}",
        *plan.notices,
        *(f"  {each.scanner} {each.place}: {each.reason}" for each in aside[:MAX_RESULTS_SHOWN]),
    ]
    out.print(printable("\n".join(lines)))


def _left_out_row(kind: LeftOut) -> str:
    row = f"  {len(kind.paths):>9,}  {kind.reason}{' (in part)' * kind.in_part}"
    if not (offer := kind.offer):
        return row
    low, high = offer.tokens
    cost = f", {' to '.join(map(money, offer.dollars))}" if offer.dollars else ""
    adds = f"adds {low:,} to {high:,} tokens{cost}" if high else "reads them"
    return f"{row:<40} {offer.as_flag} {adds}"


def show_runs(limit: int) -> None:
    table = Table("Run", "Started", "Work", "Source", "Status", "Read", "Found", "Cost", box=None)
    runs = Run.objects.select_related("source")[:limit]
    for run in runs:
        facts = figures(run)
        table.add_row(
            str(run.pk),
            f"{localtime(run.created_at):%Y-%m-%d %H:%M}",
            printable(run.name) + (" (no model)" if run.is_offline else ""),
            printable(run.source.label),
            run.shown_status,
            _share_read(run),
            ", ".join(f"{count} {kind}" for kind, count in facts.shown_findings.items() if count),
            str(facts.spend),
        )
    out.print(
        table if table.rows else "No runs yet. Try: swarmweb run audit --path .", soft_wrap=False
    )
    for run in runs:
        if why := why_stuck(run):
            out.print(printable(f"Run {run.pk}: {why}"))


def _share_read(run: Run) -> str:
    if not run.lines_total:
        return ""
    share = f"{100 * run.lines_read // run.lines_total}%"
    return ", ".join(filter(None, [share, amount_left_out(run.left_out)]))


def show_scores(run: Run, scores: dict[str, Score], labels: int, distance: int) -> None:
    def share(value: float | None) -> str:
        return "n/a" if value is None else f"{value:.1%}"

    out.print(f"Run {run.pk} ({run.status}) against {labels:,} labels, within {distance} lines.")
    for stage, score in scores.items():
        lines = [
            f"\n{stage}",
            f"  Precision  {share(score.precision)}: {score.true:,} true, {score.false:,} false",
            f"  Recall     {share(score.recall)}",
            f"  Per true   {money(score.cost_per_true) if score.true else 'n/a'}",
            f"  No label   {score.unlabelled:,}, counted apart",
            *(
                f"  Missed     {miss.file}:{miss.line} {' '.join(miss.cwes)}"
                for miss in score.misses
            ),
        ]
        out.print(printable("\n".join(lines)))
