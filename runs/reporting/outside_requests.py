"""Counts the tool calls that went to a service or a web site."""

import re
from collections import Counter

from django.db.models import QuerySet
from pydantic import ValidationError

from runs.engine.teams.prompts import NOBODY_TO_ASK
from runs.engine.tools.services import bare_address
from runs.engine.tools.web import Address, ReadPage
from runs.models import Agent, ToolCall
from runs.reporting.receipt_words import SERVICES

# How the result opens when a call was refused before any request.
REFUSED_HERE = tuple(
    f"Error: {opening}"
    for opening in (
        "There is no tool",
        "Invalid arguments",
        "The arguments are not valid JSON",
        "A person denied this",
        "No search service is set up",
        NOBODY_TO_ASK,
    )
)


def outside_requests(calls: QuerySet[ToolCall]) -> Counter[tuple[str, str]]:
    """By tool and address. The address is empty where the run did not record it."""
    calls = calls.filter(name__in=SERVICES)
    agents = Agent.objects.filter(pk__in=calls.values("agent_id"))
    addresses: dict[str, str] = {}
    for services in agents.values_list("spec__services", flat=True):
        addresses |= services or {}
    counts: Counter[tuple[str, str]] = Counter()
    for pk, tool, arguments, result in calls.values_list("pk", "name", "arguments", "result"):
        if result.startswith(REFUSED_HERE):
            continue
        if tool != ReadPage.name:
            counts[tool, addresses.get(str(pk), "")] += 1
        elif site := _site(arguments):
            counts[tool, site] += 1
    return counts


def _site(arguments: str) -> str:
    """The rest of a URL that a model wrote can hold code, so only the transcript has it."""
    try:
        url = Address.model_validate_json(arguments).url
    except ValidationError:
        return ""
    site = re.match(r"https?://[^/]+", bare_address(url).lower())
    return site[0] if site else ""
