"""Gets the reply for one turn: from the ledger if it is there, else by buying it, once."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from uuid import UUID

from runs.engine.agent.budget import Amount, Shortage
from runs.engine.agent.ledger import Ledger
from runs.engine.agent.limiter import Cause, Halt, Limiter, Priority, Ticket
from runs.engine.agent.model_config import AccountKey, ModelConfig
from runs.engine.agent.output_limit import OutputRange, was_cut_off_thinking
from runs.engine.agent.quirks import ModelQuirks
from runs.engine.agent.records import Agent, Call, CallState, now
from runs.engine.agent.retries import Retries
from runs.engine.agent.shared_limit import Share
from runs.engine.agent.sizing import input_ceiling, tokens_in, was_truncated
from runs.engine.llm.errors import (
    FatalError,
    FieldRefused,
    ModelError,
    OutputLimit,
    Overflow,
    RetryableError,
)
from runs.engine.llm.fields import OUTPUT_CAPS
from runs.engine.llm.messages import (
    Client,
    Delta,
    Message,
    ModelRequest,
    Pending,
    Reply,
    ToolChoice,
    ToolSpec,
    Usage,
)
from runs.engine.llm.transport import NO_CONNECTION
from runs.options import RunOptions

FIRST_POLL_SECONDS = 0.2
MAX_POLL_SECONDS = 10.0
SHORTAGE_SECONDS = 0.25
NOT_SENT = "Not sent: the run was stopping."


@dataclass(frozen=True)
class Turn:
    agent: Agent
    index: int
    remark: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    tool_choice: ToolChoice
    priority: Priority


@dataclass
class Caller:
    options: RunOptions
    configs: Mapping[str, ModelConfig]
    clients: Mapping[str, Client]
    ledger: Ledger
    limiter: Limiter
    quirks: ModelQuirks
    shares: Mapping[AccountKey, Share]
    # For secrets that come by another way than the source, such as in a task or an old finding.
    conceal: Callable[[str], str]
    # Told of each piece of a streamed reply.
    on_delta: Callable[[Call, Delta], None] = lambda call, delta: None
    # Asked once a new call is committed. The store has not reserved for a call that it names.
    shortage_for: Callable[[UUID], Shortage | None] = lambda call_id: None
    replies_landed: int = 0
    # The providers that this session has had a connection to.
    reached: set[AccountKey] = field(default_factory=set)

    def window(self, model: str) -> int:
        return self.quirks.window(self.configs[model])

    def calls(self, agent: Agent, turn: int) -> list[Call]:
        return [call for call in self.ledger.find(Call, agent_id=agent.id) if call.turn == turn]

    async def reply(self, turn: Turn) -> Reply:
        while not (reply := self._final_reply(turn)):
            await self._buy(turn)
        await self.ledger.committed()
        if reply.usage and was_truncated(self._request(turn), reply.usage):
            overflow = Overflow(
                message=f"The server read only {reply.usage.input_tokens:,} tokens of a longer "
                "prompt. Raise its context length, or state it with --context-window.",
                # Ollama keeps half of its window.
                window=2 * reply.usage.input_tokens,
            )
            self.ledger.notice("The server cut a prompt short without saying so.")
            config = self.configs[turn.agent.spec.model]
            self.quirks.learn_window(config, turn.messages, overflow)
            raise overflow
        return reply

    def _final_reply(self, turn: Turn) -> Reply | None:
        """The reply in the ledger, unless one is still to be bought."""
        calls = self.calls(turn.agent, turn.index)
        replies = [call.reply for call in calls if call.reply]
        if not replies or calls[-1].state == CallState.SENT:
            return None
        if len(replies) == 1 and was_cut_off_thinking(replies[0]) and self._raise_output(turn):
            return None
        return replies[-1]

    async def _buy(self, turn: Turn) -> None:
        """Try until the ledger has a reply, or the output limit has to be thought over."""
        config = self.configs[turn.agent.spec.model]
        shared = self.shares[config.account].limit
        retries = Retries(self.limiter, shared, lambda: self.replies_landed)
        while True:
            retries.begin_attempt()
            request = self._request(turn)
            try:
                await self._attempt(turn, request)
                return
            except OutputLimit:
                return
            except FatalError as error:
                self.limiter.stop(Cause.PROVIDER, str(error))
            except FieldRefused as refusal:
                self.quirks.adjust(request, refusal)
            except Overflow as overflow:
                self.quirks.learn_window(config, turn.messages, overflow)
                if not self._fits_with_less_output(turn, request):
                    raise
            except RetryableError as error:
                await retries.wait_or_give_up(error, config.account in self.reached)

    async def _attempt(self, turn: Turn, request: ModelRequest) -> None:
        config, client = self.configs[turn.agent.spec.model], self.clients[turn.agent.spec.model]
        earlier, share = self.calls(turn.agent, turn.index), self.shares[config.account]
        # A background request outlives its process and a failed poll, and is paid for already.
        if call := next((call for call in earlier if call.state == CallState.SENT), None):
            counted_before = Amount.of(call)
            ticket = await self.limiter.enter(share, Amount(), Priority.LEADING)
        else:
            counted_before, sent = Amount(), input_ceiling(request)
            output = self._output_range(turn, sent)
            least, most = (_ceiling(sent, limit, config) for limit in (output.least, output.most))
            ticket = await self.limiter.enter(share, least, turn.priority, wanted=most)
            call = Call(
                agent_id=turn.agent.id,
                turn=turn.index,
                attempt=len(earlier) + 1,
                model=config.model,
                remark=turn.remark,
                reserved_tokens=ticket.reserved.tokens,
                reserved_cost=ticket.reserved.dollars,
                output_limit=ticket.reserved.tokens - sent,
            )
            self.ledger.save(call)
        request = replace(request, max_output_tokens=call.output_limit or request.max_output_tokens)
        try:
            reply = await self._exchange(call, client, share, request)
        except ModelError as error:
            if call.remote_id or not str(error).startswith(NO_CONNECTION):
                self.reached.add(config.account)
            self._record_failure(call, config, ticket, error)
            if isinstance(error, OutputLimit):
                self.quirks.learn_maximum(request, error)
            raise
        else:
            call.state, call.reply, call.error = CallState.ANSWERED, reply, ""
            self._settle(call, config, reply.usage)
            self.replies_landed += 1
            self.reached.add(config.account)
            share.speed_up()
            if reply.streamed and reply.usage is None:
                self.quirks.stop_streaming(config.model)
        finally:
            self.limiter.leave(ticket, Amount.of(call) - counted_before)

    async def _exchange(
        self, call: Call, client: Client, share: Share, request: ModelRequest
    ) -> Reply:
        if not call.remote_id:
            await self._reserve(call)
            if self.limiter.halt:
                raise RetryableError(message=NOT_SENT)
            outcome = await self._send(call, client, share, request)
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

    async def _reserve(self, call: Call) -> None:
        """Wait until the store holds the call's reservation, or the run is stopping."""
        await self.ledger.committed()
        while (shortage := self.shortage_for(call.id)) and not self.limiter.halt:
            if not shortage.may_pass:
                self.limiter.close(Halt(Cause.PAUSE, shortage.reason))
                return
            await asyncio.sleep(SHORTAGE_SECONDS)
            call.started_at = now()
            self.ledger.save(call)
            await self.ledger.committed()

    async def _send(
        self, call: Call, client: Client, share: Share, request: ModelRequest
    ) -> Reply | Pending:
        has_begun = False

        def hear(delta: Delta) -> None:
            nonlocal has_begun
            has_begun = True
            share.hear()
            self.on_delta(call, delta)

        try:
            return await client.send(replace(request, on_delta=hear))
        except RetryableError as error:
            error.in_mid_reply = has_begun
            raise

    def _record_failure(
        self, call: Call, config: ModelConfig, ticket: Ticket, error: ModelError
    ) -> None:
        call.error = str(error)
        if isinstance(error, RetryableError) and error.rate_limited:
            ticket.share.slow_down(ticket.throttlings_seen)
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
            tool_choice=turn.tool_choice,
            # Each attempt sets its own, once it knows what the cap has room for.
            max_output_tokens=self._output_range(turn, 0).least,
            temperature=options.temperature,
            reasoning_effort=options.reasoning_effort,
            service_tier=options.service_tier,
            background=options.runs_in_background,
            cache_key=f"swarmweb-{turn.agent.role}",
            spans=spec.spans,
            adjustments=self.quirks.adjustments(model),
        )

    def _output_range(self, turn: Turn, prompt_bytes: int, if_raised: bool = False) -> OutputRange:
        config = self.configs[turn.agent.spec.model]
        given = self.options.max_output_tokens
        output = self.quirks.output_range(config, given, prompt_bytes, if_raised)
        if too_low := self._limit_answered_at(turn):
            return replace(output, least=min(2 * too_low, output.most))
        return output

    def _limit_answered_at(self, turn: Turn) -> int:
        calls = self.calls(turn.agent, turn.index)
        return next((call.output_limit for call in calls if call.reply), 0)

    def _raise_output(self, turn: Turn) -> bool:
        """Give the model more room to think from now on, if that could help this turn."""
        config = self.configs[turn.agent.spec.model]
        request = self._request(turn)
        sent = input_ceiling(request)
        higher = self._output_range(turn, sent, if_raised=True).least
        is_left_out = any(request.adjustments.get(name, name) is None for name in OUTPUT_CAPS)
        if is_left_out or not 0 < self._limit_answered_at(turn) < higher:
            return False
        if not self.limiter.could_afford(_ceiling(sent, higher, config)):
            return False
        self.quirks.raise_output(config.model)
        return True

    def _fits_with_less_output(self, turn: Turn, refused: ModelRequest) -> bool:
        """Whether it was the room kept for the reply that overflowed, and not the prompt."""
        sent, window = input_ceiling(refused), self.window(turn.agent.spec.model)
        output = self._output_range(turn, sent).most
        refused_at = self.calls(turn.agent, turn.index)[-1].output_limit
        return output < refused_at and tokens_in(turn.messages) + output < window


def _ceiling(sent: int, written: int, config: ModelConfig) -> Amount:
    return Amount(sent + written, config.cost_ceiling(sent, written))
