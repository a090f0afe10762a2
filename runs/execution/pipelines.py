"""What each kind of run needs from the database: before it starts, to be played, and after."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial

from runs.cases import history
from runs.cases.baseline import adopt
from runs.cases.concealing import conceal_cases
from runs.cases.cwe import are_related
from runs.cases.fixes import fix_to_check
from runs.cases.locating import locate
from runs.cases.owners import keep_codeowners
from runs.cases.rechecks import unreported
from runs.cases.sharing import hand_over, shared_records
from runs.engine.agent.session import Session
from runs.engine.code.changes import MADE_UNREADABLE
from runs.engine.code.fingerprints import LineFinder
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.fix_check import check_fix
from runs.engine.swarm.inputs import SwarmInputs
from runs.engine.swarm.offline import unanalysable
from runs.engine.swarm.pipeline import run_swarm
from runs.engine.swarm.secrets import reportable
from runs.engine.teams.context import TeamRun
from runs.engine.teams.pipeline import run_team
from runs.execution.db_writer import DbWriter
from runs.execution.indexing import indexing_for
from runs.library import memories
from runs.library.catalog import token_for
from runs.models import Run, Scope, Sighting
from runs.planning.incremental import carry_over
from runs.planning.plan import Plan
from runs.sources.batches import Atomic, in_batches
from runs.sources.indexing import load_index
from runs.sources.secrets import secrets_of

# Plays a run to its end, and returns how it fell short.
Play = Callable[[Session], Awaitable[list[str]]]


class Pipeline(ABC):
    def __init__(self, run: Run) -> None:
        self.run = run

    @abstractmethod
    def prepare(self, plan: Plan, atomic: Atomic) -> None:
        """Store what the run starts from, beyond its snapshot."""

    @abstractmethod
    def load(self, writer: DbWriter, workspace: Workspace) -> Play: ...

    @abstractmethod
    def on_stop(self) -> None: ...


class SwarmPipeline(Pipeline):
    def prepare(self, plan: Plan, atomic: Atomic) -> None:
        run, finder = self.run, LineFinder(plan.workspace)
        # A branch under review does not get to name its own owners.
        if not run.options.diff:
            with atomic("storing the owners"):
                keep_codeowners(run.source, plan.loaded.codeowners)
        for sightings in in_batches(locate(run, finder)):
            with atomic("matching known cases"):
                Sighting.objects.bulk_create(sightings)
        if plan.baseline:
            adopt(run, plan.baseline, finder, atomic)
        if plan.carry:
            carry_over(run, plan.carry, plan.workspace, atomic)

    def load(self, writer: DbWriter, workspace: Workspace) -> Play:
        run = self.run
        # If it was stopped for a while, later runs may have come to share its findings.
        hand_over(run.own_findings.all())
        unread = unanalysable(run.scope.spans, run.scope.left_out)
        inputs = SwarmInputs(
            personas={t.name: t.system_prompt for t in run.team_inputs.catalog.types.values()},
            brief=run.brief,
            scope=[span for span in run.scope.spans if span.path not in unread],
            left_out=run.scope.left_out,
            notes=run.notes,
            dismissals=run.dismissals,
            changed=[Span(*span) for span in run.scope.changed],
            secrets=reportable(secrets_of(run), run.scope.spans, run.scope.left_out, run.options),
            shared=shared_records(run),
            are_related=are_related,
            unreported=lambda index: writer.do(partial(unreported, run, workspace, index)),
        )
        imported = run.scope.imported
        hidden = [
            f"The change made {path} unreadable."
            for path, reason in run.scope.left_out.items()
            if reason == MADE_UNREADABLE
        ]
        if unread:
            path, reason = min(unread.items())
            hidden.append(f"Python files not analysed: {len(unread):,}. {path} {reason}.")

        async def play(session: Session) -> list[str]:
            async with nullcontext() if run.is_offline else indexing_for(session, writer):
                return await run_swarm(session, inputs, imported) + hidden

        return play

    def on_stop(self) -> None:
        history.settle(self.run)
        if self.run.options.send_secrets:
            conceal_cases(self.run)


class TeamPipeline(Pipeline):
    def prepare(self, plan: Plan, atomic: Atomic) -> None:
        with atomic("planning"):
            Scope.objects.filter(run=self.run).update(unseen=list(plan.loaded.unseen))

    def load(self, writer: DbWriter, workspace: Workspace) -> Play:
        run, types = self.run, self.run.team_inputs.catalog.types.values()
        tokens = {remote.name: token_for(remote, run.source) for remote in types if remote.url}
        workspace.reserve([*run.scope.unseen, *run.scope.left_out])

        async def play(session: Session) -> list[str]:
            shortfalls = await run_team(TeamRun(session, run.team_inputs, run.notes, tokens))
            await session.ledger.committed()
            if shortfalls or not (fix := await writer.do(partial(fix_to_check, run, workspace))):
                return shortfalls
            brief, finding = fix
            # Of the files as the team has left them.
            session.index = await writer.do(partial(load_index, workspace))
            return await check_fix(Swarm(session, SwarmInputs(brief, [], run.notes)), finding)

        return play

    def on_stop(self) -> None:
        memories.keep(self.run)


PIPELINES: dict[str, Callable[[Run], Pipeline]] = {"swarm": SwarmPipeline, "team": TeamPipeline}


def pipeline_for(run: Run) -> Pipeline:
    return PIPELINES[run.pipeline](run)
