"""The one way to start a run."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db import Error, transaction

from runs.cases.fixes import check_fixable
from runs.engine.catalog.briefs import Brief
from runs.errors import InputError
from runs.execution.delete import delete_run
from runs.execution.heartbeat import Heartbeat
from runs.execution.lease import Lease, LeaseLost, unowned
from runs.execution.prepare import Submission, freeze, prepare
from runs.execution.stopping import release
from runs.execution.wake import wake
from runs.models import Case, Run, Scope, User
from runs.models.secrets import encrypt
from runs.options import RunOptions
from runs.outages import outage_in, patiently
from runs.planning.plan import Plan
from runs.planning.planner import admit
from runs.sources.ingest import identify
from runs.sources.saved import remember_source, save_notes


def work_name(options: RunOptions, brief: Brief | None) -> str:
    return brief.name if brief else options.team or options.agent


def submit_run(
    work: RunOptions | Plan,
    user: User | None,
    *,
    in_terminal: bool = False,
    propose_budget: bool = False,
    shown: Plan | None = None,
    notes: Mapping[str, str] = {},
    fixing: Case | None = None,
) -> Run:
    """Queue a run, or raise InputError.

    Given options, it returns at once, and a worker prepares the run. A caller who must know now
    whether the source will do gives a plan from `plan_run`, and gets a prepared run.
    Options are held to the plan that was `shown` for them: to its budget and its files.
    """
    plan = work if isinstance(work, Plan) else None
    options = work.options if isinstance(work, Plan) else work
    proposed = shown.options.budget if shown and options.budget is None else None
    if proposed is not None:
        options = options.model_copy(update={"budget": proposed})
    brief, configs = admit(options, user)
    if fixing:
        check_fixable(fixing, options)
    checkout = plan.loaded.checkout if plan else identify(options, user)
    submission = Submission(
        home_id=settings.HOME_ID,
        user_id=user.pk if user else None,
        encrypted_repo=options.repo and encrypt(options.repo),
        propose_budget=propose_budget,
        shown_content=shown.content_digest if shown else "",
        notes=dict(notes),
        is_awaited=bool(plan),
    )
    run = Run(
        kind=options.kind,
        name=work_name(options, brief),
        user=user,
        fixing=fixing,
        proposed_budget=proposed,
        in_terminal=in_terminal,
        submission=submission.model_dump(),
    )
    freeze(run, options, brief, plan.configs if plan else configs, checkout.root)
    if plan:
        forget_abandoned()
    with transaction.atomic():
        run.source = remember_source(checkout)
        save_notes(run.source, notes)
        run.save()
        Scope.objects.create(run=run)
        # Claimed before any worker can see it.
        lease = Lease.claim(run.pk, in_terminal) if plan else None
    if lease:
        return _prepare_now(run, lease, plan)
    wake(run)
    return Run.objects.get(pk=run.pk)


def forget_abandoned() -> None:
    """Delete the half-stored runs of callers that died, or could not take them back."""
    abandoned = unowned().filter(submission__is_awaited=True)
    for pk in list(abandoned.values_list("pk", flat=True)):
        with transaction.atomic():
            if run := abandoned.locked().filter(pk=pk).first():
                delete_run(run, None)


def _prepare_now(run: Run, lease: Lease, plan: Plan | None) -> Run:
    try:
        with Heartbeat(lease):
            prepare(run, lease, plan)
        with transaction.atomic():
            release(lease, Run.Status.QUEUED)
            return Run.objects.get(pk=run.pk)
    except BaseException as error:
        # The caller gets the error in place of a run, so none may be left to start by itself.
        with suppress(Error, LeaseLost):
            withdraw = partial(_withdraw, run, lease)
            if run.in_terminal and outage_in(error):
                patiently(withdraw)
            else:
                # A request must be answered now. If this fails, `forget_abandoned` does it later.
                withdraw()
        if isinstance(error, LeaseLost):
            raise InputError(
                "Storing the source was held up for too long, and nothing was spent. Try again."
            ) from error
        raise


def _withdraw(run: Run, lease: Lease) -> None:
    # By itself, as it may fit on a disk where the deletion does not.
    lease.release(Run.Status.FAILED, "The source could not be stored, and nothing was spent.")
    delete_run(run, None)
