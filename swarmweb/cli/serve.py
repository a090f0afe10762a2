import os
from contextlib import ExitStack
from typing import Annotated

import typer

from swarmweb.listening import direct_url, find_address, plain_http_warning


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    browser: Annotated[bool, typer.Option(help="Open the sign-in link in a browser.")] = True,
) -> None:
    """Start the web app and a worker, and print a sign-in link."""
    ip, port = find_address(host.strip(), port)
    if not os.environ.get("SWARMWEB_URL", "").strip():
        os.environ["SWARMWEB_URL"] = direct_url(host.strip(), port)

    from swarmweb import home

    home.prepare()

    from django.conf import settings

    from runs.accounts import users
    from runs.site_address import remember_address
    from swarmweb import server
    from swarmweb.opening import opened_in_browser

    def announce() -> None:
        remember_address()
        if warning := plain_http_warning(ip, settings.SITE_URL):
            typer.echo(warning, err=True)
        admin = users.first_admin()
        link = users.sign_in_link(admin)
        typer.echo(f"Sign in as {admin} (the link works once, within an hour):\n\n    {link}\n")
        typer.echo(f"Swarmweb keeps its data in {settings.HOME}. Ctrl-C stops it.")
        if browser:
            while_serving.enter_context(opened_in_browser(link, settings.HOME))

    with ExitStack() as while_serving:
        server.run(ip, port, announce)
