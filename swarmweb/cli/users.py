from enum import StrEnum
from typing import Annotated

import typer

app = typer.Typer(help="Add accounts, and help people to sign in.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The user's name.")]


class RoleName(StrEnum):
    """The roles again, because --help must not wait for Django."""

    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"


@app.command()
def add(
    name: Name,
    role: Annotated[RoleName, typer.Option(case_sensitive=False)] = RoleName.MEMBER,
) -> None:
    """Add a user, and print a link that signs them in once."""
    from swarmweb import home

    home.prepare()
    from runs.accounts import users

    typer.echo(users.sign_in_link(users.add_user(name, role.value)))


@app.command()
def link(
    name: Annotated[str | None, typer.Argument(help="By default, the first admin.")] = None,
) -> None:
    """Print a link that signs a user in once, within an hour."""
    from swarmweb import home

    home.prepare()
    from runs.accounts import users

    user = users.find_user(name) if name else users.first_admin()
    typer.echo(users.sign_in_link(user))


@app.command()
def password(name: Name) -> None:
    """Set a user's password, which signs them out everywhere and revokes their API tokens."""
    from swarmweb import home

    home.prepare()
    from runs.accounts import users

    user = users.find_user(name)
    users.set_password(user, typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    typer.echo(f"Set the password of {user}.")
