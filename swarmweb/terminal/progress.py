"""How the terminal shows a run while it works, and when it has stopped."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from textwrap import shorten
from uuid import UUID

from django.db.models import Count
from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table

from runs.engine.agent.records import AgentState
from runs.models import Agent, Run
from runs.planning.plan import Plan
from runs.reporting.amounts import duration
from runs.reporting.figures import Figures, figures
from runs.reporting.masking import Mask
from runs.reporting.spend import spend
from runs.reporting.team_outputs import changed_files
from runs.reporting.wording import changes_of, cost_of, counted, lines_of, lines_so_far, tally_of
from swarmweb.terminal.display import err, out
from swarmweb.terminal.escapes import printable

SHOWN_CHARS = 110
COLOURS: dict[str, str] = {Run.Status.COMPLETE: "green", Run.Status.FAILED: "red"}


class Progress(ABC):
    def __init__(self, run: Run) -> None:
        self.run = run

    @cached_property
    def mask(self) -> Mask:
        return Mask(self.run)

    def title(self, plan: Plan) -> str:
        return str(self.run)

    @abstractmethod
    def catch_up(self) -> None:
        """Print what has happened since the last call, and is to stay on the screen."""

    def status_line(self) -> str:
        facts = figures(self.run)
        parts = [*self._so_far(facts), cost_of(facts)]
        return f"{self.run.stage or self.run.status}: {'; '.join(parts)}"

    def live_view(self) -> RenderableType:
        return printable(self.status_line())

    def show_outcome(self) -> None:
        run, facts = self.run, figures(self.run)
        style = COLOURS.get(run.status, "yellow")
        out.print(printable(f"Run {run.pk}: {run.status}. {self.mask(run.reason)}"), style=style)
        notes = [("Note", notice) for notice in self.mask(run.notices)]
        rows = [*self._outcome(facts).items(), ("Cost", cost_of(facts)), *notes]
        out.print(printable("\n".join(f"{label:<9}{text}" for label, text in rows if text)))

    def _so_far(self, facts: Figures) -> list[str]:
        return []

    @abstractmethod
    def _outcome(self, facts: Figures) -> dict[str, str]: ...


class SwarmProgress(Progress):
    def title(self, plan: Plan) -> str:
        if plan.imported:
            return f"{self.run}, {counted(len(plan.imported.claims), 'finding')} to verify"
        return f"{self.run}, {counted(plan.files, 'file')}, {counted(plan.lines, 'line')}"

    def catch_up(self) -> None:
        """Its agents are too many to tell of one by one."""

    def live_view(self) -> RenderableType:
        run, facts = self.run, figures(self.run)
        team = run.agents.order_by().values_list("role", "state").annotate(Count("id"))
        counts = Counter({(role, state): count for role, state, count in team})
        table = Table.grid(padding=(0, 2))
        stage = run.stage or run.status
        table.add_row("Stage", f"{stage}, {facts.spend.in_flight} calls in flight")
        table.add_row("Read", lines_so_far(facts))
        for role in dict.fromkeys(role for role, _ in counts):
            states = [(state, counts[role, state]) for state in AgentState if counts[role, state]]
            table.add_row(role.capitalize(), ", ".join(f"{n} {state}" for state, n in states))
        table.add_row("Found", tally_of(run, facts))
        table.add_row("Cost", cost_of(facts))
        if trouble := run.calls.filter(agent__state=AgentState.OPEN).exclude(error="").last():
            table.add_row("Last fault", printable(self.mask(trouble.error)))
        return Group(ProgressBar(facts.lines_total or 1, facts.lines_read, width=60), "", table)

    def _so_far(self, facts: Figures) -> list[str]:
        return [lines_so_far(facts), tally_of(self.run, facts)]

    def _outcome(self, facts: Figures) -> dict[str, str]:
        changes, previous = changes_of(self.run), self.run.previous_id
        return {
            "Read": lines_of(facts),
            "Found": tally_of(self.run, facts),
            "Changes": f"since run {previous}: {changes}" if previous and changes else changes,
        }


class TeamProgress(Progress):
    """Tells of agents as they start and end, each indented under its caller."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.depths: dict[UUID | None, int] = {None: -1}
        # Those of an earlier session have been told of.
        earlier = run.agents.filter(finished_at__lt=run.status_since)
        self.ended = set(earlier.values_list("pk", flat=True))

    def catch_up(self) -> None:
        for agent in self.run.agents.exclude(pk__in=self.ended):
            if agent.pk not in self.depths:
                self.depths[agent.pk] = self.depths.get(agent.parent_id, 0) + 1
                self._say(agent, f"started: {shorten(self.mask(agent.spec['task']), SHOWN_CHARS)}")
            if agent.finished_at:
                self.ended.add(agent.pk)
                took = duration((agent.finished_at - agent.created_at).total_seconds())
                said = shorten(self.mask(agent.note or agent.answer), SHOWN_CHARS)
                tokens = spend(agent.calls.all()).tokens
                self._say(agent, f"{agent.state} in {took}, {tokens:,} tokens: {said}")

    def _say(self, agent: Agent, text: str) -> None:
        err.print(printable(f"{'  ' * self.depths[agent.pk]}{self.mask(agent.name)} {text}"))

    def _outcome(self, facts: Figures) -> dict[str, str]:
        return {"Changed": ", ".join(changed_files(self.run)) or "no file"}


PROGRESS: dict[str, Callable[[Run], Progress]] = {"swarm": SwarmProgress, "team": TeamProgress}


def progress_of(run: Run) -> Progress:
    return PROGRESS[run.pipeline](run)
