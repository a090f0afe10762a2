"""The tables of `runs.engine.swarm.records`."""

from django.db import models

from runs.engine.code.spans import Span
from runs.engine.swarm.records import Verification
from runs.models.agents import Agent
from runs.models.cases import Case
from runs.models.runs import Recorded, Run
from runs.models.sources import OfSourceQuerySet

OVERRULED = "overruled"
UNDECIDED = "undecided"


def is_refuted(finding: str = "") -> models.Q:
    """A verifier said no, and no person has overruled it. `finding` is the path to one."""
    said_no = {f"{finding}verification": Verification.REFUTED, f"{finding}resolution": ""}
    return models.Q(**said_no) & ~models.Q(**{f"{finding}case__is_upheld": True})


def outcome(finding: str = "") -> models.Case:
    """The word that a finding is shown and counted under."""
    verification, resolution = f"{finding}verification", f"{finding}resolution"
    return models.Case(
        models.When(**{f"{resolution}__gt": ""}, then=resolution),
        models.When(is_refuted(finding), then=verification),
        models.When(**{verification: Verification.REFUTED}, then=models.Value(OVERRULED)),
        default=verification,
        output_field=models.TextField(),
    )


class Read(Recorded):
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="reads")
    pass_number = models.PositiveIntegerField(default=1)
    path = models.TextField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    state = models.CharField(max_length=10)
    read_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.path}:{self.start}-{self.end}"

    @property
    def span(self) -> Span:
        return Span(self.path, self.start, self.end)


class FindingQuerySet(OfSourceQuerySet["Finding"]):
    def refuted(self) -> "FindingQuerySet":
        return self.filter(is_refuted())

    def standing(self) -> "FindingQuerySet":
        return self.claimed().exclude(is_refuted())

    def claimed(self) -> "FindingQuerySet":
        """Without the earlier claims that were rechecked and not placed in this run's source."""
        return self.filter(resolution="")


class Finding(Recorded):
    # The run that stored it. Later runs may share it, so ask a run for its `findings`.
    run = models.ForeignKey(Run, models.CASCADE, related_name="own_findings")
    key = models.TextField()
    title = models.TextField()
    kind = models.TextField(blank=True)
    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(default=0)
    quote = models.TextField(blank=True)
    quote_start = models.PositiveIntegerField(default=0)
    payload = models.JSONField()
    severity = models.CharField(max_length=10, blank=True)
    tier = models.TextField(blank=True)
    trace = models.JSONField(default=list)
    group = models.TextField(blank=True)
    verification = models.CharField(max_length=10)
    panel = models.PositiveIntegerField(default=0)
    revision = models.PositiveIntegerField(default=0)
    is_undecided = models.BooleanField(default=False)
    carried = models.BooleanField(default=False)
    recheck = models.JSONField(null=True)
    resolution = models.CharField(max_length=20, blank=True)
    # Set in the transaction that first writes the finding.
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="findings")

    objects = FindingQuerySet.as_manager()  # type: ignore[misc]

    class Meta(Recorded.Meta):
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_finding_a_key")]

    def __str__(self) -> str:
        return self.title

    @property
    def quote_end(self) -> int:
        return self.quote_start + self.quote.count("\n")

    @property
    def quoted_lines(self) -> range:
        return range(self.quote_start, self.quote_end + 1)

    @property
    def shown_severity(self) -> str:
        """A person's override wins."""
        return (self.case and self.case.severity) or self.severity

    @property
    def shown_verification(self) -> str:
        if self.resolution:
            return ""
        if self.verification == Verification.REFUTED and self.case and self.case.is_upheld:
            return OVERRULED
        return UNDECIDED if self.is_undecided else self.verification

    @property
    def votes(self) -> list["Verdict"]:
        return [verdict for verdict in self.verdicts.all() if not verdict.is_stale]


class Result(Recorded):
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="results")
    finding = models.ForeignKey(Finding, models.CASCADE, null=True, related_name="results")
    finder = models.TextField()
    pass_number = models.PositiveIntegerField(default=1)
    payload = models.JSONField()
    rejection = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Result of {self.finder}"


class Verdict(Recorded):
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="verdicts")
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="verdicts")
    is_real = models.BooleanField()
    confidence = models.FloatField()
    severity = models.CharField(max_length=10, blank=True)
    tier = models.TextField(blank=True)
    trace = models.JSONField(default=list)
    reasoning = models.TextField()
    files = models.JSONField(default=list)
    is_decided = models.BooleanField(default=True)
    is_stale = models.BooleanField(default=False)

    def __str__(self) -> str:
        return vote_in_words(self.is_decided, self.is_real)


def vote_in_words(is_decided: bool, is_real: bool) -> str:
    return "cannot tell" if not is_decided else "real" if is_real else "not real"
