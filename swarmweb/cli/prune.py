"""`swarmweb prune`."""

from typing import TYPE_CHECKING, Annotated

import typer

from runs.errors import InputError
from swarmweb.terminal.escapes import printable

if TYPE_CHECKING:
    from runs.storage.pruning import Pruned

MAX_RUNS_LISTED = 10


def prune(
    older_than: Annotated[
        int,
        typer.Option(
            metavar="DAYS", min=0, max=36500, help="Prune runs that ended over this many days ago."
        ),
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and drop nothing.")
    ] = False,
) -> None:
    """Drop old runs' transcripts and snapshots for good. Findings, cases and spend stay."""
    from swarmweb import home

    home.prepare()
    from django.db import DatabaseError

    from runs.storage import disk, pruning

    if dry_run:
        _show(pruned := pruning.preview(older_than), "Would prune", "Would drop")
        typer.echo(f"That would free about {_size(pruned.size)}. Nothing was changed.")
        return
    before = disk.size()
    try:
        _show(pruned := pruning.prune(older_than), "Pruned", "Dropped")
        shortfall = disk.give_back(may_take_long=True)
    except DatabaseError as error:
        raise InputError(
            f"Pruning stopped: {str(error).strip()}. Once the database can be written, run the "
            "command again. It goes on where it stopped."
        ) from error
    after = disk.size()
    back = max(0, before - after)
    typer.echo(f"Gave {_size(back)} ({back:,} bytes) back. The database now takes {_size(after)}.")
    if shortfall:
        typer.echo(shortfall)
    for source, cause in pruned.failures.items():
        typer.echo(printable(f"Error: Cannot finish pruning {source}: {cause}"), err=True)
    raise typer.Exit(1 if pruned.failures else 0)


def _show(pruned: "Pruned", prune: str, drop: str) -> None:
    from runs.reporting.wording import counted

    typer.echo(f"{prune} {counted(sum(map(len, pruned.runs.values())), 'run')}.")
    for source, numbers in pruned.runs.items():
        listed = ", ".join(f"#{number}" for number in numbers[:MAX_RUNS_LISTED])
        if rest := numbers[MAX_RUNS_LISTED:]:
            listed += f" and {len(rest):,} more, up to #{rest[-1]}"
        typer.echo(printable(f"  {source}: {listed}"))
    if pruned.snapshots:
        files, snapshots = counted(pruned.files, "file"), counted(pruned.snapshots, "snapshot")
        typer.echo(f"{drop} {files} from {snapshots}.")
    if pruned.deliveries:
        typer.echo(f"{drop} the record of {counted(pruned.deliveries, 'sent message')}.")
    if pruned.staying:
        typer.echo("Old runs that stay whole:")
    for why, count in pruned.staying.most_common():
        typer.echo(f"  {why.capitalize()}: {count:,}")


def _size(count: int) -> str:
    from django.template.defaultfilters import filesizeformat

    return filesizeformat(count).replace("\xa0", " ")
