"""--findings: a run that reads nothing, and has verifiers judge another scanner's results."""

from collections import Counter

from runs.cases.baseline import read_baseline
from runs.cases.rechecks import needs_proof
from runs.engine.agent.model_config import ModelConfig
from runs.engine.catalog.briefs import Brief
from runs.engine.code.scope import Scope
from runs.engine.swarm.imported import Imported
from runs.engine.swarm.offline import suits_bandit
from runs.engine.tools.toolbox import what_leaves
from runs.errors import InputError
from runs.models import User
from runs.options import RunOptions
from runs.planning.estimate import estimate_rechecks
from runs.planning.plan import Plan
from runs.scanners.claims import claims_from
from runs.scanners.uploads import load_alerts
from runs.sources.ingest import LoadedSource

NOT_READ = "not read when verifying a scanner"
MOST_CLAIMS = 10_000


def plan_import(
    options: RunOptions,
    brief: Brief,
    configs: dict[str, ModelConfig],
    loaded: LoadedSource,
    user: User | None,
) -> Plan:
    takes_them = brief.anchor and brief.result.kind == "cwe" and suits_bandit(brief)
    if not (takes_them and needs_proof(brief)):
        raise InputError(f"The {brief.name} brief takes no scanner's results. Use audit.", "brief")
    imported = claims_from(load_alerts(options.findings, user), loaded, options)
    if (count := len(imported.claims)) > MOST_CLAIMS:
        raise InputError(
            f"That is {count:,} findings, and a run verifies at most {MOST_CLAIMS:,}. "
            "Take a part at a time with --include or --exclude.",
            "findings",
        )
    return Plan(
        options,
        brief,
        configs,
        loaded,
        Scope([], dict.fromkeys(loaded.workspace.paths, NOT_READ) | loaded.omitted),
        estimate_rechecks(count, options, configs),
        [*_notices(imported), *what_leaves(brief.tools.verifier, options)],
        baseline=read_baseline(options.baseline, brief.name) if options.baseline else None,
        imported=imported,
    )


def _notices(imported: Imported) -> list[str]:
    joined = imported.results - len(imported.claims) - len(imported.set_aside)
    notices = [
        "This run reads nothing, and says nothing of other code or other cases. "
        f"Results in the file: {imported.results:,}. To verify: {len(imported.claims):,}."
        + (f" Joined to another of the same line and kind: {joined:,}." if joined else "")
    ]
    if reasons := Counter(result.reason for result in imported.set_aside).most_common():
        counts = "; ".join(f"{reason} ({count:,})" for reason, count in reasons)
        notices.append(f"Set aside, and listed in the report and rejected.json: {counts}.")
    return notices
