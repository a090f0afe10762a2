"""Whether a run has a cap, and whether the cap lets it work."""

from collections.abc import Iterator, Mapping

from runs.engine.agent.model_config import MAIN, ModelConfig
from runs.engine.agent.output_limit import output_range
from runs.engine.agent.sizing import TEMPLATE_TOKENS, bytes_for
from runs.options import RunOptions
from runs.planning.estimate import PROMPT_TOKENS
from runs.planning.plan import Plan

REMEDY = "The run would pause there. Raise the cap, or lower --max-output-tokens."


def lacks_cap(options: RunOptions, configs: Mapping[str, ModelConfig]) -> bool:
    """Whether nothing limits what the run may spend. A model priced at zero spends nothing."""
    may_cost = any(not config.price or config.cost_ceiling(1, 1) for config in configs.values())
    return may_cost and options.budget is None and options.max_tokens is None


def cap_warning(plan: Plan) -> str:
    """About the first call whose reservation alone is more than a cap."""
    options = plan.options
    for call, config, source_bytes in _calls(plan) if plan.destinations else ():
        # A reservation counts each byte as a token.
        sent = TEMPLATE_TOKENS + bytes_for(PROMPT_TOKENS) + source_bytes
        output = output_range(options.max_output_tokens, config.window, sent, None, False).least
        dollars = config.cost_ceiling(sent, output)
        if options.budget is not None and dollars > options.budget:
            cap, needed = f"${options.budget:,}", f"${dollars:,.4f}"
        elif options.max_tokens is not None and sent + output > options.max_tokens:
            cap, needed = f"{options.max_tokens:,} tokens", f"{sent + output:,}"
        else:
            continue
        return f"A cap of {cap} cannot pay for {call}, which reserves about {needed}. {REMEDY}"
    return ""


def _calls(plan: Plan) -> Iterator[tuple[str, ModelConfig, int]]:
    main = plan.configs[MAIN]
    yield "one call", main, 0
    if plan.scope.spans:
        worker = plan.configs.get("worker", main)
        full_slice = bytes_for(min(plan.options.slice_tokens, worker.window))
        yield "a worker's call on a full slice", worker, min(plan.source_bytes, full_slice)
    if verifier := plan.configs.get("verifier"):
        yield "a verifier's call", verifier, 0
