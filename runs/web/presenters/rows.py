"""A run's agents and findings, without their transcripts, in a fixed number of queries."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import (
    Case,
    Count,
    Exists,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
    When,
)
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce, Left, NullIf
from django.db.models.lookups import Exact

from runs.engine.agent.records import AgentState, CallState, ToolState
from runs.engine.swarm.fix_check import FIX_CHECK, FIXED
from runs.engine.swarm.imported import SCANNER
from runs.engine.swarm.secrets import FINDER as SECRET_SCAN
from runs.engine.teams.helper_calls import PASSED
from runs.engine.teams.remote import REMOTE
from runs.engine.teams.stages import VERDICT
from runs.models import Agent, Call, Finding, Result, Run, ToolCall, Verdict
from runs.models.findings import UNDECIDED, outcome, vote_in_words
from runs.reporting.columns import as_text
from runs.reporting.counts import unless_closed
from runs.reporting.masking import Mask, Quoted
from runs.reporting.spend import Spend, spend_by
from runs.sources.batches import BATCH_ROWS, in_batches

# The places of findings that no agent of the run reported.
CARRIED, SCANNED, FROM_SCANNER = WITHOUT_AGENT = ("carried", "scanned", "imported")
FAILED = ("failed", "refused")
# Any other open agent has yet to do anything.
BEGUN = Q(state=AgentState.OPEN) & (
    Q(role=REMOTE) | Exists(Call.objects.filter(agent=OuterRef("pk")))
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
    # Its first finder's id, or one of WITHOUT_AGENT.
    place: str
    # The agents that reported it, first finder first. None stands for any other finder.
    finders: list[UUID | None] = field(default_factory=list)


@dataclass
class Bundle:
    """The findings under one node, and their verifiers, counted and not loaded."""

    # Its finder's id, or the kind of group that holds findings with no such agent.
    place: str
    number: int
    # Their ids in hexadecimal, since few are ever needed as UUIDs.
    findings: list[str] = field(default_factory=list)
    verifications: Counter[str] = field(default_factory=Counter)
    spend: Spend = field(default_factory=Spend)
    # By finding: the states of those of its verifiers that have begun and not ended well.
    unsettled: dict[str, set[str]] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"bundle-{self.place}"


Row = AgentRow | FindingRow | Bundle


class Rows:
    """Loads a run's rows, masked."""

    def __init__(self, run: Run) -> None:
        self.run, self.run_id = run, run.pk
        self.mask, self._knows_secrets = Mask(run), run.is_prepared

    def all(self) -> list[Row]:
        return self._load(self.run.agents.all(), self.run.findings)

    def named(self, ids: Collection[UUID]) -> list[Row]:
        """The agents and findings with these ids."""
        return [
            row
            for batch in in_batches(list(ids))
            for row in self._load(
                Agent.objects.filter(pk__in=batch), Finding.objects.filter(pk__in=batch)
            )
        ]

    def with_verifiers(self, findings: Collection[UUID]) -> list[Row]:
        verifiers = Agent.objects.filter(finding__in=findings, run=self.run)
        return self._load(verifiers, self.run.findings.filter(pk__in=findings))

    def bundled(self, driven: bool) -> list[Row]:
        """Every row, but with bundles in place of the findings and their verifiers."""
        agents = self._load(self.run.agents.filter(finding=None), Finding.objects.none())
        return [*agents, *_bundles(self.run, driven)]

    def _load(self, some_agents: QuerySet[Agent], some_findings: QuerySet[Finding]) -> list[Row]:
        agents = _agents(some_agents)
        findings, places = _findings(self.run, some_findings)
        self.learn_secrets()
        for agent in agents.values():
            texts = [agent.name, agent.note, agent.last_error, agent.gist]
            agent.name, agent.note, agent.last_error, gist = self.mask(texts)
            agent.gist = gist[:GIST_CHARS]
        for finding in findings.values():
            finding.title = self.mask(finding.title, places[finding.id])
        return [*agents.values(), *findings.values()]

    def learn_secrets(self) -> None:
        """A page can be opened before its run has read the source."""
        if self._knows_secrets:
            return
        if run := Run.objects.prepared().filter(pk=self.run_id).first():
            self.mask, self._knows_secrets = Mask(run), True


def agent_states(run: Run, driven: bool) -> Counter[str]:
    """How many agents are in each state that `activity` gives."""
    states = Counter(dict(run.agents.order_by().values_list("state").annotate(Count("id"))))
    if still_open := states.pop(AgentState.OPEN, 0):
        begun = [agent.activity(driven)[0] for agent in _agents(run.agents.filter(BEGUN)).values()]
        states.update(begun)
        states["queued" if driven else "stopped"] += max(0, still_open - len(begun))
    return states


def _agents(chosen: QuerySet[Agent]) -> dict[UUID, AgentRow]:
    columns = ("id", "number", "role", "name", "parent_id", "finding_id", "wave", "sweep", "state")
    found = chosen.values_list(*columns, "note", "spec__spans", GIST, "reported_usage")
    if not (agents := {values[0]: AgentRow(*values) for values in found}):
        return {}
    # Naming a few is quicker than searching for them again.
    theirs = Q(agent__in=list(agents) if len(agents) <= BATCH_ROWS else chosen.values("pk"))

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
) -> tuple[dict[UUID, FindingRow], dict[UUID, Quoted]]:
    """The rows, and the lines that each quotes."""
    columns = ("id", "number", "title", "path", "line", "severity", unless_closed(SHOWN, run))
    findings, quotes = {}, {}
    found = chosen.values_list(*columns, _place(run), "quote_start", "quote")
    for *values, place, start, quote in found:
        values.append(_node_id(place))
        row = findings[values[0]] = FindingRow(*values)
        quotes[row.id] = Quoted(row.path, start, quote)
    if not findings:
        return {}, {}
    results = Result.objects.filter(finding__in=chosen.values("pk"), finding__run=run)
    for finding_id, agent_id in results.values_list("finding_id", "agent_id"):
        if finding := findings.get(finding_id):
            finding.finders.append(agent_id)
    return findings, quotes


def _bundles(run: Run, driven: bool) -> list[Bundle]:
    bundles: dict[str, Bundle] = {}
    # Shared findings' numbers can tie, and each part of a tree must be cut from the same order.
    found = run.findings.order_by("number", "id").values_list(
        _place(run), "number", as_text("id"), unless_closed(SHOWN, run)
    )
    bundle_of = {}
    for place, number, id, verification in found:
        if place not in bundles:
            bundles[place] = Bundle(_node_id(place), number)
        bundle = bundle_of[hex := id.replace("-", "")] = bundles[place]
        bundle.findings.append(hex)
        bundle.verifications[verification] += 1
    calls = run.calls.filter(agent__finding__isnull=False).annotate(
        place=_place(run, "agent__finding__")
    )
    for place, spent in spend_by(calls, "place").items():
        if place in bundles:
            bundles[place].spend = spent
    verifiers = run.agents.exclude(finding=None)
    states = [
        *verifiers.filter(state__in=FAILED).values_list("finding", "state"),
        *((a.finding_id, a.activity(driven)[0]) for a in _agents(verifiers.filter(BEGUN)).values()),
    ]
    for id, state in states:
        if id and id.hex in bundle_of:
            bundle_of[id.hex].unsettled.setdefault(id.hex, set()).add(state)
    return list(bundles.values())


def _place(run: Run, finding: str = "") -> Any:
    """Where a finding hangs in this run's tree. `finding` is the path to one."""

    def has(**values: Any) -> Q:
        return Q(**{finding + name: value for name, value in values.items()})

    results = Result.objects.filter(finding=OuterRef(f"{finding}id"))
    is_fresh = has(carried=False)
    without_agent = Case(
        When(is_fresh & has(payload__has_key=SCANNER, recheck__isnull=True), Value(FROM_SCANNER)),
        When(
            is_fresh & Q(Exact(Subquery(results.values("finder")[:1]), SECRET_SCAN)), Value(SCANNED)
        ),
        default=Value(CARRIED),
    )
    finder = Subquery(results.values_list(as_text("agent"))[:1])
    own = Coalesce(finder, without_agent, output_field=TextField())
    return Case(When(has(run=run), own), default=Value(CARRIED), output_field=TextField())


def _node_id(place: str) -> str:
    """Each database writes an id in its own way."""
    return place if place in WITHOUT_AGENT else str(UUID(place))
