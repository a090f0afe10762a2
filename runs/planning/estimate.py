"""A range for what a run will use, from the size of its scope."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from runs.engine.agent.model_config import MAIN, ModelConfig
from runs.engine.agent.output_limit import DEFAULT as DEFAULT_OUTPUT
from runs.engine.agent.sizing import BYTES_PER_TOKEN, bytes_for
from runs.engine.catalog.briefs import Brief
from runs.engine.llm.messages import Usage
from runs.options import OFFLINE, RunOptions


@dataclass(frozen=True)
class Habits:
    """How much a model does. These are assumptions, not measurements of a hosted model."""

    planning_turns: int
    worker_turns: int
    verifier_turns: int
    findings_per_worker: float
    output_per_turn: int


SPARING = Habits(2, 1, 1, findings_per_worker=0.5, output_per_turn=500)
THOROUGH = Habits(5, 3, 3, findings_per_worker=3, output_per_turn=3000)
# For a stage, at least and at most: its turns, and the tokens in and out of each.
TEAM_HABITS = ((3, 4000, 500), (30, 25_000, 2000))
RECHECK_HABITS = ((1, 3000, 500), (6, 12_000, 3000))
PROMPT_TOKENS = 1200
VERIFIER_TOKENS = 3000
MAX_MAP_TOKENS = 14_000


@dataclass(frozen=True)
class Estimate:
    tokens: tuple[int, int]
    # None when a price is unknown.
    dollars: tuple[Decimal, Decimal] | None
    # A cap that leaves room for the high end and for the calls in flight.
    proposed_budget: Decimal | None


def estimate(
    size: int, options: RunOptions, brief: Brief, configs: dict[str, ModelConfig]
) -> Estimate:
    """For a scope of `size` bytes."""
    if options.provider == OFFLINE or not size:
        # With nothing to read, a model may still verify what is carried, and write the report.
        cap = estimate_rechecks(1, options, configs).proposed_budget
        return Estimate((0, 0), (Decimal(0), Decimal(0)), cap or None)
    reader = configs.get("worker", configs[MAIN])
    if options.solo:
        size = min(size, bytes_for(reader.window * 0.75))
    workers = 1 if options.solo else math.ceil(size / bytes_for(options.slice_tokens))
    shard = int(size / BYTES_PER_TOKEN / workers) + PROMPT_TOKENS
    votes = options.verify_votes if brief.verify and options.verify else 0
    output_limit = options.max_output_tokens or DEFAULT_OUTPUT

    def calls(habits: Habits) -> list[tuple[int, ModelConfig, Usage]]:
        output = min(habits.output_per_turn, output_limit)
        checks = math.ceil(workers * habits.findings_per_worker) * votes * habits.verifier_turns
        planning = min(MAX_MAP_TOKENS, size // 200) + PROMPT_TOKENS
        return [
            (
                count,
                configs.get(role, configs[MAIN]),
                Usage(input_tokens=sent, output_tokens=output),
            )
            for count, role, sent in [
                (habits.planning_turns + 1, MAIN, planning),
                (workers * options.passes * habits.worker_turns, "worker", shard),
                (checks, "verifier", VERIFIER_TOKENS),
            ]
        ]

    ends = calls(SPARING), calls(THOROUGH)
    low, high = (sum(n * (u.input_tokens + u.output_tokens) for n, _, u in end) for end in ends)
    if not all(config.price for config in configs.values()):
        return Estimate((low, high), None, None)
    cheap, dear = (Decimal(sum(n * (c.cost(u) or 0) for n, c, u in end)) for end in ends)
    headroom = 2 * reader.cost_ceiling(bytes_for(shard), output_limit)
    return Estimate((low, high), (cheap, dear), Decimal(math.ceil((dear + headroom) * 2)) / 2)


def estimate_team(stages: int, options: RunOptions, configs: dict[str, ModelConfig]) -> Estimate:
    """Rougher than a swarm's: a team reads as much as it sees fit."""
    return _estimate_agents(stages, TEAM_HABITS, options, configs, MAIN)


def estimate_rechecks(cases: int, options: RunOptions, configs: dict[str, ModelConfig]) -> Estimate:
    verifiers = cases * options.verify_votes
    return _estimate_agents(verifiers, RECHECK_HABITS, options, configs, "verifier")


def _estimate_agents(
    agents: int,
    habits: Iterable[tuple[int, int, int]],
    options: RunOptions,
    configs: dict[str, ModelConfig],
    role: str,
) -> Estimate:
    ends = [
        Usage(input_tokens=agents * turns * prompt, output_tokens=agents * turns * output)
        for turns, prompt, output in habits
    ]
    low, high = (usage.input_tokens + usage.output_tokens for usage in ends)
    if not all(config.price for config in configs.values()):
        return Estimate((low, high), None, None)
    config = configs.get(role, configs[MAIN])
    cheap, dear = (config.cost(usage) or Decimal(0) for usage in ends)
    headroom = 2 * config.cost_ceiling(config.window, options.max_output_tokens or DEFAULT_OUTPUT)
    return Estimate((low, high), (cheap, dear), Decimal(math.ceil((dear + headroom) * 2)) / 2)
