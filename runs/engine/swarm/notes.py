"""The orchestrator's notes on the system, which every later worker and verifier is given."""

from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel

from runs.engine.agent.records import ToolCall
from runs.engine.swarm.context import Swarm
from runs.engine.tools.base import Output, Tool, ToolError

MAX_NOTES_CHARS = 3000


class Notes(BaseModel):
    notes: str


@dataclass
class WriteNotes(Tool[Notes]):
    name = "write_notes"
    description = (
        "Tell every later worker and verifier how this system works: facts that you have seen, "
        "with their files, in under 300 words. It replaces any earlier notes."
    )
    arguments = Notes

    swarm: Swarm

    async def run(self, arguments: Notes, call_id: UUID) -> Output:
        publish_notes(self.swarm, [self.swarm.ledger.get(ToolCall, call_id)])
        is_cut = len(arguments.notes.strip()) > MAX_NOTES_CHARS
        return Output(f"Kept the first {MAX_NOTES_CHARS:,} characters." if is_cut else "Kept.")


def publish_notes(swarm: Swarm, calls: list[ToolCall]) -> None:
    """The last notes among these calls become the run's."""
    progress = swarm.ledger.progress
    for call in calls:
        if call.name == WriteNotes.name:
            with suppress(ToolError):
                written = WriteNotes(swarm).parse(call.arguments).notes.strip()
                progress.system_notes = written[:MAX_NOTES_CHARS]
                swarm.ledger.save(progress)
