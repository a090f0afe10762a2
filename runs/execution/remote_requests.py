import asyncio
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from runs.engine.agent.records import CallState
from runs.engine.code.workspace import Workspace
from runs.engine.llm.messages import Client
from runs.models import Call, Run
from runs.providers.credentials import has_keys, open_clients


def cancel_remote_requests(run: Run) -> None:
    """Give up a cancelled run's open calls, and stop those that a provider is still working on."""
    give_up(run, run.calls.filter(state=CallState.SENT), "The run was cancelled.")


def give_up(run: Run, unanswered: QuerySet[Call], why: str) -> None:
    """Their reservations stand. `run` has the models that they were sent to."""
    remote = list(unanswered.exclude(remote_id="").values_list("agent__spec__model", "remote_id"))
    unanswered.update(state=CallState.LOST, error=why)
    if remote:
        transaction.on_commit(partial(_stop_at_provider, run, remote))


def _stop_at_provider(run: Run, remote: list[tuple[str, str]]) -> None:
    if has_keys(run):
        asyncio.run(_cancel(open_clients(run, Workspace({})), remote))


async def _cancel(clients: dict[str, Client], remote: list[tuple[str, str]]) -> None:
    await asyncio.gather(*(clients[model].cancel(remote_id) for model, remote_id in remote))
    await asyncio.gather(*(client.aclose() for client in clients.values()))
