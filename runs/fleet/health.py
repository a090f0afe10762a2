"""Whether each member can take a task, and if not, why."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx

from runs.engine.agent.model_config import MAIN
from runs.errors import InputError
from runs.fleet import supervisor
from runs.fleet.allowance import Allowance
from runs.models import FleetMember
from runs.options import RunOptions
from runs.providers.model_configs import choose_models, require_prices

HEALTH_SECONDS = 2
HEALTHY, BLOCKED = "healthy", "blocked"
# By supervisor's word for a process that does not answer: our word, and what it means.
STATES = {
    "RUNNING": ("not answering", "It will be restarted if it stays silent."),
    "STARTING": ("starting", ""),
    "BACKOFF": ("retrying", "It ended soon after it started. Its log says why."),
    "FATAL": ("failed", "It kept ending soon after it started. Its log says why."),
}
STOPPED = ("stopped", "")


@dataclass(frozen=True)
class Health:
    member: FleetMember
    state: str
    reason: str
    allowance: Allowance


def check_all() -> list[Health]:
    members, processes = list(FleetMember.objects.all()), supervisor.states()
    return [
        _health(member, does_answer, processes.get(member.name, ""))
        for member, does_answer in zip(members, answering(members, HEALTH_SECONDS), strict=True)
    ]


def answering(members: list[FleetMember], seconds: float) -> list[bool]:
    with ThreadPoolExecutor() as threads:
        return list(threads.map(partial(_answers, seconds=seconds), members))


def _health(member: FleetMember, does_answer: bool, process: str) -> Health:
    allowance = Allowance.of(RunOptions.parse(member.options))
    obstacle = _obstacle(allowance)
    if does_answer:
        return Health(member, BLOCKED if obstacle else HEALTHY, obstacle, allowance)
    state, meaning = STATES.get(process, STOPPED)
    return Health(member, state, obstacle or meaning, allowance)


def _obstacle(allowance: Allowance) -> str:
    """What would fail the next task, even with the process running."""
    options = allowance.options
    if not (os.access(options.path, os.R_OK | os.X_OK) and Path(options.path).is_dir()):
        return "Its folder is gone, or cannot be read."
    try:
        configs = choose_models(options)
        if options.budget is not None:
            require_prices(configs)
    except InputError as error:
        return str(error)
    if not allowance.has_room(configs[MAIN]):
        return "What is left of its budget cannot pay for a call. Raise the budget."
    return ""


def _answers(member: FleetMember, seconds: float) -> bool:
    try:
        answer = httpx.get(f"{member.url}/health", timeout=seconds, trust_env=False)
        return bool(answer.json() == {"status": "ok"})
    except (httpx.HTTPError, ValueError):
        return False
