"""A served agent's turns. Each is a run, and together they keep to one cap."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from runs.engine.agent.budget import Amount
from runs.engine.agent.records import AgentState
from runs.engine.catalog.types import Catalog
from runs.engine.code.origin import path_option
from runs.engine.llm.messages import Message
from runs.errors import InputError
from runs.execution import control, driver
from runs.execution.submit import submit_run
from runs.fleet.allowance import CAPS, agent_key
from runs.library.catalog import catalog_for
from runs.models import Call, FleetMember, Run, ServedRequest, Source
from runs.options import RunOptions
from runs.planning.planner import plan_run
from runs.providers.model_configs import require_keys
from runs.reporting.spend import spend
from runs.sources.ingest import identify

# The oldest turns of a longer conversation are no longer sent.
MAX_HISTORY_CHARS = 150_000


def served_options(given: Mapping[str, Any]) -> RunOptions:
    """Each turn brings its own task."""
    return RunOptions.parse({**given, "task": "A caller's prompt.", "unattended": True})


def check_servable(options: RunOptions) -> RunOptions:
    """Refuse now what would fail every turn. The folder comes back as an absolute path."""
    if not options.path:
        raise InputError("Give the agent its folder with --path.", "path")
    plan = plan_run(options, None, catalog=_adopted_catalog(options))
    require_keys(plan.configs)
    return options.model_copy(update={"path": path_option(plan.loaded.checkout.root)})


def _adopted_catalog(options: RunOptions) -> Catalog:
    source = Source.objects.filter(identity=identify(options).identity).first()
    return catalog_for(source, adopted_only=True)


class ServedAgent:
    def __init__(self, options: RunOptions, member: FleetMember | None = None) -> None:
        self.options, self._member = check_servable(options), member
        # Its callers trust the agent that was started, so later edits wait for a restart.
        self.catalog = _adopted_catalog(self.options)
        self.key = agent_key(self.options)
        self.stop = threading.Event()
        # What each turn in progress may spend in all, by its run.
        self._allowances: dict[int, Amount] = {}
        self._allotting = threading.Lock()

    def sessions(self) -> list[str]:
        turns = ServedRequest.objects.filter(agent=self.key).order_by("session")
        return list(turns.values_list("session", flat=True).distinct())

    def take_turn(self, session: str, prompt: str, depth: int) -> Run:
        self._read_caps()
        options = RunOptions.parse(self.options.chosen() | {"task": prompt})
        plan = plan_run(options, None, catalog=self.catalog)
        context = {"history": self._history(session), "depth": depth}
        inputs = plan.team_inputs.model_copy(update=context)
        run = submit_run(replace(plan, team_inputs=inputs), None, in_terminal=True)
        ServedRequest.objects.create(agent=self.key, session=session, run=run)
        try:
            # Half of what is free at first, to leave room for other conversations.
            for share in (2, 1):
                self._allot(run, share)
                driver.drive(run.pk, self.stop, in_terminal=True)
                run.refresh_from_db()
                if not self._ran_out(run):
                    break
        finally:
            self._allowances.pop(run.pk, None)
        return run

    def _read_caps(self) -> None:
        """A member's caps can be changed while it runs."""
        if self._member and (now := FleetMember.objects.filter(pk=self._member.pk).first()):
            stored = RunOptions.parse(now.options)
            self.options = self.options.model_copy(update={c: getattr(stored, c) for c in CAPS})

    def _history(self, session: str) -> list[Message]:
        messages: list[Message] = []
        room = MAX_HISTORY_CHARS
        turns = ServedRequest.objects.filter(agent=self.key, session=session).select_related("run")
        for turn in turns.reverse():
            if agent := turn.run.agents.filter(parent=None, state=AgentState.DONE).last():
                asked = turn.run.options.task
                if (room := room - len(asked) - len(agent.answer)) < 0:
                    break
                said = Message(role="assistant", text=agent.answer)
                messages[:0] = [Message(role="user", text=asked), said]
        return messages

    def _allot(self, run: Run, share: int) -> None:
        budget, max_tokens = self.options.budget, self.options.max_tokens
        with self._allotting:
            others = {pk: amount for pk, amount in self._allowances.copy().items() if pk != run.pk}
            ended = Call.objects.filter(run__served_request__agent=self.key).exclude(
                run__in=[*others, run.pk]
            )
            used = sum(others.values(), spend(ended).committed)
            tokens = max(1, ((max_tokens or 0) - used.tokens) // share)
            dollars = max(Decimal(0), ((budget or 0) - used.dollars) / share)
            self._allowances[run.pk] = Amount(tokens, dollars)
        caps = (None if budget is None else dollars, None if max_tokens is None else tokens)
        control.carry_on(run, None, *caps, in_terminal=True)

    def _ran_out(self, run: Run) -> bool:
        is_capped = self.options.budget is not None or self.options.max_tokens is not None
        return is_capped and run.status == Run.Status.PAUSED and run.desired == Run.Desired.RUN
