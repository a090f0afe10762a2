"""The `swarmweb` command. Each command imports Django only when it runs, so --help is instant."""

import errno
import gc
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from runs.errors import InputError
from swarmweb.cli import (
    catalog,
    doctor,
    fleet,
    measure,
    prune,
    run,
    runs,
    serve,
    teams,
    users,
    worker,
)
from swarmweb.terminal.escapes import printable

EXAMPLES = """\
Examples:

swarmweb serve

swarmweb run audit --path . --provider offline

swarmweb run audit --repo owner/name --provider doubleword --budget 5

swarmweb team run programming "Add a --json flag" --path .
"""

app = typer.Typer(
    help="Point a self-designing swarm of LLM agents at a repository.",
    epilog=EXAMPLES,
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks can show local variables, and keys with them.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

PANELS: dict[str, list[Callable[..., None]]] = {
    "Start": [serve.serve, run.run],
    "Runs": [runs.runs, runs.report, run.resume, runs.pause, runs.cancel],
    "Measure": [measure.compare, measure.score],
    "Administer": [doctor.doctor, worker.worker, prune.prune],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
for name, group in {
    "team": teams.team,
    "agent": teams.agent,
    "catalog": catalog.app,
    "fleet": fleet.app,
}.items():
    app.add_typer(group, name=name, rich_help_panel="Teams")
app.add_typer(users.app, name="users", rich_help_panel="Administer")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"swarmweb {version('swarmweb')}")
        raise typer.Exit


@app.callback()
def _global_options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # By default the collector runs so often that it takes a fifth of the time to start.
    gc.set_threshold(50_000)
    try:
        app(prog_name="swarmweb")
    except InputError as error:
        typer.echo(printable(f"Error: {error}"), err=True)
        sys.exit(2)
    except Exception as error:
        if not (words := _explain(error)):
            raise
        notes = getattr(error, "__notes__", [])
        typer.echo(printable(" ".join(["Error:", words, *notes])), err=True)
        sys.exit(1)


def _explain(error: Exception) -> str:
    """Words for a failure of the database or the disk. A fault of ours keeps its traceback."""
    from runs.outages import outage_in

    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"A disk is full ({error}). Make room on it, then try again."
    return str(outage_in(error) or "")
