"""One tiny call to each further model, so a wrong name shows before the reading is paid for."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from runs.engine.agent.limiter import Cause, Halt, Halted
from runs.engine.agent.model_config import MAIN
from runs.engine.agent.records import Agent, Spec
from runs.engine.agent.role import AgentRole, NoAnswer
from runs.engine.agent.session import Session
from runs.engine.llm.errors import ModelError
from runs.engine.tools.base import Output, Tool

PROBE = "probe"


class Signal(BaseModel):
    ready: bool = True


class Ready(Tool[Signal]):
    name = "ready"
    description = "Say that you are ready."
    arguments = Signal

    async def run(self, arguments: Signal, call_id: UUID) -> Output:
        return Output("Good.")


class Probe(AgentRole):
    def __init__(self, agent: Agent, session: Session) -> None:
        super().__init__(agent)
        self.session = session

    def tools(self) -> Sequence[Tool[Any]]:
        return [Ready()]

    def is_done(self, turn: int) -> bool:
        return True

    def fail(self, error: ModelError | NoAnswer) -> None:
        # It stays open, so a resume tries it again.
        reason = f"The {self.agent.name} failed. {error} Check the model's name."
        self.session.limiter.close(Halt(Cause.PROVIDER, reason))
        raise Halted


async def probe_models(session: Session) -> None:
    configs, ledger = session.caller.configs, session.ledger
    for key, config in configs.items():
        if config != configs[MAIN] and not ledger.find(Agent, key=f"{PROBE}/{config.model}"):
            spec = Spec(
                model=key,
                instructions="This is a test of the connection.",
                task="Call the tool.",
                finisher=Ready.name,
            )
            name = f"probe of {config.model}"
            agent = Agent(key=f"{PROBE}/{config.model}", role=PROBE, name=name, spec=spec)
            session.start(Probe(agent, session))
    await session.wait_for(lambda: ledger.find(Agent, role=PROBE))
