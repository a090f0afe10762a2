"""The `swarmweb` command. Each command imports Django only when it runs, so --help is instant."""

import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from runs.errors import InputError
from swarmweb.cli import doctor, measure, run, runs, serve, users, worker

EXAMPLES = """\
Examples:

swarmweb serve

swarmweb run audit --path . --provider offline

swarmweb run audit --repo owner/name --provider doubleword --budget 5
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
    "Administer": [doctor.doctor, worker.worker],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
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
    try:
        app(prog_name="swarmweb")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
