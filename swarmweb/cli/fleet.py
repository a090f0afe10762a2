"""`swarmweb fleet`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from swarmweb.cli.teams import TypeName, takes_served_options

app = typer.Typer(help="Keep served agents alive.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The member's name.")]


def _prepare() -> None:
    from swarmweb import home

    home.prepare()


@app.command()
@takes_served_options
def add(given: dict[str, Any], name: Name, agent_type: TypeName) -> None:
    """Add a member, which is at once a remote type of that name. `up` starts it."""
    _prepare()
    from runs.fleet import members
    from runs.fleet.served_agent import served_options

    member = members.add(name, served_options({"agent": agent_type, **given}))
    typer.echo(f"Added {member} at {member.url}. Start it with: swarmweb fleet up")


@app.command()
def remove(name: Name) -> None:
    """Stop a member and forget it."""
    _prepare()
    from runs.fleet import members

    members.remove(members.find(name))


@app.command()
def up() -> None:
    """Start every member, the failed ones too. They get this shell's environment."""
    _prepare()
    from runs.fleet import supervisor
    from runs.models import FleetMember

    supervisor.up(FleetMember.objects.all())
    status()


@app.command()
def down() -> None:
    """Stop every member, and the supervisor."""
    _prepare()
    from runs.fleet import supervisor

    supervisor.down()


@app.command()
def status() -> None:
    """Check each member's health."""
    _prepare()
    from runs.fleet import members

    lines = [f"{m.name:<20} {state:<14} {m.url}" for m, state in members.states()]
    typer.echo("\n".join(lines) or "The fleet has no members. See: swarmweb fleet add --help")


@app.command()
def logs(name: Name) -> None:
    """Print the end of a member's log."""
    _prepare()
    from runs.fleet import members
    from runs.fleet.supervisor import log_of
    from swarmweb.terminal.escapes import printable

    typer.echo(printable(log_of(members.find(name))), nl=False)


@app.command()
def token(name: Name) -> None:
    """Print a member's token, for a script that calls it."""
    _prepare()
    from runs.fleet import members

    typer.echo(members.find(name).token)


@app.command()
def export(
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.")] = Path("systemd"),
) -> None:
    """Write a systemd unit for each member, to use in place of `up`."""
    _prepare()
    from runs.fleet.supervisor import systemd_unit
    from runs.models import FleetMember
    from runs.reporting.outputs import write_files

    units = {f"swarmweb-{m.name}.service": systemd_unit(m) for m in FleetMember.objects.all()}
    typer.echo(f"Units in {write_files(output, units)}: {', '.join(units) or 'none'}")


@app.command(hidden=True)
def member(name: Name) -> None:
    """What the supervisor runs."""
    _prepare()
    from runs.fleet import members
    from runs.options import RunOptions
    from swarmweb.server import run_agent

    found = members.find(name)
    run_agent(RunOptions.parse(found.options), found.token, "127.0.0.1", found.port, found.url)
