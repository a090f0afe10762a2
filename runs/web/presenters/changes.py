"""A team's diffs as its Changes tab shows them: its own, and those of its remote members."""

import re
from dataclasses import dataclass

from runs.engine.code.secrets.diffs import FILE_START
from runs.engine.teams.remote import REMOTE
from runs.models import Agent, Run, User
from runs.reporting.concealed_changes import changes_of
from runs.reporting.highlight import mark_reordering
from runs.reporting.masking import Mask
from runs.web.presenters.reveal import Reveal

LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}
FILE_NAME = re.compile(r'diff --git .* "?b/(.*?)"?$', re.MULTILINE)
FATE = re.compile(r"^(new|deleted) file mode ", re.MULTILINE)


@dataclass(frozen=True)
class FileDiff:
    name: str
    # "new", "deleted", or empty for a file that was only changed.
    fate: str
    # Each with its kind.
    lines: list[tuple[str, str]]


@dataclass(frozen=True)
class RemoteChanges:
    agent: Agent
    diffs: list[FileDiff]
    # The run that made them, if this home has it and the reader sees it.
    run: Run | None


def own_diffs(run: Run, reveal: Reveal) -> list[FileDiff]:
    diffs = []
    for name, change in changes_of(run).items():
        real, concealed = (
            diff.decode(errors="replace") for diff in (change.real_diff, change.concealed_diff)
        )
        diffs.append(_file_diff(name, real, reveal.choose(_hunks(real), _hunks(concealed))))
    return diffs


def remote_changes(run: Run, user: User) -> list[RemoteChanges]:
    agents = run.agents.filter(role=REMOTE).exclude(remote_patch="")
    mask = Mask(run)
    changes = []
    for agent in agents:
        theirs = remote_run_of(agent)
        # Its run knows secrets that the patch alone does not give away, whoever is reading.
        patch = mask(Mask(theirs)(agent.remote_patch) if theirs else agent.remote_patch)
        is_visible = theirs and Run.objects.visible_to(user).contains(theirs)
        changes.append(RemoteChanges(agent, _split(patch), theirs if is_visible else None))
    return changes


def remote_run_of(agent: Agent) -> Run | None:
    """Another home numbers its runs too, so ours must have begun while the agent waited."""
    if not (agent.remote_run and agent.finished_at):
        return None
    meanwhile = Run.objects.filter(created_at__range=(agent.created_at, agent.finished_at))
    return meanwhile.filter(pk=agent.remote_run, kind=Run.Kind.AGENT).first()


def _split(patch: str) -> list[FileDiff]:
    diffs = []
    for diff in filter(str.strip, FILE_START.split(patch)):
        if name := FILE_NAME.match(diff):
            diffs.append(_file_diff(name[1], diff, _hunks(diff)))
        else:
            diffs.append(_file_diff("Patch", "", diff.strip("\n").split("\n")))
    return diffs


def _file_diff(name: str, diff: str, lines: list[str]) -> FileDiff:
    fate = FATE.search(diff)
    shown = [mark_reordering(line.rstrip("\r")) for line in lines if line]
    kinds = [(LINE_KINDS.get(line[:1], ""), line) for line in shown]
    return FileDiff(mark_reordering(name), fate[1] if fate else "", kinds)


def _hunks(diff: str) -> list[str]:
    _, start, hunks = diff.partition("\n@@")
    return (start + hunks).strip("\n").split("\n")
