"""Gets the reply for one turn: from the ledger if it is there, else by buying it, once."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import NoReturn

from runs.engine.agent.budget import Amount
from runs.engine.agent.ledger import Ledger
from runs.engine.agent.limiter import Cause, Halt, Halted, Limiter, Priority, Ticket
from runs.engine.agent.model_config import ModelConfig
from runs.engine.agent.records import Agent, Call, CallState, now
from runs.engine.agent.sizing import input_ceiling, tokens_in, was_truncated
from runs.engine.llm.errors import (
    BadRequest,
    FatalError,
    FieldRefused,
    ModelError,
    Overflow,
    RetryableError,
)
from runs.engine.llm.messages import (
    Client,
    Delta,
    Message,
    ModelRequest,
    Pending,
    Reply,
    ToolSpec,
    Usage,
)
from runs.options import RunOptions

MAX_ATTEMPTS = 12
FIRST_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 30.0
MAX_RETRY_AFTER_SECONDS = 600
FIRST_POLL_SECONDS = 0.2
MAX_POLL_SECONDS = 10.0
SMALLEST_WINDOW = 1500
NOT_SENT = "Not sent: the run was stopping."


@dataclass(frozen=True)
class Turn:
    agent: Agent
    index: int
    remark: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    require_tool: bool
    priority: Priority


@dataclass
class Caller:
    options: RunOptions
    configs: Mapping[str, ModelConfig]
    clients: Mapping[str, Client]
    ledger: Ledger
    limiter: Limiter
    # For secrets that come by another way than the source, such as in a task or an old finding.
    conceal: Callable[[str], str]
    # Told of each piece of a streamed reply.
    on_delta: Callable[[Call, Delta], None] = lambda call, delta: None
    replies_landed: int = 0

    def window(self, model: str) -> int:
        config = self.configs[model]
        return min(config.window, self.ledger.progress.windows.get(config.model, config.window))

    def calls(self, agent: Agent, turn: int) -> list[Call]:
        return [call for call in self.ledger.find(Call, agent_id=agent.id) if call.turn == turn]

    async def reply(self, turn: Turn) -> Reply:
        calls = self.calls(turn.agent, turn.index)
        reply = (calls[-1].reply if calls else None) or await self._buy(turn)
        await self.ledger.committed()
        if reply.usage and was_truncated(self._request(turn), reply.usage):
            overflow = Overflow(
                message=f"The server read only {reply.usage.input_tokens:,} tokens of a longer "
                "prompt. Raise its context length, or state it with --context-window.",
                # Ollama keeps half of its window.
                window=2 * reply.usage.input_tokens,
            )
            self.ledger.notice("The server cut a prompt short without saying so.")
            self._learn_window(turn, overflow)
            raise overflow
        return reply

    async def _buy(self, turn: Turn) -> Reply:
        failures = failures_among_replies = 0
        while True:
            landed_before = self.replies_landed
            request = self._request(turn)
            try:
                return await self._attempt(turn, request)
            except FatalError as error:
                self._halt(Cause.PROVIDER, str(error))
            except FieldRefused as refusal:
                self._adjust(request, refusal)
            except Overflow as overflow:
                self._learn_window(turn, overflow)
                raise
            except RetryableError as error:
                failures += 1
                wait = error.retry_after
                if wait is not None and wait > MAX_RETRY_AFTER_SECONDS:
                    self._halt(Cause.PAUSE, f"{error} It asks for {wait:,.0f} s. Resume then.")
                if failures < MAX_ATTEMPTS:
                    await self.limiter.sleep(_backoff(failures, wait))
                if self.replies_landed > landed_before:
                    # The provider is up. Being throttled is then no failure of this call.
                    failures -= error.rate_limited
                    failures_among_replies += not error.rate_limited
                if failures < MAX_ATTEMPTS:
                    continue
                if failures_among_replies >= MAX_ATTEMPTS - 1:
                    raise BadRequest(message=f"Failed {failures} times. {error}") from error
                self._halt(
                    Cause.PAUSE, f"The provider failed {failures} times: {error} Resume later."
                )

    async def _attempt(self, turn: Turn, request: ModelRequest) -> Reply:
        config, client = self.configs[turn.agent.spec.model], self.clients[turn.agent.spec.model]
        earlier = self.calls(turn.agent, turn.index)
        # A background request outlives its process and a failed poll, and is paid for already.
        call = next((call for call in earlier if call.state == CallState.SENT), None)
        counted_before = Amount.of(call) if call else Amount()
        reserved = Amount() if call else _ceiling(request, config)
        ticket = await self.limiter.enter(reserved, Priority.LEADING if call else turn.priority)
        if call is None:
            call = Call(
                agent_id=turn.agent.id,
                turn=turn.index,
                attempt=len(earlier) + 1,
                model=config.model,
                remark=turn.remark,
                reserved_tokens=reserved.tokens,
                reserved_cost=reserved.dollars,
            )
            self.ledger.save(call)
        try:
            reply = await self._exchange(call, client, request)
        except ModelError as error:
            self._record_failure(call, config, ticket, error)
            raise
        else:
            call.state, call.reply, call.error = CallState.ANSWERED, reply, ""
            self._settle(call, config, reply.usage)
            self.replies_landed += 1
            self.limiter.speed_up()
            return reply
        finally:
            self.limiter.leave(ticket, Amount.of(call) - counted_before)

    async def _exchange(self, call: Call, client: Client, request: ModelRequest) -> Reply:
        if not call.remote_id:
            await self.ledger.committed()
            if self.limiter.halt:
                raise RetryableError(message=NOT_SENT)
            outcome = await client.send(replace(request, on_delta=partial(self.on_delta, call)))
            if isinstance(outcome, Reply):
                return outcome
            call.remote_id = outcome.remote_id
            self.ledger.save(call)
        wait = FIRST_POLL_SECONDS
        while True:
            await self.limiter.sleep(wait)
            if not isinstance(outcome := await client.poll(request, call.remote_id), Pending):
                return outcome
            wait = min(wait * 1.3, MAX_POLL_SECONDS)

    def _record_failure(
        self, call: Call, config: ModelConfig, ticket: Ticket, error: ModelError
    ) -> None:
        call.error = str(error)
        if isinstance(error, RetryableError) and error.rate_limited:
            self.limiter.slow_down(ticket)
        elif isinstance(error, FatalError):
            # Before the slot is given up, or the next in line would be sent.
            self.limiter.close(Halt(Cause.PROVIDER, str(error)))
        if (
            call.remote_id
            and isinstance(error, RetryableError | FatalError)
            and not error.job_ended
        ):
            self.ledger.save(call)
            return
        call.state = CallState.FAILED
        # A background request that was accepted may have been billed, however it ended.
        is_unknown = error.maybe_billed or bool(call.remote_id)
        self._settle(call, config, error.usage or (None if is_unknown else Usage()))

    def _settle(self, call: Call, config: ModelConfig, usage: Usage | None) -> None:
        call.finished_at = now()
        if usage is not None:
            call.input_tokens, call.output_tokens = usage.input_tokens, usage.output_tokens
            call.cached_tokens, call.reasoning_tokens = usage.cached_tokens, usage.reasoning_tokens
            call.cost = config.cost(usage, call.reply.service_tier if call.reply else "")
            call.reserved_tokens, call.reserved_cost = 0, Decimal(0)
        self.ledger.save(call)

    def _request(self, turn: Turn) -> ModelRequest:
        options, spec = self.options, turn.agent.spec
        model = self.configs[spec.model].model
        return ModelRequest(
            model=model,
            messages=[
                message.model_copy(update={"text": self.conceal(message.text)})
                for message in turn.messages
            ],
            tools=turn.tools,
            tool_choice="required" if turn.require_tool else "auto",
            # Some servers count the output cap against the window.
            max_output_tokens=min(options.max_output_tokens, self.window(spec.model) // 4),
            temperature=options.temperature,
            reasoning_effort=options.reasoning_effort,
            service_tier=options.service_tier,
            background=options.runs_in_background,
            cache_key=f"swarmweb-{turn.agent.role}",
            spans=spec.spans,
            adjustments=dict(self.ledger.progress.adjustments.get(model, {})),
        )

    def _adjust(self, request: ModelRequest, refusal: FieldRefused) -> None:
        name, tried = refusal.field, request.adjustments
        if name in tried and tried[name] is None:
            raise BadRequest(message=str(refusal))
        # A field is renamed once. If the new name is refused too, it is dropped.
        new_name = None if name in tried.values() else refusal.rename_to
        if new_name is None and refusal.limits_output and self.limiter.budget.is_capped:
            self._halt(
                Cause.PROVIDER,
                f"{refusal} Without a limit on output the cap cannot be held. "
                "Use another --api, or run without a cap.",
            )
        if name == "service_tier" and request.service_tier == "flex":
            self._halt(Cause.PROVIDER, f"{refusal} Run without --service-tier flex.")
        original = next((old for old, new in tried.items() if new == name), name)
        self.ledger.progress.adjustments.setdefault(request.model, {})[original] = new_name
        remedy = f"is sent as `{new_name}`" if new_name else "is left out"
        self.ledger.notice(f"{request.model} refused the field `{name}`, so it {remedy}.")
        self.ledger.save(self.ledger.progress)

    def _learn_window(self, turn: Turn, overflow: Overflow) -> None:
        model = turn.agent.spec.model
        name = self.configs[model].model
        # A provider that does not name its window has still shown that this prompt is over it.
        window = overflow.window or tokens_in(turn.messages)
        if window < SMALLEST_WINDOW:
            self._halt(Cause.PROVIDER, f"{overflow} {name} needs a larger context window.")
        if window < self.window(model):
            self.ledger.progress.windows[name] = window
            self.ledger.save(self.ledger.progress)
            self.ledger.notice(f"A prompt was too long for {name}, so it is given less at a time.")

    def _halt(self, cause: Cause, reason: str) -> NoReturn:
        self.limiter.close(Halt(cause, reason))
        raise Halted


def _ceiling(request: ModelRequest, config: ModelConfig) -> Amount:
    sent, written = input_ceiling(request), request.max_output_tokens
    return Amount(sent + written, config.cost_ceiling(sent, written))


def _backoff(failures: int, retry_after: float | None) -> float:
    if retry_after is not None:
        return retry_after * random.uniform(1, 1.5)
    longest = min(FIRST_BACKOFF_SECONDS * 2.0 ** (failures - 1), MAX_BACKOFF_SECONDS)
    return longest * random.uniform(0.5, 1)
