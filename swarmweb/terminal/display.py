"""What the terminal shows of plans and runs. Progress goes to stderr, results to stdout."""

import re
from collections import Counter
from textwrap import shorten
from uuid import UUID

from django.db.models import Count
from django.utils.timezone import localtime
from rich.console import Console, Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table

from runs.engine.agent.records import AgentState
from runs.models import Agent, Run
from runs.planning.planner import Plan
from runs.reporting.amounts import duration, money
from runs.reporting.figures import figures, spend
from runs.reporting.scoring import Score
from runs.reporting.team_outputs import changed_files
from runs.reporting.wording import changes_of, cost_of, counted, lines_of, tally_of

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
MAX_FOLDERS_SHOWN = 15
SHOWN_CHARS = 110

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def printable(text: str) -> str:
    """A repository or a model must not be able to send escape codes to the terminal."""
    return CONTROL_CHARACTERS.sub("", text)


def show_plan(plan: Plan) -> None:
    folders: Counter[str] = Counter()
    for span in plan.scope.spans:
        folders[span.path.split("/")[0] + "/" if "/" in span.path else "./"] += span.lines
    left_out = Counter(plan.scope.left_out.values())
    low, high = plan.estimate.tokens
    cost = " to ".join(map(money, plan.estimate.dollars or [None]))
    lines = [
        f"Source     {plan.loaded.checkout.identity}",
        f"In scope   {counted(plan.files, 'file')}, {counted(plan.lines, 'line')}"
        if plan.brief
        else f"Workspace  {counted(len(plan.loaded.workspace.paths), 'file')}",
        *(f"  {n:>9,}  lines in {name}" for name, n in folders.most_common(MAX_FOLDERS_SHOWN)),
        f"Left out   {counted(left_out.total(), 'file')}",
        *(f"  {n:>9,}  {reason}" for reason, n in left_out.most_common()),
        f"Models     {', '.join(dict.fromkeys(config.model for config in plan.configs.values()))}",
        f"Sent to    {', '.join(plan.destinations) or 'nowhere: it stays on this machine'}",
        f"Tokens     {low:,} to {high:,}",
        f"Cost       {cost}",
        *plan.notices,
    ]
    out.print(printable("\n".join(lines)))


def status_line(run: Run) -> str:
    facts = figures(run)
    if not run.is_swarm:
        return f"{run.stage or run.status}: {cost_of(facts)}"
    return f"{run.stage or run.status}: {lines_of(facts)}; {tally_of(run, facts)}; {cost_of(facts)}"


class Narrator:
    """Tells of a team's agents as they start and end, each indented under its caller."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.depths: dict[UUID | None, int] = {None: -1}
        # Those of an earlier session have been told of.
        earlier = run.agents.filter(finished_at__lt=run.status_since)
        self.ended = set(earlier.values_list("pk", flat=True))

    def catch_up(self) -> None:
        for agent in () if self.run.is_swarm else self.run.agents.exclude(pk__in=self.ended):
            if agent.pk not in self.depths:
                self.depths[agent.pk] = self.depths.get(agent.parent_id, 0) + 1
                self._say(agent, f"started: {shorten(agent.spec['task'], SHOWN_CHARS)}")
            if agent.finished_at:
                self.ended.add(agent.pk)
                took = duration((agent.finished_at - agent.created_at).total_seconds())
                said = shorten(agent.note or agent.answer, SHOWN_CHARS)
                tokens = spend(agent.calls.all()).tokens
                self._say(agent, f"{agent.state} in {took}, {tokens:,} tokens: {said}")

    def _say(self, agent: Agent, text: str) -> None:
        err.print(printable(f"{'  ' * self.depths[agent.pk]}{agent.name} {text}"))


def live_view(run: Run) -> RenderableType:
    if not run.is_swarm:
        return printable(status_line(run))
    facts = figures(run)
    team = run.agents.order_by().values_list("role", "state").annotate(Count("id"))
    counts = Counter({(role, state): count for role, state, count in team})
    table = Table.grid(padding=(0, 2))
    table.add_row("Stage", f"{run.stage or run.status}, {facts.spend.in_flight} calls in flight")
    table.add_row("Read", lines_of(facts))
    for role in dict.fromkeys(role for role, _ in counts):
        states = [(state, counts[role, state]) for state in AgentState if counts[role, state]]
        table.add_row(role.capitalize(), ", ".join(f"{n} {state}" for state, n in states))
    table.add_row("Found", tally_of(run, facts))
    table.add_row("Cost", cost_of(facts))
    if trouble := run.calls.filter(agent__state=AgentState.OPEN).exclude(error="").last():
        table.add_row("Last fault", printable(trouble.error))
    return Group(ProgressBar(facts.lines_total or 1, facts.lines_read, width=60), "", table)


def show_outcome(run: Run) -> None:
    facts = figures(run)
    style = {Run.Status.COMPLETE: "green", Run.Status.FAILED: "red"}.get(Run.Status(run.status))
    out.print(printable(f"Run {run.pk}: {run.status}. {run.reason}"), style=style or "yellow")
    if run.is_swarm:
        work = [f"Read     {lines_of(facts)}", f"Found    {tally_of(run, facts)}"]
        if changes := changes_of(run):
            work.append(f"Changes  since run {run.previous_id}: {changes}")
    else:
        work = [f"Changed  {', '.join(changed_files(run)) or 'no file'}"]
    lines = [
        *work,
        f"Cost     {cost_of(facts)}",
        *(f"Note     {notice}" for notice in run.notices),
    ]
    out.print(printable("\n".join(lines)))


def show_runs(limit: int) -> None:
    table = Table("Run", "Started", "Work", "Source", "Status", "Read", "Found", "Cost", box=None)
    for run in Run.objects.select_related("source")[:limit]:
        facts = figures(run)
        table.add_row(
            str(run.pk),
            f"{localtime(run.created_at):%Y-%m-%d %H:%M}",
            printable(run.name) + (" (no model)" if run.is_offline else ""),
            printable(run.source.name),
            run.shown_status,
            f"{100 * run.lines_read // run.lines_total}%" if run.lines_total else "",
            ", ".join(f"{count} {kind}" for kind, count in facts.findings.items() if count),
            money(facts.spend.cost),
        )
    out.print(
        table if table.rows else "No runs yet. Try: swarmweb run audit --path .", soft_wrap=False
    )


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
            *(f"  Missed     {miss.file}:{miss.line} {miss.cwe}" for miss in score.misses),
        ]
        out.print(printable("\n".join(lines)))
