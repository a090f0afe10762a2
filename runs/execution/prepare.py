"""Takes a submitted run to where it can be played: its source stored, and its plan frozen."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from pydantic import BaseModel

from runs.cases import triage
from runs.cases.concealing import conceal_earlier_cases
from runs.cases.locating import cases_at_base
from runs.cases.sharing import hand_over
from runs.engine.agent.model_config import ModelConfig
from runs.engine.catalog.briefs import Brief
from runs.engine.code.git import Checkpoint
from runs.engine.code.origin import path_option
from runs.engine.code.spans import count_lines
from runs.engine.code.workspace import Workspace
from runs.errors import InputError
from runs.execution.events import announce
from runs.execution.lease import Lease
from runs.execution.pipelines import pipeline_for
from runs.models import Run, Scope, User
from runs.models.secrets import decrypt, encrypt
from runs.options import RunOptions
from runs.planning.incremental import PreviousRunDeleted
from runs.planning.plan import Plan
from runs.planning.planner import make_plan, plan_run
from runs.providers.model_configs import require_keys
from runs.sources.batches import Atomic, TurnTaking
from runs.sources.indexing import ParsingAhead
from runs.sources.saved import forget_if_unused, remember_source, save_notes
from runs.sources.secrets import load_secrets
from runs.sources.snapshots import free_snapshot, store_snapshot


class Submission(BaseModel):
    """What preparing a run needs beyond its options. It is dropped afterwards."""

    # Only the machine that was asked is sure to have the folder, or git's credentials.
    home_id: str
    # Whose rights it is prepared with: whoever launched it, unless `resubmitted` changed that.
    user_id: int | None
    # The address as it was given, which may hold a token.
    encrypted_repo: str = ""
    # With no budget, the run gets the plan's proposal.
    propose_budget: bool = False
    # The `content_digest` of the plan that its user was shown, if there was one.
    shown_content: str = ""
    # New notes for its source, by the source's identity.
    notes: dict[str, str] = {}
    # Its caller prepares it, and has been told of no run yet. If the caller fails, it is dropped.
    is_awaited: bool = False


def can_prepare_here(run: Run) -> bool:
    if run.is_prepared:
        return True
    submission = Submission.model_validate(run.submission)
    return submission.home_id == settings.HOME_ID and not submission.is_awaited


def resubmitted(run: Run, user: User | None) -> dict[str, Any] | None:
    """An unprepared run's submission once it is resumed, which gains neither user any right."""
    if run.is_prepared:
        return None
    members = [one for one in (user, run.user) if one and not one.is_admin]
    bound_by = members[0] if members else user
    changes = {"home_id": settings.HOME_ID, "user_id": bound_by and bound_by.pk}
    # Whoever resumes it takes the source as it now stands.
    changes |= {"shown_content": "", "is_awaited": False}
    if user in members and user != run.user:
        # The frozen address has no token.
        changes["encrypted_repo"] = run.options.repo and encrypt(run.options.repo)
    return Submission.model_validate(run.submission).model_dump() | changes


def prepare(
    run: Run,
    lease: Lease,
    plan: Plan | None = None,
    checkpoint: Checkpoint = lambda: None,
    ahead: ParsingAhead | None = None,
) -> Workspace:
    """The caller keeps the lease alive. Without a plan, the source is read or cloned here."""

    turns = TurnTaking()

    @contextmanager
    def atomic(stage: str) -> Iterator[None]:
        checkpoint()
        with turns.atomic():
            lease.renew(stage=stage)
            announce(run.pk)
            yield

    submission = Submission.model_validate(run.submission)
    if plan is None:
        with atomic("cloning" if run.options.repo else "reading the source"):
            repo = submission.encrypted_repo and decrypt(submission.encrypted_repo)
            options = run.options.model_copy(update={"repo": repo})
        user = User.objects.filter(pk=submission.user_id or 0).first()
        plan = plan_run(options, user, checkpoint=checkpoint, ahead=ahead)
        if submission.shown_content not in ("", plan.content_digest):
            raise InputError(
                "The source changed after its plan was shown, so nothing was spent. Run again "
                "shows the new plan, and Resume reads the source as it is now, with the same caps."
            )
    while True:
        try:
            _store(run, plan, submission, atomic)
        except PreviousRunDeleted:
            plan = replace(make_plan(plan.options, plan.loaded), team_inputs=plan.team_inputs)
        else:
            return plan.workspace


def discard_preparation(run: Run) -> None:
    """Drop what an attempt left that did not reach its end. Call it in a transaction."""
    if snapshot := run.snapshot:
        hand_over(run.own_findings.all())
        for rows in (run.sightings, run.own_findings, run.reads):
            rows.all().delete()
        run.snapshot, run.previous = None, None
        run.save(update_fields=["snapshot", "previous"])
        free_snapshot(snapshot)


def freeze(
    run: Run, options: RunOptions, brief: Brief | None, configs: dict[str, ModelConfig], root: Path
) -> None:
    """Set the run's options so that they mean the same from any folder, and hold no secret."""
    changes = {}
    if options.path:
        changes["path"] = path_option(root)
    if run.in_terminal:
        changes["output"] = str(Path(options.output).expanduser().resolve())
    run.frozen_options = options.shareable().model_copy(update=changes).model_dump(mode="json")
    run.frozen_brief = brief.model_dump(mode="json") if brief else {}
    run.frozen_cards = {n: c.model_dump(mode="json") for n, c in require_keys(configs).items()}


def _store(run: Run, plan: Plan, submission: Submission, atomic: Atomic) -> None:
    checkout, changes = plan.loaded.checkout, plan.loaded.changes
    if submission.propose_budget and plan.options.budget is None:
        plan = plan.with_proposed_budget()
        run.proposed_budget = plan.options.budget
    freeze(run, plan.options, plan.brief, plan.configs, checkout.root)
    with atomic("planning"):
        discard_preparation(run)
    with atomic("planning"):
        _link(run, plan, submission)
    store_snapshot(run, plan.loaded.workspace, checkout.commit, atomic)
    plan.loaded.scan.store()
    with atomic("planning"):
        Scope.objects.filter(run=run).update(secrets=plan.loaded.scan.secrets)
    conceal_earlier_cases(run.source)
    pipeline_for(run).prepare(plan, atomic)
    details = {
        "frozen_commission": plan.team_inputs.model_dump(mode="json"),
        "notes": run.source.notes,
        "dismissals": triage.dismissals(run.source, run.name),
        "notices": plan.notices,
        "system_notes": _notes_of(plan.carry.previous) if plan.carry else "",
        "lines_total": plan.lines,
        "left_out": plan.left_out_counts,
        "lines_read": count_lines(plan.carry.spans) if plan.carry else 0,
        "source_tokens": plan.source_bytes // 4,
    }
    at_base = cases_at_base(run, changes) if changes else []
    with atomic(""):
        Scope.objects.filter(run=run).update(
            ranges=plan.scope.spans,
            left_out=plan.scope.left_out,
            changed=changes.lines if changes else [],
            cases_at_base=at_base,
            frozen_import=plan.imported.model_dump(mode="json") if plan.imported else {},
        )
        Run.objects.filter(pk=run.pk).update(submission=None, **details)


def _notes_of(previous: Run) -> str:
    """They may quote a secret that has since left the source, which only that run can find."""
    return previous.system_notes and load_secrets(previous).conceal(previous.system_notes)


def _link(run: Run, plan: Plan, submission: Submission) -> None:
    """Tie the run to its source as the clone revealed it, and to its previous run."""
    named, run.source, run.previous = (
        run.source,
        remember_source(plan.loaded.checkout),
        plan.previous,
    )
    save_notes(run.source, submission.notes)
    frozen = ["frozen_options", "frozen_brief", "frozen_cards"]
    run.save(update_fields=["source", "previous", "proposed_budget", *frozen])
    if named != run.source:
        forget_if_unused(named)
