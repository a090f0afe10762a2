from typing import Annotated

import typer

COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


def doctor(
    providers: Annotated[
        bool,
        typer.Option(
            "--providers", help="Also test each stored provider, with one small paid call."
        ),
    ] = False,
) -> None:
    """Check the home, database, broker, git, sandbox, sign-on and providers, and suggest fixes."""
    from swarmweb.diagnostics import examine

    healthy = True
    for subject, (state, message) in examine(contact_providers=providers):
        healthy = healthy and state != "fault"
        typer.echo(f"{typer.style(f'{state:5}', fg=COLOURS[state])}  {subject:9}  {message}")
    raise typer.Exit(0 if healthy else 1)
