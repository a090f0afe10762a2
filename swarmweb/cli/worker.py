from typing import Annotated

import typer


def worker(
    runs: Annotated[int, typer.Option(min=1, help="How many runs to work on at once.")] = 8,
    child: Annotated[bool, typer.Option("--child", hidden=True)] = False,
) -> None:
    """Carry out queued runs. `serve` includes one worker, and other machines can add more."""
    from swarmweb import home, processes

    if child:
        processes.end_with_parent()
    home.prepare()

    from swarmweb.worker import work

    if not child:
        typer.echo(f"Ready to drive up to {runs} runs at once. Ctrl-C stops.")
    raise typer.Exit(work(runs))
