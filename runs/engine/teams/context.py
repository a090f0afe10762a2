"""What all the agents of a team's run share, and each one's place among them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID

from pydantic import BaseModel

from runs.engine.agent.model_config import MAIN
from runs.engine.agent.records import Agent
from runs.engine.agent.session import Session
from runs.engine.catalog.permissions import Authority
from runs.engine.catalog.types import AgentType, Catalog
from runs.engine.llm.messages import Message
from runs.engine.teams.records import Edit
from runs.engine.tools import sandbox
from runs.engine.tools.toolbox import Toolbox

DEFAULT_ROUNDS = 40
# Of agents below agents, counted across processes too.
MAX_DEPTH = 4


class TeamInputs(BaseModel):
    """What a team's run is given, frozen at its launch but for `extra_rounds`."""

    catalog: Catalog = Catalog()
    # By team.
    memories: dict[str, str] = {}
    # For a turn of a served agent: the conversation so far, and how many agents are above it.
    history: list[Message] = []
    depth: int = 0
    # What resumes have added to the loop of the run's own team.
    extra_rounds: int = 0


def config_key(type_name: str) -> str:
    return f"type:{type_name}"


@dataclass(frozen=True)
class Position:
    """Where in the run an agent is started."""

    # Unique to the decision that starts it.
    key: str
    authority: Authority
    # The types above it, and the teams that they are part of.
    callers: tuple[str, ...] = ()
    teams: tuple[str, ...] = ()
    parent_id: UUID | None = None
    tool_call_id: UUID | None = None
    history: list[Message] = field(default_factory=list)

    def within(self, part: str) -> "Position":
        return replace(self, key=f"{self.key}/{part}")


class TeamRun:
    def __init__(
        self, session: Session, inputs: TeamInputs, notes: str, tokens: dict[str, str]
    ) -> None:
        self.session, self.inputs, self.catalog = session, inputs, inputs.catalog
        self.options, self.ledger, self.workspace = (
            session.options,
            session.ledger,
            session.workspace,
        )
        self.notes = notes
        # For remote types, by name.
        self.tokens = tokens
        self.toolbox = Toolbox(session.workspace, session.indexed)
        for edit in self.ledger.all(Edit):
            self.workspace.write(edit.path, edit.data)

    @cached_property
    def has_sandbox(self) -> bool:
        """Asked once, so that the answer which offers the tool also confines its commands."""
        return not sandbox.why_no_sandbox()

    def model_for(self, agent_type: AgentType) -> str:
        key = config_key(agent_type.name)
        return key if agent_type.model and key in self.session.caller.configs else MAIN

    def save_file(self, agent: Agent, path: str, data: bytes | None) -> None:
        self.workspace.check_patchable(path)
        self.workspace.write(path, data)
        self.ledger.save(Edit(agent_id=agent.id, path=path, data=data))

    def attempt_at(self, position: Position) -> tuple[Agent | None, str]:
        """The agent that stands here, if any, and the key for a new one.

        One that failed stands until a person resumes the run.
        """
        retry = self.session.retry
        for earlier in range(retry, -1, -1):
            for agent in self.ledger.find(Agent, key=f"{position.key}/{earlier}"):
                if agent.is_open or agent.is_done or earlier == retry:
                    return agent, agent.key
        return None, f"{position.key}/{retry}"
