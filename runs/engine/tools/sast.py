from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel

from runs.engine.code.spans import Span, merge
from runs.engine.code.workspace import Workspace
from runs.engine.tools import bandit, semgrep
from runs.engine.tools.base import Output, Tool, ToolError, clip

MAX_FILES = 500
MAX_NAMED = 20


class Arguments(BaseModel):
    path: str


@dataclass
class RunSast(Tool[Arguments]):
    name = "run_sast"
    description = "Run static analysis on a file or folder. Its hits are leads to check."
    arguments = Arguments

    workspace: Workspace
    max_chars: int

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        file = self.workspace.resolve(arguments.path)
        paths = [file] if file else self.workspace.under(arguments.path)
        if not paths:
            raise ToolError(f"There is no file or folder {arguments.path!r}.")
        if len(paths) > MAX_FILES:
            raise ToolError(f"That is over the limit of {MAX_FILES} files. Name a smaller folder.")
        scans = []
        if python := [path for path in paths if path.endswith(".py")]:
            scans.append((python, await bandit.scan(self.workspace, python)))
        if semgrep.is_available():
            scans.append((paths, await semgrep.scan(self.workspace, paths)))

        analysed = {path for given, scan in scans for path in given if path not in scan.skipped}
        why = {path: reason for _, scan in scans for path, reason in scan.skipped.items()}
        missed = [
            f"Not analysed: {path} ({why.get(path, 'no analyser for its language')})"
            for path in paths
            if path not in analysed
        ]
        if not analysed:
            raise ToolError("\n".join(missed[:MAX_NAMED]))
        issues = [issue for _, scan in scans for issue in scan.issues]
        tally = f"Analysed {len(analysed)} of {len(paths)} files. Hits: {len(issues)}."
        text, spans = "\n".join([tally, *missed[:MAX_NAMED]]), []
        for issue in issues:
            text += f"\n{issue.path}:{issue.line} {issue.severity} {issue.rule}: "
            if len(text) < self.max_chars:
                # A message may quote its line, as bandit's does a password.
                spans.append(Span(issue.path, issue.line, issue.line))
            text += issue.message
        return Output(clip(text, self.max_chars), merge(spans))
