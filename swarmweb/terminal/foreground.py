"""Drives a run from a terminal: progress, Ctrl-C, outputs and the exit status."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import typer
from django.db import Error, connections
from rich.live import Live

from runs.engine.code.workspace import Workspace
from runs.errors import InputError
from runs.execution import control, driver, questions
from runs.execution.obstacles import can_resume_help, rounds_used_up
from runs.execution.resume_plan import plan_resume
from runs.execution.submit import submit_run, work_name
from runs.models import Run
from runs.options import RunOptions, options_of
from runs.outages import outage_in, patiently
from runs.planning.plan import Plan
from runs.planning.planner import plan_run
from runs.reporting.findings import failing
from runs.reporting.invisible import spell_out
from runs.reporting.masking import Mask
from runs.reporting.outputs import write_outputs
from runs.sources.indexing import ParsingAhead
from runs.sources.ingest import output_name
from runs.sources.output_folder import refuse_links
from swarmweb.cli.runs import find_run
from swarmweb.terminal import display
from swarmweb.terminal.display import err, out
from swarmweb.terminal.escapes import printable
from swarmweb.terminal.progress import progress_of

REFRESH_SECONDS = 0.5
# Without a terminal, such as in CI, progress is a line now and then.
LOG_SECONDS = 10
EXIT_STATUS: dict[str, int] = {Run.Status.COMPLETE: 0, Run.Status.FAILED: 1}
EXIT_INCOMPLETE = 3
EXIT_FINDINGS = 4


def start(options: RunOptions, dry_run: bool) -> int:
    if "unattended" in options_of(options.kind) and not sys.stdin.isatty():
        options = options.model_copy(update={"unattended": True})
    if dry_run:
        display.show_plan(patiently(lambda: plan_run(options, None, needs_keys=False)))
        return 0
    with closing(ParsingAhead()) as ahead:
        plan = patiently(lambda: plan_run(options, None, ahead=ahead))
        return _see_through(_submit(plan, options), options.output, plan.workspace)


def _submit(plan: Plan, options: RunOptions) -> Run:
    folder = output_name(work_name(options, plan.brief), plan.loaded.checkout.name)
    refuse_links(Path(options.output, folder), options.path)
    run = patiently(lambda: submit_run(plan, None, in_terminal=True))
    title = patiently(lambda: progress_of(run).title(plan))
    err.print(printable(f"Run {run.pk}: {title}."))
    if plan.destinations:
        err.print(printable(f"Sent to {run.main_model.model} at {', '.join(plan.destinations)}."))
    for notice in plan.notices:
        err.print(printable(notice))
    return run


def resume(
    number: int | None,
    given: dict[str, Any],
    no_budget: bool,
    more_rounds: int | None,
    dry_run: bool,
    output: str | None,
) -> int:
    run = find_run(number, status__in=[*Run.RESUMABLE, *Run.ACTIVE], pruned_at=None)
    plan = patiently(lambda: plan_resume(run, None, given, no_budget, more_rounds))
    for line in (*plan.changes, *plan.warnings):
        (out if dry_run else err).print(printable(str(line)))
    if dry_run:
        if not plan.changes:
            out.print(f"Run {run.pk} would go on with the same models, address and prices.")
        return 0
    if run.is_owned:
        err.print(f"Run {run.pk} has an owner. Waiting to see whether it is alive.")
        expiry = run.lease_expires
        while run.is_owned and run.lease_expires == expiry:
            time.sleep(0.1)
            patiently(run.refresh_from_db)
    take_up = partial(
        control.resume,
        run,
        None,
        in_terminal=True,
        no_budget=no_budget,
        more_rounds=more_rounds,
        seen=plan.digest,
        **given,
    )
    patiently(take_up)
    return _see_through(run, output or run.options.output)


def _see_through(run: Run, output: str, workspace: Workspace | None = None) -> int:
    try:
        attend(run, workspace)
        patiently(lambda: _answer_until_it_stops(run))
        return patiently(lambda: conclude(run, output))
    except Error as error:
        error.add_note(
            f"What was stored is kept: `swarmweb resume {run.pk}` continues the run, "
            f"and `swarmweb report {run.pk} -o FOLDER` writes its outputs."
        )
        raise


def attend(run: Run, workspace: Workspace | None = None) -> None:
    """Drive the run on another thread, and show it from this one until it stops."""
    stop = threading.Event()
    signals: list[int] = []

    def drive() -> None:
        try:
            patiently(lambda: driver.drive(run.pk, stop, True, workspace), stop)
        finally:
            connections.close_all()

    handlers = {
        number: signal.signal(number, lambda number, frame: signals.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        with ThreadPoolExecutor(1) as thread:
            driven = thread.submit(drive)
            try:
                _watch(run, driven, signals, stop)
            finally:
                stop.set()
            driven.result()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    patiently(run.refresh_from_db, stop if signals else None)


def _answer_until_it_stops(run: Run) -> None:
    """Ctrl-C leaves it waiting, to be answered later here or in the browser."""
    with suppress(typer.Abort):
        while run.status == Run.Status.WAITING and sys.stdin.isatty():
            mask = Mask(run)
            for question in questions.unanswered().filter(run=run):
                wish = f"wants to use {question.tool}" if question.tool else "asks"
                name, asked = mask([question.agent.name, question.text])
                shown = spell_out(asked) if question.tool else asked
                err.print(printable(f"\n{name} {wish}:\n{shown}"))
                approves = bool(question.tool) and typer.confirm("Allow it?", err=True)
                text = "" if question.tool else typer.prompt("Answer", err=True)
                patiently(
                    partial(questions.answer, question, None, text, approves, in_terminal=True)
                )
            attend(run)


def conclude(run: Run, output: str) -> int:
    progress_of(run).show_outcome()
    out.print(f"Outputs  {write_outputs(run, output)}")
    if run.status != Run.Status.COMPLETE and Run.objects.filter(pk=run.previous_id or 0).exists():
        again = f"swarmweb report {run.previous_id} -o FOLDER"
        out.print(f"They are partial. The previous run's are still stored: {again}")
    if rounds_used_up(run):
        out.print(f"Continue with: swarmweb resume {run.pk} --more-rounds 1")
    elif run.status == Run.Status.WAITING or can_resume_help(run):
        out.print(f"Continue with: swarmweb resume {run.pk}")
    if met := failing(run):
        out.print(f"Findings that meet --fail-on {run.options.fail_on}: {len(met):,}")
        return EXIT_FINDINGS
    return EXIT_STATUS.get(run.status, EXIT_INCOMPLETE)


def _watch(run: Run, driven: Future[None], signals: list[int], stop: threading.Event) -> None:
    is_pausing, has_asked, shown = False, False, time.monotonic()
    progress = None
    with Live(console=err, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        while not wait([driven], timeout=0.1).done:
            if signals and not is_pausing:
                is_pausing = True
                err.print("Pausing when the calls in flight are answered. Ctrl-C again drops them.")
            with _unless_database_fails():
                if is_pausing and not has_asked:
                    with suppress(InputError):
                        control.pause(run, None)
                    has_asked = True
            if signals and signals != [signal.SIGINT]:
                stop.set()
            with _unless_database_fails():
                progress = progress or progress_of(run)
                progress.catch_up()
                if time.monotonic() - shown > (REFRESH_SECONDS if err.is_terminal else LOG_SECONDS):
                    shown = time.monotonic()
                    run.refresh_from_db()
                    if err.is_terminal:
                        live.update(progress.live_view(), refresh=True)
                    else:
                        err.print(progress.status_line())
    with _unless_database_fails():
        (progress or progress_of(run)).catch_up()


@contextmanager
def _unless_database_fails() -> Iterator[None]:
    """The driver meets the same outage, and tells of it. It must not be stopped for a display."""
    try:
        yield
    except Error as error:
        if not outage_in(error):
            raise
        connections.close_all()
