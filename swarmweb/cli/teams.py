"""`swarmweb team` and `swarmweb agent`."""

import ipaddress
import os
import secrets
from typing import Annotated, Any

import typer

from runs.errors import InputError
from runs.options import ARGUMENTS, ONLY_FOR_SWARMS, Group, RunOptions
from swarmweb.cli.flags import takes_run_options
from swarmweb.cli.run import DryRun, start
from swarmweb.listening import direct_url, find_address

team = typer.Typer(help="Run a team of agents.", no_args_is_help=True)
agent = typer.Typer(help="Run one agent, or serve it over HTTP.", no_args_is_help=True)

Task = Annotated[str, typer.Argument(help="What it is to do.")]
TypeName = Annotated[str, typer.Argument(metavar="TYPE", help="See `swarmweb catalog list`.")]
takes_team_options = takes_run_options(*Group, but=[*ARGUMENTS, *ONLY_FOR_SWARMS])
takes_served_options = takes_run_options(
    *Group,
    but=[*ARGUMENTS, *ONLY_FOR_SWARMS, "repo", "ref", "url", "empty", "unattended", "output"],
)


@team.command("run")
@takes_team_options
def run_team(
    given: dict[str, Any],
    name: Annotated[str, typer.Argument(help="See `swarmweb catalog list`.")],
    task: Task,
    dry_run: DryRun = False,
) -> None:
    """Run a team on a copy of the source. Its edits come back as changes.patch."""
    start(RunOptions.parse({"team": name, "task": task, **given}), dry_run)


@agent.command("run")
@takes_team_options
def run_agent(given: dict[str, Any], name: TypeName, task: Task, dry_run: DryRun = False) -> None:
    """Run one agent on a copy of the source. Its edits come back as changes.patch."""
    start(RunOptions.parse({"agent": name, "task": task, **given}), dry_run)


@agent.command()
@takes_served_options
def serve(
    given: dict[str, Any],
    name: TypeName,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8787,
    no_token: Annotated[
        bool, typer.Option("--no-token", help="On loopback, ask callers for no token.")
    ] = False,
) -> None:
    """Serve one agent over one folder. Its token is SWARMWEB_AGENT_TOKEN, or else a new one."""
    ip, port = find_address(host.strip(), port)
    if no_token and not ipaddress.ip_address(ip).is_loopback:
        raise InputError("--no-token is for loopback only. Leave it out, or leave out --host.")
    token = "" if no_token else os.environ.get("SWARMWEB_AGENT_TOKEN", "").strip()
    if not (token or no_token):
        typer.echo(f"Token: {(token := secrets.token_urlsafe(32))}")
    from swarmweb import home

    home.prepare()
    from runs.fleet.served_agent import ServedAgent, served_options
    from swarmweb.server import run_agent as serve_agent

    served = ServedAgent(served_options({"agent": name, **given}))
    serve_agent(served, token, ip, port, direct_url(host, port), typer.echo)
