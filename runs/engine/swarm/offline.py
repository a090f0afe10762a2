"""No model: each role is played by rule, and the workers run bandit."""

import ast
import asyncio
import json
import os
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from runs.engine.catalog.briefs import ANCHOR_FIELDS, Brief
from runs.engine.code.scope import Scope
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.engine.llm.errors import BadRequest
from runs.engine.llm.messages import Json, Message, ModelRequest, Pending, Reply, ToolUse, Usage
from runs.engine.tools import bandit
from runs.engine.tools.base import ToolError

LABEL = "Static analysis with no model"
CONFIDENCE = {"high": 0.9, "medium": 0.6, "low": 0.3}
PERSONA = "bandit"
NOT_PYTHON = "not Python (offline)"
FIELDS = {*ANCHOR_FIELDS, "title", "severity", "description", "suggested_fix", "cwe", "confidence"}
RESULT_LINE = re.compile(r"^\{.*\}$", re.MULTILINE)
PYTHON_SHEBANG = re.compile(rb"#![^\n]*\b(?:python|pypy)[\d.]*\b")


def python_only(scope: Scope, workspace: Workspace) -> Scope:
    """The Python in a scope. A file that bandit cannot analyse stays in it, with the reason."""
    paths = dict.fromkeys(span.path for span in scope.spans)
    others = {path: NOT_PYTHON for path in paths if not _is_python(path, workspace)}
    reasons = {path: _why_unreadable(path, workspace) for path in paths if path not in others}
    unreadable = {path: reason for path, reason in reasons.items() if reason}
    spans = [span for span in scope.spans if span.path not in others]
    return Scope(spans, scope.left_out | others | unreadable)


def unanalysable(spans: list[Span], left_out: dict[str, str]) -> dict[str, str]:
    """The files that are in scope though no worker can read them, and why."""
    return {span.path: left_out[span.path] for span in spans if span.path in left_out}


def _is_python(path: str, workspace: Workspace) -> bool:
    has_suffix = path.lower().endswith((".py", ".pyw"))
    return has_suffix or bool(PYTHON_SHEBANG.match(workspace.utf8(path)))


def _why_unreadable(path: str, workspace: Workspace) -> str:
    source = bandit.python_source(workspace, path)
    # As UTF-7 can. No finding could then be tied to a line.
    if source.count(b"\n") != workspace.utf8(path).count(b"\n"):
        return "has an encoding that hides line breaks (offline)"
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return "does not parse (offline)"
    return ""


def suits_bandit(brief: Brief) -> bool:
    """Whether its results take what bandit has to say, and ask for no more."""
    result, required = brief.result, brief.result.json_schema.get("required", [])
    return result.key == "findings" and {*required} <= FIELDS <= result.properties.keys()


@dataclass
class OfflineClient:
    workspace: Workspace
    cores: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(os.cpu_count() or 1))

    async def send(self, request: ModelRequest) -> Reply:
        tools = {tool.name for tool in request.tools}
        task = request.messages[1].text
        is_first_turn = len(request.messages) == 2
        if "submit_results" in tools:
            # A correction could only repeat the same analysis.
            results = await self._analyse(request.spans) if is_first_turn else {"findings": []}
            return _reply(calls=[("submit_results", results)])
        if not tools:
            return _reply(_narrative(task))
        if not is_first_turn:
            return _reply("The analysis is done.")
        return _reply(calls=self._plan(by_folder="dispatch_workers" in tools))

    async def poll(self, request: ModelRequest, remote_id: str) -> Reply | Pending:
        raise BadRequest(message="An offline run has no background requests.")

    async def cancel(self, remote_id: str) -> None:
        pass

    async def aclose(self) -> None:
        pass

    def _plan(self, by_folder: bool) -> list[tuple[str, Json]]:
        """One task for everything: the harness slices it."""
        tops = sorted({"".join(path.partition("/")[:2]) for path in self.workspace.paths})
        if by_folder:
            share = {"role": PERSONA, "focus": "Run bandit.", "paths": tops}
            return [("dispatch_workers", {"workers": [share]})]
        task = "Run bandit on " + ", ".join(f"`{top}`" for top in tops)
        return [
            ("create_subagent", {"name": PERSONA, "system_prompt": f"{LABEL}."}),
            ("assign_task", {"agent": PERSONA, "prompt": task}),
        ]

    async def _analyse(self, shown: Sequence[Span]) -> Json:
        try:
            async with self.cores:
                scan = await bandit.scan(self.workspace, sorted({span.path for span in shown}))
        except ToolError as error:
            raise BadRequest(message=str(error)) from None
        findings = [
            self._finding(issue)
            for issue in scan.issues
            if any(s.path == issue.path and s.start <= issue.line <= s.end for s in shown)
        ]
        return {"findings": findings, "skipped": scan.skipped}

    def _finding(self, issue: bandit.Issue) -> Json:
        lines = self.workspace.lines(issue.path)
        line = lines[issue.line - 1].strip()
        # A very short line, such as `except:`, is too little to anchor on its own.
        evidence = line if len(line) > 20 else "\n".join(lines[issue.line - 1 : issue.line + 2])
        return {
            "title": issue.message.split(". ")[0].rstrip("."),
            "severity": issue.severity,
            "file": issue.path,
            "line": issue.line,
            "evidence": evidence,
            "description": f"bandit {issue.rule}: {issue.message}",
            "suggested_fix": f"See {issue.advice_url}",
            "cwe": issue.cwe,
            "confidence": CONFIDENCE[issue.confidence],
        }


def _narrative(task: str) -> str:
    files = Counter(json.loads(line)["file"] for line in RESULT_LINE.findall(task))
    busiest = ", ".join(f"`{path}` ({count})" for path, count in files.most_common(5))
    return (
        "These are bandit's pattern matches in Python files. Nobody has checked whether an "
        "attacker can reach them, and flaws of logic or authorisation are beyond its rules."
        + (f"\n\nThe files with the most matches: {busiest}." if busiest else "")
    )


def _reply(text: str = "", calls: list[tuple[str, Json]] | None = None) -> Reply:
    uses = [
        ToolUse(id=uuid4().hex, name=name, arguments=json.dumps(arguments))
        for name, arguments in calls or []
    ]
    return Reply(message=Message(role="assistant", text=text, tool_uses=uses), usage=Usage())
