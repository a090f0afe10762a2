"""The part of planning that is particular to a swarm."""

from collections import Counter

from runs.cases.baseline import read_baseline
from runs.engine.agent.model_config import ModelConfig
from runs.engine.catalog.briefs import Brief
from runs.engine.code.bulk import LIBRARY, bulk_kind
from runs.engine.code.changes import MADE_UNREADABLE, diff_scope
from runs.engine.code.dependencies import UNPARSED
from runs.engine.code.dependencies.scope import dependency_scope
from runs.engine.code.scope import Scope, choose_scope
from runs.engine.code.spans import Span, count_lines, describe, intersect, subtract
from runs.engine.code.trimming import TOO_LONG, Trimmed, trim
from runs.engine.swarm.offline import LABEL, NOT_PYTHON, python_only, unanalysable
from runs.engine.tools.toolbox import what_leaves
from runs.errors import InputError
from runs.library.briefs import find_brief
from runs.models import Source
from runs.options import OFFLINE, RunOptions
from runs.planning import incremental
from runs.planning.estimate import estimate
from runs.planning.exclusions import longest_line, taken_kinds
from runs.planning.personas import saved_personas
from runs.planning.plan import Plan
from runs.sources.ingest import LoadedSource

LONG_LINES_NAMED = 5


def choose_brief(options: RunOptions) -> Brief:
    brief = find_brief(options.brief)
    if brief.asks and not options.focus:
        raise InputError(f"The {brief.name} brief needs a {brief.asks}: give --focus.", "focus")
    return brief


def plan_swarm(
    options: RunOptions,
    brief: Brief,
    configs: dict[str, ModelConfig],
    loaded: LoadedSource,
    source: Source | None,
) -> Plan:
    scope, notices = _scope(options, brief, loaded), _about_tools(options, brief)
    unparsed = [path for path, why in scope.left_out.items() if why.startswith(UNPARSED)]
    notices += [f"{path} {scope.left_out[path]}" for path in unparsed]
    trimmed: dict[str, list[Span]] = {}
    if options.provider == OFFLINE:
        options = options.model_copy(update={"verify": False})
        scope = python_only(scope, loaded.workspace)
        notices.append(f"{LABEL}: bandit reads the Python files, and nothing is verified.")
        if others := Counter(scope.left_out.values())[NOT_PYTHON]:
            notices.append(
                f"Files that are not Python, and were searched only for secrets: {others:,}. "
                "Add a provider to have a model read them."
            )
        if unread := unanalysable(*scope):
            notices.append(f"Python files that bandit cannot analyse stay unread: {len(unread):,}.")
    else:
        scope, trimmed = _trim(scope, options, brief, configs, loaded)
        notices += _about_long_lines(trimmed.get(TOO_LONG, []), longest_line(configs))
    # A change that touches nothing in scope is an honest, empty review.
    if not (scope.spans or options.diff or NOT_PYTHON in scope.left_out.values()):
        raise InputError(_why_empty(scope), "repo" if options.repo else "path")
    baseline = read_baseline(options.baseline, brief.name) if options.baseline else None
    previous = incremental.previous_run(loaded.checkout.identity, brief.name, options)
    carry, to_read = None, scope.spans
    if options.incremental and (
        obstacle := incremental.obstacle(previous, brief, options, configs)
    ):
        notices.append(f"This is a full run: {obstacle}.")
    elif options.incremental and previous:
        carry = incremental.plan_carry(previous, loaded.workspace, scope.spans)
        to_read = subtract(scope.spans, carry.spans)
        notices.append(
            f"{count_lines(to_read):,} lines are in changed files, or were unread. "
            f"The other {count_lines(carry.spans):,} are carried from run {previous.pk}."
        )
    cost = estimate(sum(map(loaded.workspace.size, to_read)), options, brief, configs)
    offered, withheld = saved_personas(options, source)
    notices += withheld
    return Plan(
        options,
        brief,
        configs,
        loaded,
        scope,
        cost,
        notices,
        previous,
        carry,
        baseline,
        offered,
        trimmed,
    )


def _about_tools(options: RunOptions, brief: Brief) -> list[str]:
    notices = what_leaves(brief.tools.all, options)
    if brief.unit == "dependency" and "advisories" not in options.allow:
        notices.append("Advisories are not checked. Turn that on with --allow advisories.")
    if brief.result.caution:
        notices.append(brief.result.caution)
    return notices


def _about_long_lines(spans: list[Span], limit: int) -> list[str]:
    if not spans:
        return []
    more = ", and more" if len(spans) > LONG_LINES_NAMED else ""
    return [
        f"Lines of over {limit:,} bytes do not fit a worker, and are not read: "
        f"{describe(spans[:LONG_LINES_NAMED])}{more}. Reformat them, or use a larger model."
    ]


def _trim(
    scope: Scope,
    options: RunOptions,
    brief: Brief,
    configs: dict[str, ModelConfig],
    loaded: LoadedSource,
) -> Trimmed:
    workspace, changed = loaded.workspace, loaded.changes.lines if loaded.changes else []
    scope, lines = trim(scope, workspace, longest_line(configs), taken_kinds(options, brief))
    # A change must not pass its review by putting code on a line that nobody can read.
    hidden = {
        span.path: MADE_UNREADABLE
        for span in intersect(lines.get(TOO_LONG, []), changed)
        if bulk_kind(span.path, workspace.utf8(span.path)) in (None, LIBRARY)
    }
    spans = [span for span in scope.spans if span.path not in hidden]
    return Trimmed(Scope(spans, scope.left_out | hidden), lines)


def _scope(options: RunOptions, brief: Brief, loaded: LoadedSource) -> Scope:
    narrowing = options.model_dump(include={"tests", "include", "exclude", "max_files"})
    narrowing["taken"] = taken_kinds(options, brief)
    if brief.unit == "dependency":
        scope = dependency_scope(loaded.workspace, loaded.omitted, **narrowing)
        return _only_changed(scope, loaded.changes.lines) if loaded.changes else scope
    if loaded.changes:
        return diff_scope(loaded.workspace, loaded.omitted, loaded.changes, **narrowing)
    return choose_scope(loaded.workspace, loaded.omitted, **narrowing)


def _only_changed(scope: Scope, changed: list[Span]) -> Scope:
    spans = intersect(scope.spans, changed)
    untouched = {span.path for span in scope.spans} - {span.path for span in spans}
    return Scope(spans, scope.left_out | dict.fromkeys(untouched, "unchanged"))


def _why_empty(scope: Scope) -> str:
    if not scope.left_out:
        return "There is nothing to read: the source has no files, or git ignores them all."
    reasons = Counter(scope.left_out.values()).most_common()
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
    return (
        f"There is nothing to read. Left out: {left_out}. "
        "See --include, --exclude, --tests and --take."
    )
