"""--incremental: what a run takes over from the previous one, in place of reading it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

from django.db.models import Prefetch, prefetch_related_objects

from runs.cases import matching
from runs.cases.concealing import conceal_findings
from runs.cases.rechecks import is_superseded, verdicts_hold
from runs.cases.sharing import share
from runs.engine.agent.model_config import ModelConfig
from runs.engine.catalog.briefs import Brief, severity_in
from runs.engine.code.index.graph import CodeIndex
from runs.engine.code.spans import Span, intersect, merge
from runs.engine.code.surroundings import caller_paths
from runs.engine.code.workspace import Workspace
from runs.engine.swarm.records import COVERED, ReadState, Verification
from runs.engine.swarm.traces import anchored
from runs.models import File, Finding, Read, Result, Run, Verdict
from runs.options import OFFLINE, RunOptions
from runs.sources.batches import Atomic, in_batches
from runs.sources.indexing import load_index
from runs.sources.snapshots import unchanged_paths

SCOPE_OPTIONS = ("include", "exclude", "tests", "take", "max_files")
STAGE = "carrying results over"
# What a change to the source or to the options may alter in a finding that is carried.
JUDGED = ("verification", "is_undecided", "tier", "severity", "panel", "trace")

ENDED = (Run.Status.COMPLETE, Run.Status.INCOMPLETE)
STOPPED_SHORT = (Run.Status.PAUSED, Run.Status.CANCELLED)


class PreviousRunDeleted(Exception):
    """The plan rests on a run that is gone. Plan again."""


@dataclass(frozen=True)
class Carry:
    previous: Run
    unchanged: set[str]
    # In scope, read before, and unchanged since.
    spans: list[Span]


def previous_run(identity: str, brief: str, options: RunOptions) -> Run | None:
    """The last of the same source, brief and scope. One that stopped short is a last resort."""
    earlier = Run.objects.swarms().mainline().filter(source__identity=identity, name=brief)
    scope = {name: getattr(options, name) for name in SCOPE_OPTIONS}
    for statuses in (ENDED, STOPPED_SHORT):
        for run in earlier.filter(status__in=statuses, lines_read__gt=0).iterator(chunk_size=20):
            # Release 1.0.0 had no --take.
            used = {"take": []} | run.frozen_options
            # Static analysis reads only Python, which is another scope.
            is_alike = (used["provider"] == OFFLINE) == (options.provider == OFFLINE)
            if is_alike and all(used[name] == value for name, value in scope.items()):
                return run
    return None


def obstacle(
    previous: Run | None, brief: Brief, options: RunOptions, configs: Mapping[str, ModelConfig]
) -> str:
    """Why nothing can be carried, if that is so."""
    if not previous:
        return "there is no previous run of this source, brief and scope"
    if not brief.anchor:
        return "this brief's results are not tied to files"
    if previous.brief != brief:
        return f"the brief has changed since run {previous.pk}"
    if previous.options.focus != options.focus:
        return f"the focus has changed since run {previous.pk}"
    if _models(previous.model_configs) != _models(configs) or previous.former_models():
        return f"the model has changed since run {previous.pk}"
    return ""


def plan_carry(previous: Run, workspace: Workspace, scope: list[Span]) -> Carry:
    unchanged = unchanged_paths(File.objects.filter(snapshot=previous.snapshot_id), workspace)
    read = [r.span for r in previous.reads.filter(state__in=COVERED) if r.path in unchanged]
    return Carry(previous, unchanged, intersect(merge(read), scope))


def carry_over(run: Run, carry: Carry, workspace: Workspace, atomic: Atomic) -> None:
    # Oldest last, so that a file is said to be as old as its oldest reading.
    answered = carry.previous.reads.filter(state__in=COVERED).order_by("-read_at")
    read_at = dict(answered.values_list("path", "read_at"))
    earlier = carry.previous.findings.claimed().select_related("case")
    earlier = earlier.prefetch_related(Prefetch("verdicts", to_attr="loaded_verdicts"))
    findings = [finding for finding in earlier if finding.path in carry.unchanged]
    # Asked last. Were it gone before all was read, its lines would be carried without findings.
    if not Run.objects.filter(pk=carry.previous.pk).exists():
        raise PreviousRunDeleted
    is_anything_new = not carry.unchanged.issuperset(workspace.paths)
    judged = [finding for finding in findings if is_anything_new and _votes(finding)]
    index = load_index(workspace) if judged else CodeIndex(workspace, {})
    callers = {finding.pk: caller_paths(finding.path, finding.line, index) for finding in judged}
    options = run.options
    panel = options.verify_votes if run.brief.verify and options.verify else 0
    intact = set()
    for finding in findings:
        before = _as_judged(finding)
        holds = verdicts_hold(_votes(finding), carry.unchanged, callers.get(finding.pk, set()))
        _bring_up_to_date(finding, run, panel, holds and not is_superseded(finding))
        if any(step["file"] not in carry.unchanged for step in finding.trace):
            finding.trace = [step.model_dump() for step in anchored(finding.trace, workspace)]
        if _as_judged(finding) == before:
            intact.add(finding.pk)
    verdicts = {finding: vars(finding)["loaded_verdicts"] for finding in findings}
    intact -= conceal_findings(carry.previous, verdicts)
    for spans in in_batches(carry.spans):
        with atomic(STAGE):
            Read.objects.bulk_create(_carried_read(run, span, read_at[span.path]) for span in spans)
    for batch in in_batches(findings):
        with atomic(STAGE):
            run.source.lock()
            if Finding.objects.filter(pk__in=[each.pk for each in batch]).count() < len(batch):
                raise PreviousRunDeleted
            shared = share(run, [finding for finding in batch if finding.pk in intact])
            _copy(run, [finding for finding in batch if finding.pk not in shared])


def _carried_read(run: Run, span: Span, read_at: datetime) -> Read:
    state = ReadState.CARRIED
    return Read(id=uuid4(), run=run, number=1, state=state, read_at=read_at, **span._asdict())


def _votes(finding: Finding) -> list[Verdict]:
    return [verdict for verdict in vars(finding)["loaded_verdicts"] if not verdict.is_stale]


def _as_judged(finding: Finding) -> list[object]:
    return [len(_votes(finding)), *(getattr(finding, name) for name in JUDGED)]


def _bring_up_to_date(finding: Finding, run: Run, panel: int, do_votes_hold: bool) -> None:
    if not do_votes_hold:
        vars(finding)["loaded_verdicts"], finding.is_undecided = [], False
        finding.verification = Verification.UNVERIFIED
        finding.tier = str(finding.payload.get(run.brief.result.tier, ""))
        finding.severity = finding.severity and severity_in(finding.payload)
    finding.panel = max(panel, finding.panel) if _votes(finding) and panel else panel


def _copy(run: Run, findings: Sequence[Finding]) -> None:
    prefetch_related_objects(findings, "results")
    results = [result for finding in findings for result in finding.results.all()]
    verdicts = [verdict for finding in findings for verdict in _votes(finding)]
    copies = {finding.pk: uuid4() for finding in findings}
    said: list[Result | Verdict] = [*results, *verdicts]
    for row in said:
        assert row.finding_id
        row.pk, row.run, row.finding_id, row.agent = uuid4(), run, copies[row.finding_id], None
    for finding in findings:
        finding.pk, finding.run, finding.case, finding.carried = copies[finding.pk], run, None, True
        if finding.recheck:
            # Its key is the one that this run would give a recheck of the same case.
            finding.key, finding.recheck = finding.pk.hex, None
    Finding.objects.bulk_create(findings)
    Result.objects.bulk_create(results)
    Verdict.objects.bulk_create(verdicts)
    matching.attach(run.pk, list(copies.values()))


def _models(configs: Mapping[str, ModelConfig]) -> dict[str, str]:
    return {role: config.model for role, config in configs.items()}
