"""`swarmweb run` and `swarmweb resume`."""

from typing import Annotated, Any

import typer

from runs.options import ONLY_FOR_TEAMS, OPTIONS, Group, RunOptions
from swarmweb.cli.flags import takes_run_options
from swarmweb.cli.runs import RunNumber

BriefName = Annotated[str, typer.Argument(help="A brief's name, such as audit, or its TOML file.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the plan, and spend nothing.")]


@takes_run_options(*Group, but=["brief", *ONLY_FOR_TEAMS])
def run(
    given: dict[str, Any],
    brief: BriefName,
    dry_run: DryRun = False,
) -> None:
    """Run a swarm in this terminal. It needs no server, and the run also appears in the web app.

    Exit status: 0 complete, 1 failed, 2 wrong input, 3 incomplete, 4 --fail-on was met.
    """
    start(RunOptions.parse({"brief": brief, **given}), dry_run)


def start(options: RunOptions, dry_run: bool) -> None:
    from swarmweb import home

    home.prepare()
    from swarmweb.terminal import foreground

    raise typer.Exit(foreground.start(options, dry_run))


@takes_run_options(Group.MODEL, Group.MONEY, but=["reasoning_effort", "temperature", "background"])
def resume(
    given: dict[str, Any],
    number: RunNumber = None,
    no_budget: Annotated[bool, typer.Option("--no-budget", help="Drop the dollar cap.")] = False,
    more_rounds: Annotated[
        int | None, typer.Option(help="Give a team whose loop ran out this many more rounds.")
    ] = None,
    max_rounds: Annotated[int | None, typer.Option(help=OPTIONS["max_rounds"].help)] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what would change, and leave the run alone.")
    ] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="Another folder for the outputs.")
    ] = None,
) -> None:
    """Continue a paused, interrupted or incomplete run. No stored reply is paid for again.

    It uses its provider's current settings, or the provider that you name, and prints what
    changes. What the run has already spent counts towards a new cap.
    """
    from swarmweb import home

    home.prepare()
    from swarmweb.terminal import foreground

    given |= {"max_rounds": max_rounds}
    raise typer.Exit(foreground.resume(number, given, no_budget, more_rounds, dry_run, output))
