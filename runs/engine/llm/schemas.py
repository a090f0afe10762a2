"""Tool schemas as every server can take them.

llama.cpp compiles a schema into a grammar, and fails on most patterns and on long repetitions.
Nothing is lost by leaving those out, since each tool checks its own arguments.
"""

from dataclasses import replace
from typing import Any

from runs.engine.llm.decoding import as_count
from runs.engine.llm.messages import ToolSpec

REPETITIONS = ("maxLength", "minLength", "maxItems", "minItems")
MAX_REPETITIONS = 500
# Their keys are names that someone chose, such as an argument called `pattern`.
BY_NAME = ("properties", "$defs", "definitions")
VALUES = ("enum", "const", "default", "examples")


def portable(tool: ToolSpec) -> ToolSpec:
    return replace(tool, parameters=_portable(tool.parameters))


def _portable(node: Any) -> Any:
    if isinstance(node, list):
        return [_portable(part) for part in node]
    if not isinstance(node, dict):
        return node
    kept = {}
    for key, value in node.items():
        if key in BY_NAME and isinstance(value, dict):
            kept[key] = {name: _portable(part) for name, part in value.items()}
        elif key in REPETITIONS and (as_count(value) or 0) > MAX_REPETITIONS:
            continue
        elif key != "pattern":
            kept[key] = value if key in VALUES else _portable(value)
    return kept
