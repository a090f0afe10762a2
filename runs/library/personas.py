"""Saving the personas that a swarm's orchestrator invented."""

from itertools import count

from django.utils.text import slugify

from runs.engine.catalog.files import Layer
from runs.engine.catalog.types import PERSONA
from runs.errors import InputError
from runs.library.catalog import stacks
from runs.library.catalog_files import import_layer
from runs.models import Run

# It leaves room for a number.
MAX_STEM = 58


def save_personas(run: Run, by_member: bool = False) -> list[str]:
    """As read-only types of the run's source, each under a free name. Returns those names."""
    invented = run.agents.exclude(spec__persona="").values_list("name", "spec__persona")
    known = stacks(run.source)
    taken = {name for _, name in known}
    saved = [
        (stack.name, stack.fields.get("system_prompt"))
        for stack in known.values()
        if PERSONA in stack.entry.tags
    ]
    layer: Layer = {}
    for called, persona in invented:
        if not (prompt := (persona or "")[:20_000].strip()):
            continue
        stem = slugify(called, allow_unicode=True)[:MAX_STEM].strip("-") or PERSONA
        if any(n.startswith(stem) and (text or "").strip() == prompt for n, text in saved):
            continue
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name not in taken)
        taken.add(name)
        saved.append((name, prompt))
        layer["type", name] = {
            "description": f"Invented for run {run.pk}.",
            "system_prompt": prompt,
            "tags": [PERSONA],
            "tool_permission": {"edit": "deny", "bash": "deny"},
        }
    if not layer:
        raise InputError("This run has no persona that is not saved already.")
    import_layer(layer, run.source, by_member=by_member)
    return [name for _, name in layer]
