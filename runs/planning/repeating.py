"""What a new run takes over from an earlier one."""

from decimal import Decimal
from typing import Any

from runs.models import Run, Source
from runs.models.secrets import decrypt

DEFAULTS_OF_1_0 = {"max_output_tokens": 16_384, "timeout": 600}
# Every proposed budget is a multiple of it.
PROPOSAL_STEP = Decimal("0.5")


# What a source keeps: where it is, its brief, its provider, its scope and its cap for one run.
SOURCE_OPTIONS = (
    *("path", "repo", "ref", "brief", "provider", "model"),
    *("include", "exclude", "tests", "take", "budget"),
)


def chosen_for(run: Run) -> dict[str, Any]:
    """The options that its user chose, without those that Swarmweb filled in."""
    options = run.options
    filled_in: dict[str, Any] = {"budget": run.proposed_budget}
    if run.is_offline:
        filled_in["verify"] = False
    if "send_secrets" not in run.frozen_options:
        filled_in |= DEFAULTS_OF_1_0
        # That release did not record whose a budget was.
        if options.budget and not run.in_terminal and not options.budget % PROPOSAL_STEP:
            filled_in["budget"] = options.budget
    return {
        name: value
        for name, value in options.chosen().items()
        if (name, getattr(options, name)) not in filled_in.items()
    }


def options_for(source: Source) -> dict[str, Any]:
    """What a run of this source starts from: its saved settings, or else its last swarm's."""
    if source.options is not None:
        address = {"repo": decrypt(source.encrypted_repo)} if source.encrypted_repo else {}
        return {**source.options, **address}
    last = source.runs.swarms().mainline().without_imports().prepared().first()
    chosen = chosen_for(last) if last else {}
    return {name: value for name, value in chosen.items() if name in SOURCE_OPTIONS}
