"""Runs variants of one swarm on one snapshot, under one budget."""

from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path

from runs.errors import InputError
from runs.execution.submit import submit_run
from runs.models import Call, Run
from runs.options import OPTIONS, Group, RunOptions
from runs.outages import patiently
from runs.planning.plan import Plan
from runs.planning.planner import admit, make_plan
from runs.providers.model_configs import require_keys
from runs.reporting.comparison import analysis
from runs.reporting.escapes import without_escapes
from runs.reporting.outputs import write_files, write_outputs
from runs.reporting.spend import spend
from runs.sources.ingest import load_source, output_name
from runs.sources.output_folder import refuse_links
from swarmweb.terminal import display
from swarmweb.terminal.escapes import printable
from swarmweb.terminal.foreground import EXIT_INCOMPLETE, attend
from swarmweb.terminal.progress import progress_of

TIERS = ["service-tier=default", "service-tier=flex"]
SHARED_GROUPS = (Group.SOURCE, Group.SCOPE, Group.PRIVACY, Group.OUTPUT)


def compare(options: RunOptions, variants: list[str], dry_run: bool) -> int:
    varied = {text: _vary(options, text) for text in variants or TIERS}
    if len(varied) < 2:
        raise InputError("Give --variant two or more times, or not at all to compare the tiers.")
    for variant in varied.values():
        _, configs = admit(variant, None)
        if not dry_run:
            require_keys(configs)
    loaded = load_source(options)
    plans = {text: make_plan(variant, loaded) for text, variant in varied.items()}
    folder = Path(options.output) / output_name("compare", loaded.checkout.name)
    runs: dict[str, Run] = {}
    for text, plan in plans.items():
        display.out.print(printable(f"\nVariant {text}"), style="bold")
        if dry_run:
            display.show_plan(plan)
            continue
        refuse_links(folder, options.path)
        shared = _with_its_share(plan, list(runs.values()), len(plans) - len(runs))
        run = runs[text] = patiently(partial(submit_run, shared, None, in_terminal=True))
        attend(run, plan.workspace)
        patiently(progress_of(run).show_outcome)
        patiently(partial(write_outputs, run, str(folder / str(len(runs)))))
        compared = patiently(partial(analysis, runs))
        write_files(folder, {"analysis.md": without_escapes("analysis.md", compared)})
        if run.desired != Run.Desired.RUN or run.is_active:
            break
    if dry_run:
        return 0
    display.out.print(f"\nAnalysis  {folder / 'analysis.md'}")
    complete = [run for run in runs.values() if run.status == Run.Status.COMPLETE]
    return 0 if len(complete) == len(plans) else EXIT_INCOMPLETE


def _vary(options: RunOptions, text: str) -> RunOptions:
    changes = {}
    for setting in text.split(","):
        typed, has_value, value = setting.partition("=")
        name = typed.strip().lstrip("-").replace("-", "_")
        if name not in OPTIONS:
            raise InputError(f"--variant {text!r}: there is no option {typed!r}. Try model=NAME.")
        if OPTIONS[name].group in SHARED_GROUPS or name in ("budget", "max_tokens"):
            raise InputError(f"All variants share {typed}. Give it outside --variant.")
        changes[name] = value if has_value else "true"
    return RunOptions.parse(options.chosen() | changes)


def _with_its_share(plan: Plan, earlier: list[Run], variants_left: int) -> Plan:
    """An equal share of what the earlier variants left."""
    used, options, caps = spend(Call.objects.filter(run__in=earlier)).committed, plan.options, {}
    if options.budget is not None:
        caps["budget"] = str(max(Decimal(0), options.budget - used.dollars) / variants_left)
    if options.max_tokens is not None:
        caps["max_tokens"] = str(max(1, (options.max_tokens - used.tokens) // variants_left))
    return replace(plan, options=RunOptions.parse(options.chosen() | caps))
