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
    """Add a member, and a remote type of the same name that calls it. Start it with `up`."""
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

    supervisor.start(FleetMember.objects.all())
    status()


@app.command()
def restart(name: Name) -> None:
    """Start or restart one member, and leave the others as they are."""
    _prepare()
    from runs.fleet import members, supervisor

    supervisor.restart(members.find(name))
    status()


@app.command()
def budget(
    name: Name,
    dollars: Annotated[str, typer.Option("--budget", help="Dollars, or none.")] = "",
    tokens: Annotated[str, typer.Option("--max-tokens", help="Tokens, or none.")] = "",
) -> None:
    """Show what a member has spent, and change its caps from its next turn on."""
    _prepare()
    from runs.fleet import members
    from runs.fleet.allowance import CAPS, Allowance
    from runs.options import RunOptions

    found = members.find(name)
    if dollars or tokens:
        given = zip(CAPS, (dollars, tokens), strict=True)
        caps = {cap: value or found.options.get(cap) for cap, value in given}
        members.set_caps(found, {cap: value for cap, value in caps.items() if value != "none"})
    typer.echo(f"{found} has spent {Allowance.of(RunOptions.parse(found.options))}.")


@app.command()
def down() -> None:
    """Stop every member, and the supervisor."""
    _prepare()
    from runs.fleet import supervisor

    supervisor.down()


@app.command()
def status() -> None:
    """Say whether each member can take a task, and if not, why."""
    _prepare()
    from runs.fleet import health

    lines = [
        f"{h.member.name:<20} {h.state:<14} {h.member.url}  spent {h.allowance}. {h.reason}".strip()
        for h in health.check_all()
    ]
    typer.echo("\n".join(lines) or "The fleet has no members. See: swarmweb fleet add --help")


@app.command()
def logs(name: Name) -> None:
    """Print the end of a member's log."""
    _prepare()
    from runs.fleet import members
    from runs.fleet.logs import tail
    from swarmweb.terminal.escapes import printable

    typer.echo(printable(tail(members.find(name))), nl=False)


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
    from swarmweb.agent_server.member import serve

    serve(members.find(name))


@app.command(hidden=True)
def watch() -> None:
    """What the supervisor runs beside the members."""
    _prepare()
    from runs.fleet import watchdog

    watchdog.watch()
