from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from runs.engine.agent.model_config import MAIN, ModelConfig
from runs.engine.agent.records import CallState
from runs.engine.catalog.briefs import Brief
from runs.engine.code.spans import Span
from runs.engine.swarm.imported import Imported
from runs.engine.teams.context import TeamInputs
from runs.models.sources import OfSourceQuerySet, Snapshot, Source
from runs.options import KINDS, OFFLINE, RunOptions

if TYPE_CHECKING:
    from runs.models.findings import FindingQuerySet


class Leg(NamedTuple):
    """A stretch of a run on one set of models: the calls whose numbers are in this range."""

    numbers: range
    configs: dict[str, ModelConfig]


def _configs(cards: dict[str, Any]) -> dict[str, ModelConfig]:
    return {key: ModelConfig.model_validate(card) for key, card in cards.items()}


class RunQuerySet(OfSourceQuerySet["Run"]):
    def locked(self) -> Self:
        """Rows that point at these can still be added, as a source's lock holder may need to."""
        return self.select_for_update(no_key=True)

    def swarms(self) -> Self:
        """Only these have a brief, a scope, coverage and findings."""
        return self.filter(kind=Run.Kind.SWARM)

    def prepared(self) -> Self:
        return self.filter(submission__isnull=True)

    def mainline(self) -> Self:
        """A branch under review says nothing about the source itself."""
        return self.filter(frozen_options__diff="")

    def without_imports(self) -> Self:
        """One that verified another scanner's results shows nothing of how its source is read."""
        is_older = ~models.Q(frozen_options__has_key="findings")
        return self.filter(is_older | models.Q(frozen_options__findings=""))

    def given_secrets(self) -> Self:
        """Their models saw the real values. Release 1.0.0 had no such option, and always did."""
        is_older = ~models.Q(frozen_options__has_key="send_secrets")
        return self.filter(is_older | models.Q(frozen_options__send_secrets=True))


class Run(models.Model):
    class Kind(models.TextChoices):
        SWARM = "swarm"
        TEAM = "team"
        AGENT = "agent"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        # For a person's answer. It holds no worker.
        WAITING = "waiting"
        PAUSED = "paused"
        CANCELLED = "cancelled"
        FAILED = "failed"
        INCOMPLETE = "incomplete"
        COMPLETE = "complete"

    class Desired(models.TextChoices):
        RUN = "run"
        PAUSE = "pause"
        CANCEL = "cancel"

    ACTIVE = (Status.QUEUED, Status.RUNNING)
    UNFINISHED = (*ACTIVE, Status.WAITING, Status.PAUSED)
    RESUMABLE = (Status.WAITING, Status.PAUSED, Status.FAILED, Status.INCOMPLETE)

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.SWARM)
    # Of its brief, team or agent type.
    name = models.TextField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    source = models.ForeignKey(Source, models.PROTECT, related_name="runs")
    # What preparing the run needs. Null once its source is stored and its plan frozen.
    submission = models.JSONField(null=True, blank=True)
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="runs")
    # Its number stays when it is deleted, for "since run 12".
    previous = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, blank=True, related_name="+", db_constraint=False
    )
    # The case that this run drafts a fix for.
    fixing = models.ForeignKey("Case", models.SET_NULL, null=True, blank=True, related_name="fixes")

    # Frozen at launch, but for the caps and the models, which a resume may change.
    frozen_options = models.JSONField()
    frozen_brief = models.JSONField(default=dict)
    frozen_commission = models.JSONField(default=dict)
    frozen_cards = models.JSONField()
    # The "cards" that resumes left behind, each with the number of its last call, as "until".
    former_cards = models.JSONField(default=list)
    # The budget that its plan proposed, if it was launched with that and not with its user's.
    proposed_budget = models.DecimalField(max_digits=14, decimal_places=2, null=True, blank=True)
    notes = models.TextField(blank=True)
    dismissals = models.JSONField(default=list)
    lines_total = models.PositiveIntegerField(default=0)
    # How many files were left out for each reason: whole under "files", in part under "parts".
    left_out = models.JSONField(default=dict)
    # What reading the scope once would take, at four bytes a token.
    source_tokens = models.PositiveBigIntegerField(default=0)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    status_since = models.DateTimeField(default=timezone.now)
    # Why it stopped short, and what to do next.
    reason = models.TextField(blank=True)
    desired = models.CharField(max_length=10, choices=Desired, default=Desired.RUN)
    # A terminal drives it, so workers leave it alone.
    in_terminal = models.BooleanField(default=False)
    retries = models.PositiveIntegerField(default=0)
    lease_epoch = models.PositiveIntegerField(default=0)
    lease_expires = models.DateTimeField(null=True, blank=True)
    last_seq = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    # Time spent being driven, pauses left out.
    seconds = models.FloatField(default=0)
    # From then on it lacks its transcripts, and may lack most of its snapshot.
    pruned_at = models.DateTimeField(null=True, blank=True)
    # Some of its transcripts are still to be dropped.
    is_being_pruned = models.BooleanField(default=False)

    # The engine's `Progress` record.
    stage = models.CharField(max_length=40, blank=True)
    lines_read = models.PositiveIntegerField(default=0)
    notices = models.JSONField(default=list)
    system_notes = models.TextField(blank=True)
    windows = models.JSONField(default=dict)
    adjustments = models.JSONField(default=dict)
    raised_outputs = models.JSONField(default=list)
    output_maxima = models.JSONField(default=dict)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} {KINDS[self.kind].preposition} {self.source}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def options(self) -> RunOptions:
        # Release 1.0.0 stored the token of some addresses.
        return RunOptions.model_validate(self.frozen_options).shareable()

    @cached_property
    def brief(self) -> Brief:
        return Brief.model_validate(self.frozen_brief)

    @cached_property
    def team_inputs(self) -> TeamInputs:
        return TeamInputs.model_validate(self.frozen_commission)

    @property
    def findings(self) -> "FindingQuerySet":
        """Its own, and those that it shares with an earlier run."""
        own = self.own_findings.all()
        if not self.frozen_options.get("incremental"):
            return own
        shared = self.sightings.filter(is_shared=True).values("finding")
        return own.model.objects.filter(pk__in=own.order_by().values("pk").union(shared))

    @property
    def model_configs(self) -> dict[str, ModelConfig]:
        return _configs(self.frozen_cards)

    @property
    def legs(self) -> list[Leg]:
        """Oldest first. The last is the present one."""
        legs, first = [], 0
        for leg in (*self.former_cards, {"until": 2**31 - 1, "cards": self.frozen_cards}):
            legs.append(Leg(range(first, leg["until"] + 1), _configs(leg["cards"])))
            first = leg["until"] + 1
        return legs

    def former_models(self) -> list[str]:
        """Those that answered for it before a resume replaced them."""
        if not self.former_cards:
            return []
        present = [config.model for config in self.model_configs.values()]
        answered = self.calls.filter(state=CallState.ANSWERED).exclude(model__in=present)
        return list(answered.order_by("model").values_list("model", flat=True).distinct())

    @property
    def main_model(self) -> ModelConfig:
        return self.model_configs[MAIN]

    @property
    def pipeline(self) -> str:
        return KINDS[self.kind].pipeline

    @property
    def is_prepared(self) -> bool:
        return self.submission is None

    @property
    def commit(self) -> str:
        return self.snapshot.commit if self.snapshot else ""

    @property
    def is_offline(self) -> bool:
        return self.main_model.endpoint.provider == OFFLINE

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def is_owned(self) -> bool:
        return self.lease_expires is not None and self.lease_expires > timezone.now()

    @property
    def is_interrupted(self) -> bool:
        """Its process died. A worker takes it up by itself, unless a terminal drove it."""
        return self.status == self.Status.RUNNING and not self.is_owned

    @property
    def shown_status(self) -> str:
        if self.is_interrupted:
            return "interrupted"
        is_preparing = self.status == self.Status.RUNNING and not self.is_prepared
        return "preparing" if is_preparing else self.status

    @property
    def can_cancel(self) -> bool:
        return self.status in self.UNFINISHED

    @property
    def can_resume(self) -> bool:
        if self.pruned_at:
            return False
        never_started = self.status == self.Status.QUEUED and self.in_terminal
        return self.status in self.RESUMABLE or self.is_interrupted or never_started


class Scope(models.Model):
    """What a run must read and what it leaves out. Apart from the run because it is large."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="scope")
    ranges = models.JSONField(default=list)
    left_out = models.JSONField(default=dict)
    # With --diff: the ranges that the change touched.
    changed = models.JSONField(default=list)
    # With --diff: the cases whose lines were, at the merge base, in files that it touched.
    cases_at_base = models.JSONField(default=list)
    # Where its snapshot holds secrets. Null for a run of 1.0.0, until its cases are concealed.
    secrets = models.JSONField(null=True)
    # For a team: the names that its folder held beyond its snapshot, as `find_unseen` gives them.
    unseen = models.JSONField(default=list)
    # With --findings: an `Imported`, so that the run goes on without the file.
    frozen_import = models.JSONField(default=dict)
    # For a pruned run: what it sent, as JSON. It is text, since PostgreSQL would reorder the keys.
    frozen_receipt = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Scope of run {self.run_id}"

    @cached_property
    def imported(self) -> Imported:
        return Imported.model_validate(self.frozen_import)

    @property
    def spans(self) -> list[Span]:
        return [Span(*span) for span in self.ranges]


class Event(models.Model):
    """Something changed: "run", "agent:<id>" or "finding:<id>". Readers fetch the current row."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveBigIntegerField()
    subject = models.CharField(max_length=60)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="one_event_a_seq")]

    def __str__(self) -> str:
        return self.subject


class Recorded(models.Model):
    """The table of one of the engine's records. The record's class documents the fields."""

    id = models.UUIDField(primary_key=True)
    run = models.ForeignKey(Run, models.CASCADE, related_name="%(class)ss")
    number = models.PositiveIntegerField()

    source_lookup = "run__source"

    objects = OfSourceQuerySet.as_manager()

    class Meta:
        abstract = True
        ordering = ["number"]
