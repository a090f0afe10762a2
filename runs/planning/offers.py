"""What a plan leaves out, kind by kind, and what it would cost to take each in."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from runs.engine.catalog.briefs import Brief
from runs.engine.code.file_kinds import TEST, kind_of
from runs.engine.code.scope import Scope, narrow
from runs.engine.code.spans import Span, by_path, subtract
from runs.engine.code.trimming import trim
from runs.engine.swarm.offline import python_only
from runs.options import OFFLINE, flag
from runs.planning.estimate import estimate
from runs.planning.exclusions import REASONS, longest_line, taken_kinds
from runs.planning.plan import Plan

# The option that lifts each reason, and its value if it takes one.
LIFTED_BY = {TEST: ("tests", "")} | {reason: ("take", name) for name, reason in REASONS.items()}


@dataclass(frozen=True)
class Offer:
    option: str
    value: str
    # What it would add to the plan's estimate.
    tokens: tuple[int, int]
    dollars: tuple[Decimal, Decimal] | None

    @property
    def as_flag(self) -> str:
        return f"{flag(self.option)} {self.value}".strip()


@dataclass
class LeftOut:
    reason: str
    paths: list[str] = field(default_factory=list)
    # Only some lines of these files are left out.
    in_part: bool = False
    offer: Offer | None = None


def left_out_of(plan: Plan) -> list[LeftOut]:
    """The most expensive first."""
    whole = defaultdict(list)
    for path, reason in plan.scope.left_out.items():
        whole[reason].append(path)
    kinds = [LeftOut(reason, paths) for reason, paths in whole.items()]
    kinds += [LeftOut(reason, paths, in_part=True) for reason, paths in plan.read_in_part.items()]
    if plan.brief:
        to_read = subtract(plan.scope.spans, plan.carry.spans if plan.carry else [])
        size = sum(map(plan.loaded.workspace.size, to_read))
        for kind in kinds:
            if kind.reason in LIFTED_BY and (spans := _gained(kind, plan, plan.brief)):
                kind.offer = _offer(kind.reason, size, spans, plan, plan.brief)
    return sorted(kinds, key=lambda k: (-k.offer.tokens[1] if k.offer else 1, k.reason))


def _gained(kind: LeftOut, plan: Plan, brief: Brief) -> list[Span]:
    workspace, options = plan.loaded.workspace, plan.options
    taken = taken_kinds(options, brief) | {kind.reason}
    wanted = by_path(plan.trimmed[kind.reason]) if kind.in_part else {}
    for path in () if kind.in_part else kind.paths:
        # Among tests, data is still data.
        other = kind.reason == TEST and kind_of(path, workspace.utf8(path), tests=True)
        if not other or other in taken:
            wanted[path] = [workspace.whole(path)]
    scope = Scope(narrow(wanted, {}, options.include, options.exclude, None).spans, {})
    if options.provider == OFFLINE:
        return python_only(scope, workspace).spans
    return trim(scope, workspace, longest_line(plan.configs), taken).scope.spans


def _offer(reason: str, size: int, spans: list[Span], plan: Plan, brief: Brief) -> Offer:
    size += sum(map(plan.loaded.workspace.size, spans))
    now, then = plan.estimate, estimate(size, plan.options, brief, plan.configs)
    low, high = (max(0, b - a) for a, b in zip(now.tokens, then.tokens, strict=True))
    dollars = None
    if now.dollars and then.dollars:
        ends = zip(now.dollars, then.dollars, strict=True)
        cheap, dear = (max(Decimal(0), b - a) for a, b in ends)
        dollars = cheap, dear
    option, value = LIFTED_BY[reason]
    return Offer(option, value, (low, high), dollars)
