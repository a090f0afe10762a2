"""--incremental: what a run takes over from the previous one, in place of reading it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from runs.cases import matching
from runs.cases.rechecks import is_superseded, verdicts_hold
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
    earlier = carry.previous.findings.claimed().prefetch_related("results", "verdicts", "case")
    findings = [finding for finding in earlier if finding.path in carry.unchanged]
    # Asked last. Were it gone before all was read, its lines would be carried without findings.
    if not Run.objects.filter(pk=carry.previous.pk).exists():
        raise PreviousRunDeleted
    is_anything_new = not carry.unchanged.issuperset(workspace.paths)
    judged = [finding for finding in findings if is_anything_new and finding.votes]
    index = load_index(workspace) if judged else CodeIndex(workspace, {})
    callers = {finding.pk: caller_paths(finding.path, finding.line, index) for finding in judged}
    for spans in in_batches(carry.spans):
        with atomic(STAGE):
            Read.objects.bulk_create(_carried_read(run, span, read_at[span.path]) for span in spans)
    for batch in in_batches(findings):
        with atomic(STAGE):
            _carry_findings(run, carry, batch, workspace, callers)


def _carried_read(run: Run, span: Span, read_at: datetime) -> Read:
    state = ReadState.CARRIED
    return Read(id=uuid4(), run=run, number=1, state=state, read_at=read_at, **span._asdict())


def _carry_findings(
    run: Run,
    carry: Carry,
    findings: Sequence[Finding],
    workspace: Workspace,
    callers: Mapping[UUID, set[str]],
) -> None:
    options = run.options
    panel = options.verify_votes if run.brief.verify and options.verify else 0
    results, verdicts = [], []
    for finding in findings:
        own_results, own_verdicts = list(finding.results.all()), finding.votes
        holds = verdicts_hold(own_verdicts, carry.unchanged, callers.get(finding.pk, set()))
        if is_superseded(finding) or not holds:
            own_verdicts, finding.is_undecided = [], False
            finding.verification = Verification.UNVERIFIED
            finding.tier = str(finding.payload.get(run.brief.result.tier, ""))
            finding.severity = finding.severity and severity_in(finding.payload)
        finding.panel = max(panel, finding.panel) if own_verdicts and panel else panel
        finding.pk, finding.run, finding.case, finding.carried = uuid4(), run, None, True
        if finding.recheck:
            # Its key is the one that this run would give a recheck of the same case.
            finding.key, finding.recheck = finding.pk.hex, None
        if any(step["file"] not in carry.unchanged for step in finding.trace):
            finding.trace = [step.model_dump() for step in anchored(finding.trace, workspace)]
        rows: list[Result | Verdict] = [*own_results, *own_verdicts]
        for row in rows:
            row.pk, row.run, row.finding, row.agent = uuid4(), run, finding, None
        results += own_results
        verdicts += own_verdicts
    Finding.objects.bulk_create(findings)
    Result.objects.bulk_create(results)
    Verdict.objects.bulk_create(verdicts)
    matching.attach(run.pk, [finding.pk for finding in findings])


def _models(configs: Mapping[str, ModelConfig]) -> dict[str, str]:
    return {role: config.model for role, config in configs.items()}
