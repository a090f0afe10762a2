"""What a team remembers of a source, from run to run."""

from runs.engine.agent.records import AgentState
from runs.engine.teams.pipeline import MEMORY
from runs.errors import InputError
from runs.models import Memory, Run


def keep(run: Run) -> None:
    """Called in the transaction in which a run stops."""
    writers = run.agents.filter(role=MEMORY, state=AgentState.DONE)
    # One for each ending: a run that was given more rounds has several.
    if not (written := [writer.answer.strip()[: Memory.MAX_CHARS] for writer in writers]):
        return
    memory, _ = Memory.objects.select_for_update().get_or_create(team=run.name, source=run.source)
    # Notes that a person or another run changed meanwhile are theirs to keep.
    if memory.text in (run.team_inputs.memories.get(run.name, ""), *written):
        memory.text = written[-1]
        memory.save(update_fields=["text"])


def rewrite(memory: Memory, seen: str, text: str) -> None:
    # Browsers send every line end as CRLF.
    seen, text = (given.replace("\r\n", "\n").replace("\0", "") for given in (seen, text))
    if len(text) > Memory.MAX_CHARS:
        raise InputError(f"These notes are over the limit of {Memory.MAX_CHARS:,} characters.")
    if not Memory.objects.filter(pk=memory.pk, text=seen).update(text=text):
        raise InputError("These notes changed in the meantime, so nothing was saved.")
