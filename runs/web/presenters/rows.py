"""A run's agents and findings, without their transcripts, in a fixed number of queries."""

from collections.abc import Collection
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import (
    BooleanField,
    Case,
    ExpressionWrapper,
    Q,
    QuerySet,
    TextField,
    Value,
    When,
)
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce, Left, NullIf

from runs.engine.agent.records import AgentState, CallState, ToolState
from runs.engine.swarm.fix_check import FIX_CHECK, FIXED
from runs.engine.swarm.imported import SCANNER
from runs.engine.swarm.secrets import FINDER as SECRET_SCAN
from runs.engine.teams.helper_calls import PASSED
from runs.engine.teams.remote import REMOTE
from runs.engine.teams.stages import VERDICT
from runs.models import Agent, Call, Finding, Run, ToolCall, Verdict
from runs.models.findings import UNDECIDED, outcome, vote_in_words
from runs.reporting.counts import unless_closed
from runs.reporting.masking import Mask
from runs.reporting.spend import Spend, spend_by

# Past this many changed rows, loading them all is as quick as naming them.
MAX_NAMED = 500
IMPORTED = ExpressionWrapper(
    Q(payload__has_key=SCANNER, recheck__isnull=True, carried=False), BooleanField()
)
SHOWN = Case(
    When(is_undecided=True, resolution="", then=Value(UNDECIDED)),
    default=outcome(),
    output_field=TextField(),
)
GIST_CHARS = 120
# It is cut to size only once it is masked, since half a secret would not be found.
GIST = Left(Coalesce(NullIf("answer", Value("")), KT("spec__task"), output_field=TextField()), 5000)


def shown_state(role: str, state: str, answer: str) -> str:
    """A judge that turned the work down has ended well, but must not look like a pass."""
    passing = {VERDICT: PASSED, FIX_CHECK: FIXED}.get(role, "")
    return "rejected" if state == AgentState.DONE and not answer.startswith(passing) else state


@dataclass
class AgentRow:
    id: UUID
    number: int
    role: str
    name: str
    parent_id: UUID | None
    finding_id: UUID | None
    wave: int
    sweep: bool
    state: str
    note: str
    spans: list[tuple[str, int, int]] | None
    # For a team's agents: what it was asked or answered, and what a remote one says it used.
    gist: str
    reported_usage: dict[str, float]
    spend: Spend = field(default_factory=Spend)
    last_call: str = ""
    last_error: str = ""
    tool_states: set[str] = field(default_factory=set)
    vote: tuple[str, float] | None = None

    def activity(self, driven: bool) -> tuple[str, str]:
        """Its state in a word, and why. Nothing moves in a run that nobody drives."""
        if self.state != AgentState.OPEN:
            return self.state, self.note
        if self.tool_states - {ToolState.PENDING}:
            return "waiting", "Waiting for a person"
        if not driven:
            return "stopped", self.last_error
        if self.last_error and self.last_call != CallState.LOST:
            return "retrying", self.last_error
        if self.last_call == CallState.SENT or self.role == REMOTE:
            return "calling", ""
        return ("working" if self.tool_states else "queued"), ""


@dataclass
class FindingRow:
    id: UUID
    number: int
    title: str
    path: str
    line: int
    severity: str
    verification: str
    carried: bool
    # It came from another scanner's file, in this run.
    imported: bool
    # The agents that reported it, first finder first. None stands for any other finder.
    finders: list[UUID | None] = field(default_factory=list)
    # This run's secret scan was its first finder.
    scanned: bool = False


Row = AgentRow | FindingRow


class Rows:
    def __init__(self, run: Run) -> None:
        self.run, self.run_id = run, run.pk
        self.mask, self._knows_secrets = Mask(run), run.is_prepared
        self.agents: dict[UUID, AgentRow] = {}
        self.findings: dict[UUID, FindingRow] = {}
        self.load()

    def all(self) -> list[Row]:
        return [*self.agents.values(), *self.findings.values()]

    def load(self, changed: Collection[UUID] | None = None) -> list[Row]:
        """Read every row, or only the agents and findings with these ids."""
        if changed is None or len(changed) > MAX_NAMED:
            agents = _agents(Q(run=self.run), Q(run=self.run))
            findings, places = _findings(self.run, self.run.findings)
        else:
            agents = _agents(Q(pk__in=changed), Q(agent__in=changed))
            findings, places = _findings(self.run, Finding.objects.filter(pk__in=changed))
        self.learn_secrets()
        for agent in agents.values():
            texts = [agent.name, agent.note, agent.last_error, agent.gist]
            agent.name, agent.note, agent.last_error, gist = self.mask(texts)
            agent.gist = gist[:GIST_CHARS]
        for finding in findings.values():
            finding.title = self.mask(finding.title, places[finding.id])
        self.agents |= agents
        self.findings |= findings
        return [*agents.values(), *findings.values()]

    def learn_secrets(self) -> None:
        """A page can be opened before its run has read the source."""
        if self._knows_secrets:
            return
        if run := Run.objects.prepared().filter(pk=self.run_id).first():
            self.mask, self._knows_secrets = Mask(run), True


def _agents(chosen: Q, theirs: Q) -> dict[UUID, AgentRow]:
    columns = ("id", "number", "role", "name", "parent_id", "finding_id", "wave", "sweep", "state")
    found = Agent.objects.filter(chosen).values_list(
        *columns, "note", "spec__spans", GIST, "reported_usage"
    )
    agents = {values[0]: AgentRow(*values) for values in found}

    calls = Call.objects.filter(theirs)
    spent = spend_by(calls, "agent_id")
    for agent_id, state, error in calls.values_list("agent_id", "state", "error"):
        # An agent that began between two of these queries has an event still to come.
        if agent := agents.get(agent_id):
            agent.last_call, agent.last_error = state, error
            agent.spend = spent.get(agent_id, agent.spend)

    unfinished = ToolCall.objects.filter(theirs).exclude(
        state__in=(ToolState.DONE, ToolState.FAILED)
    )
    for agent_id, state in unfinished.order_by().values_list("agent_id", "state").distinct():
        if agent := agents.get(agent_id):
            agent.tool_states.add(state)

    votes = Verdict.objects.filter(theirs).values_list(
        "agent_id", "is_decided", "is_real", "confidence"
    )
    for agent_id, is_decided, is_real, confidence in votes:
        if agent := agents.get(agent_id):
            agent.vote = (vote_in_words(is_decided, is_real), confidence)
    return agents


def _findings(
    run: Run, chosen: QuerySet[Finding]
) -> tuple[dict[UUID, FindingRow], dict[UUID, Finding]]:
    """The rows, and the lines that each quotes."""
    carried = ExpressionWrapper(Q(carried=True) | ~Q(run=run), BooleanField())
    columns = ("id", "number", "title", "path", "line", "severity", unless_closed(SHOWN, run))
    findings, places = {}, {}
    found = chosen.values_list(*columns, carried, IMPORTED, "quote_start", "quote")
    for *values, start, quote in found:
        row = findings[values[0]] = FindingRow(*values)
        places[row.id] = Finding(path=row.path, quote_start=start, quote=quote)
    results = run.results.filter(finding__in=chosen.values("pk"))
    for finding_id, agent_id, finder in results.values_list("finding_id", "agent_id", "finder"):
        if finding := findings.get(finding_id):
            finding.finders.append(agent_id)
            if len(finding.finders) == 1:
                finding.scanned = finder == SECRET_SCAN and not finding.carried
    return findings, places
