from typing import Annotated

import typer


def worker(
    runs: Annotated[int, typer.Option(min=1, help="How many runs to drive at once.")] = 8,
    child: Annotated[bool, typer.Option("--child", hidden=True)] = False,
) -> None:
    """Drive waiting runs. `serve` has a worker already; start more on other machines."""
    from swarmweb import home, processes

    if child:
        processes.end_with_parent()
    home.prepare()

    from swarmweb.worker import work

    if not child:
        typer.echo(f"Ready to drive up to {runs} runs at once. Ctrl-C stops.")
    raise typer.Exit(work(runs))
