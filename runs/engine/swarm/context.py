"""What every role in one swarm shares."""

from typing import Any

from runs.engine.agent.model_config import MAIN
from runs.engine.agent.records import Agent
from runs.engine.agent.role import AgentRole
from runs.engine.agent.session import Session
from runs.engine.agent.sizing import bytes_for
from runs.engine.code.bulk import BULK
from runs.engine.code.file_kinds import LOCK_FILE, MINIFIED, TEST, VENDORED
from runs.engine.code.index.graph import CodeIndex
from runs.engine.swarm import prompts
from runs.engine.swarm.coverage import Coverage
from runs.engine.swarm.inputs import SwarmInputs
from runs.engine.swarm.records import Finding
from runs.engine.tools.base import MAX_OUTPUT_CHARS, Tool
from runs.engine.tools.toolbox import Toolbox

DEFAULT_ROUNDS = 6
# Instructions, tools, persona and task, in tokens.
PROMPT_OVERHEAD = 1500
SMALLEST_SLICE_BYTES = 700
# What was left out for these reasons is searched only on request.
UNSEARCHED = (TEST, VENDORED, MINIFIED, LOCK_FILE, *BULK)


class Swarm:
    def __init__(self, session: Session, inputs: SwarmInputs) -> None:
        self.session, self.inputs, self.brief = session, inputs, inputs.brief
        self.options, self.ledger = session.options, session.ledger
        self.workspace = session.workspace
        self.coverage = Coverage(inputs.scope, session.ledger)
        hidden = frozenset(path for path, why in inputs.left_out.items() if why in UNSEARCHED)
        self.toolbox = Toolbox(session.workspace, session.indexed, hidden)
        self.rounds = session.options.max_rounds or DEFAULT_ROUNDS

    @property
    def index(self) -> CodeIndex:
        """Whole before any worker or verifier is made. The orchestrator may start sooner."""
        return self.session.index

    def findings(self) -> list[Finding]:
        shared = (record for records in self.inputs.shared.values() for record in records)
        return [*self.ledger.all(Finding), *(r for r in shared if isinstance(r, Finding))]

    def findings_in(self, path: str) -> list[Finding]:
        """Those that were shared become this run's own, so that it may add to them."""
        self.ledger.save(*self.inputs.shared.pop(path, ()))
        return self.ledger.find(Finding, path=path)

    def model_for(self, role: str) -> str:
        return role if role in self.session.caller.configs else MAIN

    def instructions(self, role: str) -> str:
        notes = self.ledger.progress.system_notes
        return prompts.instructions(role, self.inputs, self.options, notes)

    def room(self, role: str, share: float) -> int:
        """The bytes of source or findings that fill this share of a role's context window."""
        window = self.session.caller.window(self.model_for(role))
        return max(SMALLEST_SLICE_BYTES, bytes_for((window - PROMPT_OVERHEAD) * share))


class SwarmRole(AgentRole):
    def __init__(self, agent: Agent, swarm: Swarm) -> None:
        super().__init__(agent)
        self.swarm = swarm

    def granted_tools(self) -> list[Tool[Any]]:
        max_chars = min(MAX_OUTPUT_CHARS, self.swarm.room(self.agent.role, 0.1))
        return self.swarm.toolbox.take(self.agent.spec.tools, max_chars)
