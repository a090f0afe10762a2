"""Accounts for every line of the scope."""

from collections import defaultdict
from collections.abc import Iterable

from runs.engine.agent.ledger import Ledger
from runs.engine.agent.records import Agent
from runs.engine.code.spans import Span, by_path, count_lines, intersect, subtract
from runs.engine.swarm.records import COVERED, Read, ReadState

WORKER = "worker"


class Coverage:
    def __init__(self, scope: list[Span], ledger: Ledger) -> None:
        self._ledger = ledger
        carried = [read.span for read in ledger.all(Read) if read.state == ReadState.CARRIED]
        # What this run itself is to read.
        self.wanted = subtract(scope, carried)
        self._wanted_in = by_path(self.wanted)
        self._holders: dict[str, list[Agent]] = defaultdict(list)
        for worker in ledger.find(Agent, role=WORKER):
            self.hold(worker)

    def hold(self, worker: Agent) -> None:
        """Until it finishes, a worker's lines are no gap."""
        for path in {span.path for span in worker.spec.spans}:
            self._holders[path].append(worker)

    def within_scope(self, spans: list[Span]) -> list[Span]:
        paths = {span.path for span in spans}
        return intersect(spans, (span for path in paths for span in self._wanted_in.get(path, ())))

    def gaps(self, pass_number: int, among: list[Span] | None = None) -> list[Span]:
        """The lines that nobody has answered for in this pass, and no unfinished worker holds."""
        wanted = self.wanted if among is None else self.within_scope(among)
        taken: list[Span] = []
        for path in {span.path for span in wanted}:
            taken += [
                read.span
                for read in self._ledger.find(Read, path=path)
                if read.pass_number == pass_number and read.state in COVERED
            ]
            for worker in self._holders.get(path, ()):
                if worker.is_open and worker.pass_number == pass_number:
                    taken += [span for span in worker.spec.spans if span.path == path]
        return subtract(wanted, taken)

    def unread(self) -> list[Span]:
        """The lines that nobody has answered for in any pass."""
        return subtract(self.wanted, self._covered(self._wanted_in))

    def record(self, worker: Agent, spans: list[Span], state: ReadState) -> None:
        spans = self.within_scope(spans)
        if state == ReadState.ANSWERED:
            covered = self._covered({span.path for span in spans})
            self._ledger.progress.lines_read += count_lines(subtract(spans, covered))
            self._ledger.save(self._ledger.progress)
        for path, start, end in spans:
            self._ledger.save(
                Read(
                    agent_id=worker.id,
                    pass_number=worker.pass_number,
                    path=path,
                    start=start,
                    end=end,
                    state=state,
                )
            )

    def _covered(self, paths: Iterable[str]) -> list[Span]:
        reads = (read for path in paths for read in self._ledger.find(Read, path=path))
        return [read.span for read in reads if read.state in COVERED]
