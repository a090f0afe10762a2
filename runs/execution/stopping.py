"""How a run stops. Whoever stops it, `run_stopped` is told, once, in the same transaction."""

from functools import partial

from django.db import transaction
from django.utils import timezone

from runs.engine.agent.limiter import Cause, Halt
from runs.engine.agent.records import ToolState
from runs.execution import notifications
from runs.execution.events import announce
from runs.execution.lease import Lease
from runs.execution.pipelines import pipeline_for
from runs.execution.prepare import discard_preparation
from runs.execution.remote_requests import cancel_remote_requests
from runs.execution.wake import wake
from runs.models import Question, Run

PAUSED = "Paused on request."
CANCELLED = "Cancelled on request."
NEVER_ANSWERED = "Error: The run was cancelled before anyone answered."

ASKED: dict[str, Halt] = {
    Run.Desired.PAUSE: Halt(Cause.PAUSE, PAUSED),
    Run.Desired.CANCEL: Halt(Cause.CANCEL, CANCELLED),
}
STATUS_AFTER = {
    Cause.PAUSE: Run.Status.PAUSED,
    Cause.CANCEL: Run.Status.CANCELLED,
    Cause.SHUTDOWN: Run.Status.QUEUED,
    Cause.PROVIDER: Run.Status.PAUSED,
    Cause.CRASH: Run.Status.FAILED,
}


def run_stopped(run: Run) -> None:
    """The one hook for all that follows when a run ends, pauses or waits for a person."""
    if run.is_prepared:
        pipeline_for(run).on_stop()
    else:
        discard_preparation(run)
    notifications.notify_of_stop(run, was_asked_for=run.reason == PAUSED)
    if run.status == Run.Status.CANCELLED:
        if run.submission:
            # It will never clone, so it has no more use for a token.
            run.submission["encrypted_repo"] = ""
            run.save(update_fields=["submission"])
        _stop_waiting(run)
        transaction.on_commit(partial(cancel_remote_requests, run))


def _stop_waiting(run: Run) -> None:
    """Nobody can answer a cancelled run."""
    waiting = run.toolcalls.filter(state=ToolState.WAITING)
    if agents := set(waiting.values_list("agent_id", flat=True)):
        waiting.update(state=ToolState.FAILED, result=NEVER_ANSWERED, finished_at=timezone.now())
        announce(run.pk, [f"agent:{agent}" for agent in agents])


@transaction.atomic
def release(lease: Lease, status: Run.Status, reason: str = "") -> None:
    """Give the run up, as its owner."""
    lease.renew()
    # Whoever asked for a stop just as the owner was leaving must still get it.
    if status in (Run.Status.QUEUED, Run.Status.WAITING) and (halt := ASKED.get(lease.desired())):
        status, reason = STATUS_AFTER[halt.cause], halt.reason
    # An answer may have come while other agents were still at work.
    questions = Question.objects.filter(run_id=lease.run_id, is_answered=False)
    if status == Run.Status.WAITING and not questions.exists():
        status, reason = Run.Status.QUEUED, ""
    lease.release(status, reason)
    run = Run.objects.get(pk=lease.run_id)
    if run.is_active:
        wake(run)
    else:
        run_stopped(run)
