"""The commands that look at stored runs, or stop them."""

from typing import TYPE_CHECKING, Annotated

import typer

from runs.errors import InputError

if TYPE_CHECKING:
    from runs.models import Run

RunNumber = Annotated[
    int | None, typer.Argument(metavar="[RUN]", help="The run's number; the latest by default.")
]


def find_run(number: int | None, **if_unnamed: object) -> "Run":
    """The run with this number, or else the latest that matches the filter."""
    from swarmweb import home

    home.prepare()
    from runs.models import Run

    where = if_unnamed if number is None else {"pk": number}
    if run := Run.objects.filter(**where).first():
        return run
    missing = "There is no such run" if where else "There are no runs yet"
    raise InputError(f"{missing}. `swarmweb runs` lists them, and `swarmweb run` starts one.")


def runs(limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20) -> None:
    """List the latest runs."""
    from swarmweb import home

    home.prepare()
    from swarmweb.terminal import display

    display.show_runs(limit)


def report(
    number: RunNumber = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="Write all its output files to this folder instead."),
    ] = None,
) -> None:
    """Print a run's report."""
    run = find_run(number)
    from runs.reporting.outputs import report_of, write_outputs
    from swarmweb.terminal.escapes import printable

    if output:
        typer.echo(write_outputs(run, output))
    else:
        typer.echo(printable(report_of(run)), nl=False)


def pause(number: RunNumber = None) -> None:
    """Pause a run, wherever it is running. The replies in flight are stored first."""
    run = find_run(number, status__in=["queued", "running"])
    from runs.execution import control

    control.pause(run, None)
    typer.echo(f"Run {run.pk} is pausing. Continue it with: swarmweb resume {run.pk}")


def cancel(number: RunNumber = None) -> None:
    """End a run for good. What it has found is kept."""
    run = find_run(number, status__in=["queued", "running", "paused", "waiting"])
    from runs.execution import control

    control.cancel(run, None)
    typer.echo(f"Run {run.pk} is cancelled.")
