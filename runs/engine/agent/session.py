"""One session of a run: its agents at work, from a start or resume until it ends or halts."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any
from uuid import UUID

from runs.engine.agent.budget import Amount, Budget
from runs.engine.agent.caller import Caller
from runs.engine.agent.ledger import Ledger
from runs.engine.agent.limiter import Cause, Halt, Halted, Limiter
from runs.engine.agent.loop import converse
from runs.engine.agent.model_config import ModelConfig
from runs.engine.agent.quirks import ModelQuirks
from runs.engine.agent.records import Agent, Call, CallState, now
from runs.engine.agent.role import AgentRole, NoAnswer
from runs.engine.agent.shared_limit import Share
from runs.engine.code.index.graph import CodeIndex
from runs.engine.code.workspace import Workspace
from runs.engine.llm.errors import ModelError
from runs.engine.llm.messages import Client
from runs.options import RunOptions

logger = logging.getLogger(__name__)


class Session:
    def __init__(
        self,
        options: RunOptions,
        configs: Mapping[str, ModelConfig],
        clients: Mapping[str, Client],
        workspace: Workspace,
        ledger: Ledger,
        retry: int,
    ) -> None:
        self.options, self.workspace, self.ledger, self.retry = options, workspace, ledger, retry
        # Empty, unless the pipeline has a use for it.
        self.index = CodeIndex(workspace, {})
        self.indexing: asyncio.Task[Any] | None = None
        spent = sum(map(Amount.of, ledger.all(Call)), Amount())
        fixed_limits = {config.account: config.max_concurrent for config in configs.values()}
        self._shares = {account: Share(account, fixed) for account, fixed in fixed_limits.items()}
        budget = Budget(options.max_tokens, options.budget, spent)
        self.limiter = Limiter(options.max_concurrent, budget, self._shares.values())
        quirks = ModelQuirks(ledger, self.limiter)
        self.caller = Caller(
            options,
            configs,
            clients,
            ledger,
            self.limiter,
            quirks,
            self._shares,
            workspace.conceal,
        )
        self._tasks: dict[UUID, asyncio.Task[None]] = {}
        self._write_off_unanswered_calls()

    async def indexed(self) -> CodeIndex:
        """The index, once it is whole."""
        if self.indexing:
            await asyncio.shield(self.indexing)
        return self.index

    def start(self, role: AgentRole) -> None:
        """Record the agent if it is new, and set it to work."""
        self.start_work(role.agent, self._play(role))

    def start_work(self, agent: Agent, work: Coroutine[None, None, None]) -> None:
        self.ledger.save(agent)
        self._tasks[agent.id] = asyncio.create_task(work)

    async def see_through(self, role: AgentRole) -> None:
        """Start the agent unless it has finished, and wait for it."""
        if role.agent.is_open:
            self.start(role)
            await self.wait_for(lambda: [role.agent])

    async def wait_for(self, group: Callable[[], Iterable[Agent]]) -> None:
        """Wait until a group has finished, those who join it meanwhile too, or raise Halted."""
        while unfinished := [agent for agent in group() if agent.is_open]:
            await asyncio.wait([self._tasks[agent.id] for agent in unfinished])
            if any(agent.is_open for agent in unfinished):
                raise Halted

    async def wind_down(self) -> None:
        """Wait until no agent is at work, and all is stored."""
        while busy := [task for task in self._tasks.values() if not task.done()]:
            await asyncio.wait(busy)
        for share in self._shares.values():
            share.close()
        self._write_off_unanswered_calls()
        await self.ledger.committed()

    def abandon(self) -> None:
        """Stop waiting for the replies in flight. Close the limiter first."""
        for task in self._tasks.values():
            task.cancel()

    def crash(self, error: Exception) -> None:
        if self.limiter.halt is None:
            logger.error("A run failed", exc_info=error)
        self.limiter.close(Halt(Cause.CRASH, f"An internal error: {error!r}. The log has more."))

    async def _play(self, role: AgentRole) -> None:
        try:
            try:
                reply = await converse(role, self.caller, self.workspace)
            except (ModelError, NoAnswer) as error:
                role.fail(error)
            else:
                role.conclude(reply)
            role.agent.finished_at = now()
            self.ledger.save(role.agent)
        except Halted:
            pass
        except Exception as error:
            self.crash(error)

    def _write_off_unanswered_calls(self) -> None:
        """Their reservations stand, since the provider may have billed them."""
        for call in self.ledger.all(Call):
            if call.state == CallState.SENT and not call.remote_id:
                call.state, call.error = CallState.LOST, "The run stopped before the reply came."
                self.ledger.save(call)
