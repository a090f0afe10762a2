"""`swarmweb compare` and `swarmweb score`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from runs.errors import InputError
from runs.options import ONLY_FOR_TEAMS, Group, RunOptions
from swarmweb.cli.flags import takes_run_options
from swarmweb.cli.run import BriefName, DryRun
from swarmweb.cli.runs import RunNumber, find_run


@takes_run_options(
    *Group, but=["brief", "incremental", "fail_on", "baseline", "findings", *ONLY_FOR_TEAMS]
)
def compare(
    given: dict[str, Any],
    brief: BriefName,
    variant: Annotated[
        list[str] | None,
        typer.Option(help="Options that differ, such as model=a or solo,model=b. Repeat it."),
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Run several variants of a swarm on the same files, under one budget, and compare them.

    Without --variant, it compares the realtime and flex service tiers.
    """
    from swarmweb import home

    options = RunOptions.parse({"brief": brief, **given})
    home.prepare()
    from swarmweb.terminal import comparing

    raise typer.Exit(comparing.compare(options, variant or [], dry_run))


def score(
    number: RunNumber = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            help="A JSON or CSV file of known flaws. By default, triage decisions are used."
        ),
    ] = None,
    distance: Annotated[
        int, typer.Option(min=0, help="How many lines a finding may be from its label.")
    ] = 3,
) -> None:
    """Show a run's precision, recall and cost per true finding, and list its misses."""
    run = find_run(number, kind="swarm")
    from runs.reporting.labels import labels_from_triage, read_labels
    from runs.reporting.scoring import scores
    from swarmweb.terminal import display

    if not run.frozen_brief.get("anchor"):
        raise InputError(f"Run {run.pk}'s results have no lines to match. Score another run.")
    known = read_labels(labels) if labels else labels_from_triage(run)
    display.show_scores(run, scores(run, known, distance), len(known), distance)
