"""What a run sent to each address, worked out from its stored calls."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Max, Q

from runs.engine.agent.caller import NOT_SENT
from runs.engine.agent.records import ToolState
from runs.engine.code.secrets.records import CONTINUED
from runs.engine.code.spans import Span, by_path
from runs.engine.llm.transport import NO_CONNECTION
from runs.engine.swarm.fix_check import FIX_CHECK
from runs.engine.swarm.prompts import RECHECK
from runs.engine.teams.remote import NOTHING_SENT, REMOTE
from runs.engine.tools.services import bare_address
from runs.models import Run
from runs.models.runs import Leg
from runs.reporting import receipt_words as words
from runs.reporting.columns import as_text
from runs.reporting.outside_requests import outside_requests
from runs.sources.secrets import secrets_of

# The provider cannot have seen these. Any other attempt may have arrived, however it ended.
NEVER_LEFT = Q(remote_id="") & (Q(error=NOT_SENT) | Q(error__startswith=NO_CONNECTION))
# Results that show source, for which 1.0.0 stored no spans.
UNSPANNED = Q(spans=[]) & (
    Q(name="read_file", result__regex=r"^[0-9]+\|")
    | Q(name="run_sast", result__regex="Hits: [1-9]")
)
# The roles whose tasks quote the source.
QUOTING = ("orchestrator", "verifier", "synthesizer", FIX_CHECK)


@dataclass
class Destination:
    address: str
    kind: str
    calls: int = 0
    models: set[str] = field(default_factory=set)
    spans: list[Span] = field(default_factory=list)
    # What it was sent that cannot be tied to lines.
    also: set[str] = field(default_factory=set)

    def as_json(self) -> dict[str, Any]:
        files = by_path(set(self.spans))
        return {
            "address": self.address,
            "kind": self.kind,
            "models": sorted(self.models),
            "calls": self.calls,
            "lines": sum(span.lines for spans in files.values() for span in spans),
            "also": sorted(self.also),
            "files": [
                {"path": path, "ranges": [[span.start, span.end] for span in spans]}
                for path, spans in files.items()
            ],
        }


def sent(run: Run) -> dict[str, Any]:
    if run.pruned_at:
        return dict(json.loads(run.scope.frozen_receipt))
    found = []
    if run.is_prepared and not run.is_offline:
        found = [*_providers(run), *_remote_types(run), *_services(run)]
    return {
        "run": run.pk,
        "secrets_held_back": _secrets_held_back(run),
        "addresses": [destination.as_json() for destination in found],
    }


def _secrets_held_back(run: Run) -> int:
    if Run.objects.filter(pk=run.pk).given_secrets().exists():
        return 0
    return sum(secret.kind != CONTINUED for secret in secrets_of(run))


def _providers(run: Run) -> list[Destination]:
    found: dict[str, Destination] = {}
    for leg in run.legs:
        _add_leg(run, leg, found)
    return sorted(found.values(), key=lambda destination: destination.address)


def _add_leg(run: Run, leg: Leg, found: dict[str, Destination]) -> None:
    """An agent that goes on at another address sends it the whole conversation so far."""
    made = run.calls.filter(number__range=(leg.numbers[0], leg.numbers[-1]))
    calls = made.exclude(NEVER_LEFT).order_by().values(by=as_text("agent"))
    tallies = {row["by"]: row for row in calls.annotate(n=Count("pk"), last=Max("turn"))}
    rechecks = set(
        run.agents.filter(spec__task__icontains=RECHECK).values_list(as_text("pk"), flat=True)
    )
    address_of = {key: bare_address(c.endpoint.base_url) for key, c in leg.configs.items()}
    everywhere = {words.PROMPTS} | ({words.EDITED} if run.edits.exists() else set())
    by_agent: dict[str, Destination] = {}
    parts = ("spec__model", "spec__spans", "spec__references", "spec__quoted")
    agents = run.agents.values_list(as_text("pk"), "role", *parts)
    for pk, role, key, spans, references, quoted in agents:
        if pk not in tallies:
            continue
        config, address = leg.configs[key], address_of[key]
        to = by_agent[pk] = found.setdefault(address, Destination(address, "model"))
        to.calls += tallies[pk]["n"]
        to.models.add(config.model)
        to.spans += [Span(*span) for part in (spans, references, quoted) for span in part or ()]
        to.also |= everywhere | {words.BY_ROLE.get(role, words.HANDED_ON)}
        if pk in rechecks:
            to.also.add(words.OLD_CODE)
        if quoted is None and role in QUOTING:
            to.also.add(words.UNRECORDED)

    unspanned = set(run.toolcalls.filter(UNSPANNED).values_list(as_text("pk"), flat=True))
    results = run.toolcalls.values_list(as_text("pk"), as_text("agent"), "turn", "name", "spans")
    for result, pk, turn, name, spans in results:
        # A result leaves only with the agent's next turn.
        if pk in by_agent and turn < tallies[pk]["last"]:
            by_agent[pk].spans += [Span(*span) for span in spans]
            if result in unspanned:
                by_agent[pk].also.add(words.UNRECORDED)
            elif name in words.BY_TOOL:
                by_agent[pk].also.add(words.BY_TOOL[name])


def _remote_types(run: Run) -> Iterator[Destination]:
    tasked = run.agents.filter(role=REMOTE).exclude(note__endswith=NOTHING_SENT)
    names = defaultdict(list)
    for name in tasked.values_list("name", flat=True):
        names[bare_address(run.team_inputs.catalog.types[name].url)].append(name)
    for address, tasks in sorted(names.items()):
        also = {words.TASKS.format(name=name) for name in tasks}
        yield Destination(address, "remote type", len(tasks), also=also)


def _services(run: Run) -> Iterator[Destination]:
    requests = outside_requests(run.toolcalls.exclude(state=ToolState.WAITING))
    for (tool, address), count in sorted(requests.items()):
        kind, what = words.SERVICES[tool]
        yield Destination(address or words.NO_ADDRESS, kind, count, also={what})
