"""What `swarmweb doctor` looks at. Django is imported late, since the home may be what is wrong."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from typing import Literal, NamedTuple

import httpx
from django.conf import settings
from django.db import connection

from runs.engine.llm.presets import PRESETS
from runs.engine.tools.sandbox import why_no_sandbox
from runs.errors import InputError
from swarmweb import environment, home

GIGABYTE = 10**9


class Diagnosis(NamedTuple):
    """A note is about something optional. A fault stops runs."""

    state: Literal["ok", "note", "fault"]
    message: str


def examine(contact_providers: bool) -> Iterator[tuple[str, Diagnosis]]:
    yield "git", _git()
    yield "sandbox", _sandbox()
    subject = "sign-on"
    try:
        if provider := environment.openid_provider():
            yield subject, _sign_on(provider, contact_providers)
        subject = "home"
        yield subject, _home()
        subject = "database"
        home.prepare()
    except InputError as error:
        yield subject, Diagnosis("fault", str(error))
        return
    yield "database", _database()
    yield "broker", _broker()
    for diagnosis in _providers(contact_providers):
        yield "providers", diagnosis


def _git() -> Diagnosis:
    if not shutil.which("git"):
        return Diagnosis("fault", "git is not on PATH. Install it with your package manager.")
    done = _run("git", "--version")
    if done.returncode:
        return Diagnosis("fault", f"git does not start: {done.stdout.strip()} Install it again.")
    return Diagnosis("ok", done.stdout.strip())


def _sandbox() -> Diagnosis:
    without = "Without it, agents cannot run commands; everything else works."
    if why := why_no_sandbox():
        remedy = "Install bubblewrap (Linux only), and allow unprivileged user namespaces."
        return Diagnosis("note", f"{why}. {remedy} {without}")
    return Diagnosis("ok", "bubblewrap works.")


def _sign_on(provider: environment.OpenIdProvider, contact: bool) -> Diagnosis:
    site = environment.origin("SWARMWEB_URL") or "this site's address followed by "
    callback = f"Its redirect URI must be {site}/sso/callback/."
    if not contact:
        return Diagnosis("ok", f"{provider.issuer}. {callback} --providers tests it.")
    address = f"{provider.issuer}/.well-known/openid-configuration"
    try:
        answer = httpx.get(address, timeout=10, follow_redirects=True).raise_for_status()
        endpoint = answer.json()["authorization_endpoint"]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError) as error:
        why = f"{address} gives no OpenID configuration ({type(error).__name__})."
        return Diagnosis("fault", f"{why} Start the provider, or mend SWARMWEB_OIDC_ISSUER.")
    return Diagnosis("ok", f"People sign in at {endpoint}. {callback}")


def _home() -> Diagnosis:
    folder = home.create()
    free = shutil.disk_usage(folder).free / GIGABYTE
    message = f"{folder}, with {free:.1f} GB free."
    if free < 1:
        return Diagnosis("note", f"{message} Delete old runs, or move it to a larger disk.")
    return Diagnosis("ok", message)


def _database() -> Diagnosis:
    from swarmweb.write_check import why_unwritable

    if outage := why_unwritable():
        return Diagnosis("fault", str(outage))
    version = ".".join(map(str, connection.get_database_version()))
    message = f"{connection.display_name} {version}, up to date."
    if connection.vendor == "postgresql" and not environment.text("SWARMWEB_SECRET_KEY"):
        return Diagnosis("note", f"{message} For several machines, set SWARMWEB_SECRET_KEY.")
    return Diagnosis("ok", message)


def _broker() -> Diagnosis:
    from swarmweb.celery import app

    remedy = "Start Redis, or mend REDIS_URL." if settings.REDIS_URL else "Check the home's disk."
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0).channel()
    except Exception as error:
        # Each transport raises errors of its own.
        return Diagnosis("fault", f"{error} {remedy}")
    return Diagnosis("ok", "Redis answers." if settings.REDIS_URL else "Files in the home.")


def _providers(contact: bool) -> Iterator[Diagnosis]:
    from runs.models import Provider
    from runs.providers.checks import try_out

    keyed = [preset for preset in PRESETS.values() if os.environ.get(preset.key_variable or "")]
    for preset in keyed:
        yield Diagnosis("ok", f"{preset.name}: {preset.key_variable} is set (not tested).")
    stored = Provider.objects.all()
    if not keyed and not stored:
        yield Diagnosis("note", "None yet. Add one on the Providers page, or run offline.")
    for provider in stored:
        if contact:
            passed, message = try_out(provider)
            yield Diagnosis("ok" if passed else "fault", f"{provider}: {message}")
            continue
        try:
            key = "a key" if provider.key else "no key"
        except InputError as error:
            yield Diagnosis("fault", f"{provider}: {error}")
        else:
            yield Diagnosis("ok", f"{provider}: {provider.base_url}, {key}. --providers tests it.")


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
