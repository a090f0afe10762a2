"""What a run would read and cost, worked out before anything is stored or spent."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Self

from runs.cases.baseline import Baseline
from runs.engine.agent.model_config import ModelConfig
from runs.engine.catalog.briefs import Brief
from runs.engine.code.scope import Scope
from runs.engine.code.secrets.records import CONTINUED
from runs.engine.code.spans import Span, count_lines
from runs.engine.code.workspace import Workspace
from runs.engine.swarm.imported import Imported
from runs.engine.teams.context import TeamInputs
from runs.models import Run
from runs.options import OFFLINE, RunOptions
from runs.planning import incremental
from runs.planning.estimate import Estimate
from runs.sources.ingest import LoadedSource
from runs.sources.secrets import as_sent

# The options that a plan shows, or that say what kind of work it is.
DECISIVE = ("brief", "team", "agent", "budget", "max_tokens", "verify", "solo", "findings")


@dataclass(frozen=True)
class Plan:
    options: RunOptions
    # None for a team or an agent.
    brief: Brief | None
    configs: dict[str, ModelConfig]
    loaded: LoadedSource
    scope: Scope
    estimate: Estimate
    # What the user should know before spending.
    notices: list[str] = field(default_factory=list)
    previous: Run | None = None
    carry: incremental.Carry | None = None
    baseline: Baseline | None = None
    team_inputs: TeamInputs = field(default_factory=TeamInputs)
    # Lines taken out of files that are worth reading, by reason.
    trimmed: dict[str, list[Span]] = field(default_factory=dict)
    # With --findings.
    imported: Imported | None = None

    @cached_property
    def workspace(self) -> Workspace:
        """As its agents will see it."""
        return as_sent(self.loaded.workspace, self.loaded.scan.secrets, self.options)

    @property
    def secrets_notice(self) -> str:
        secrets = [s for s in self.loaded.scan.secrets if s.kind != CONTINUED]
        if not secrets or self.options.provider == OFFLINE:
            return ""
        found = f"Secrets found: {len(secrets):,}."
        if self.options.send_secrets:
            return f"{found} They are sent as they are, because of --send-secrets."
        return f"{found} They are held back: a placeholder is sent for each."

    def with_proposed_budget(self) -> Self:
        proposal = self.estimate.proposed_budget
        if self.options.budget is not None or not proposal:
            return self
        return replace(self, options=self.options.model_copy(update={"budget": proposal}))

    @cached_property
    def content_digest(self) -> str:
        """Of the files that it is to work on. Web pages have none: each fetch may differ."""
        workspace, digest = self.loaded.workspace, sha256()
        paths = sorted({span.path for span in self.scope.spans}) or workspace.paths
        for path in () if self.options.url else paths:
            digest.update(ascii(path).encode() + sha256(workspace.data(path)).digest())
        return digest.hexdigest()

    @property
    def digest(self) -> str:
        """Proves that a form showed this very plan: its source, work, models, cost and caps."""
        shown = [
            self.loaded.checkout.identity,
            self.content_digest,
            self.options.model_dump(include=set(DECISIVE)),
            [(config.model, config.endpoint.base_url) for config in self.configs.values()],
            self.estimate.proposed_budget,
            self.lines if self.options.path or self.options.repo else self.options.url,
            self.notices,
        ]
        return sha256(ascii(shown).encode()).hexdigest()

    @property
    def source_bytes(self) -> int:
        """About how large the scope is."""
        workspace = self.loaded.workspace
        return sum(
            len(workspace.utf8(span.path))
            if span == workspace.whole(span.path)
            else workspace.size(span)
            for span in self.scope.spans
        )

    @property
    def read_in_part(self) -> dict[str, list[str]]:
        """The files that stay in scope without some of their lines, by reason."""
        return {
            reason: paths
            for reason, spans in self.trimmed.items()
            if (paths := sorted({s.path for s in spans if s.path not in self.scope.left_out}))
        }

    @property
    def left_out_counts(self) -> dict[str, dict[str, int]]:
        read = {span.path for span in self.scope.spans}
        return {
            "files": Counter(why for path, why in self.scope.left_out.items() if path not in read),
            "parts": {reason: len(paths) for reason, paths in self.read_in_part.items()},
        }

    @property
    def files(self) -> int:
        return len({span.path for span in self.scope.spans})

    @property
    def lines(self) -> int:
        return count_lines(self.scope.spans)

    @property
    def destinations(self) -> list[str]:
        """Everywhere that the source's text may be sent."""
        return sorted({config.endpoint.base_url for config in self.configs.values()} - {""})
