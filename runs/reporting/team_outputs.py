"""The outputs of a team's run, or one agent's."""

import io
import zipfile
from collections.abc import Callable, Iterator

from runs.engine.agent.records import AgentState
from runs.engine.code.patches import file_patch
from runs.engine.code.secrets.view import Redacted
from runs.engine.teams.pipeline import MEMORY
from runs.models import Run
from runs.reporting.figures import figures
from runs.reporting.inert import contained, literal
from runs.reporting.masking import Mask
from runs.reporting.wording import cost_of
from runs.sources.secrets import load_secrets

Contents = tuple[bytes | None, bytes | None]


def changed_files(run: Run) -> dict[str, Contents]:
    """Each file's real content before and after. None is a file that is not there."""
    return real_changes(*load_edits(run))


def load_edits(run: Run) -> tuple[dict[str, bytes | None], Redacted]:
    """Each file as the run's agents wrote it, and a view of what those files were."""
    rows = run.edits.values_list("path", "data")
    written = {path: None if data is None else bytes(data) for path, data in rows}
    return written, load_secrets(run, also=written)


def real_changes(written: dict[str, bytes | None], view: Redacted) -> dict[str, Contents]:
    pairs = {
        path: (
            view.saved_data(path) if path in view else None,
            None if data is None else view.restored(path, data),
        )
        for path, data in sorted(written.items())
    }
    return {path: (old, new) for path, (old, new) in pairs.items() if old != new}


def patch(run: Run) -> bytes:
    """With paths from the git root, which is how `git apply` reads them from any folder."""
    changes = changed_files(run).items()
    return b"".join(file_patch(run.source.prefix + path, *pair) for path, pair in changes)


def archive(run: Run) -> bytes:
    """The files that the run wrote."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as files:
        for path, (_, data) in changed_files(run).items():
            if data is not None:
                files.writestr(path, data)
    return buffer.getvalue()


def report(run: Run, reword: Callable[[str], str] = str) -> str:
    """`reword` is for our own messages, and never touches the task or an agent's answer."""
    return "\n\n".join(_blocks(run, reword)) + "\n"


def _blocks(run: Run, reword: Callable[[str], str]) -> Iterator[str]:
    partial = "" if run.status == Run.Status.COMPLETE else f" (partial: {run.status})"
    yield f"# {literal(run.name.capitalize())} on {literal(run.source.name)}{partial}"
    yield from (f"> {literal(reword(notice))}" for notice in [run.reason, *run.notices] if notice)
    mask = Mask(run)
    facts = {
        "Task": mask(run.options.task),
        "Changed": ", ".join(changed_files(run)) or "no file",
        "Cost": cost_of(figures(run)),
    }
    yield "\n".join(f"- **{name}:** {literal(value)}" for name, value in facts.items())
    for agent in run.agents.filter(parent=None, state=AgentState.DONE).exclude(role=MEMORY):
        yield f"## {literal(agent.name.capitalize())}"
        yield contained(mask(agent.answer))
