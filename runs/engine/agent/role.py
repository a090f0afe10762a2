from collections.abc import Sequence
from typing import Any

from runs.engine.agent.limiter import Priority
from runs.engine.agent.records import Agent, AgentState
from runs.engine.llm.errors import ModelError, PolicyRefusal
from runs.engine.llm.messages import Reply
from runs.engine.tools.base import Tool


class NoAnswer(Exception):
    """The agent used up its rounds and corrections without ending as it should."""


class AgentRole:
    """What sets one kind of agent apart. The loop is the same for all.

    `conclude` and `fail` never await, so all that they save commits with the agent's outcome.
    """

    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def tools(self) -> Sequence[Tool[Any]]:
        return ()

    def priority(self, turn: int) -> Priority:
        return Priority.LEADING

    def remark(self, turn: int) -> str:
        """What to tell the agent after this turn's tool results, if anything."""
        return ""

    def is_done(self, turn: int) -> bool:
        """Whether to end after this turn's tools, without asking the model again."""
        return False

    def conclude(self, reply: Reply) -> None:
        self.agent.state = AgentState.DONE
        self.agent.answer = reply.message.text

    def fail(self, error: ModelError | NoAnswer) -> None:
        refused = isinstance(error, PolicyRefusal)
        self.agent.state = AgentState.REFUSED if refused else AgentState.FAILED
        self.agent.note = str(error)
