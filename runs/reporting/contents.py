"""What several of a run's output files tell, loaded and masked once for them all."""

from functools import cached_property

from runs.engine.llm.messages import Json
from runs.models import Run
from runs.reporting import findings
from runs.reporting.coverage import FileCoverage, file_coverage
from runs.reporting.masking import Mask


class Contents:
    def __init__(self, run: Run) -> None:
        self.run = run

    @cached_property
    def mask(self) -> Mask:
        return Mask(self.run)

    @cached_property
    def standing(self) -> list[Json]:
        return findings.standing(self.run, self.mask)

    @cached_property
    def actionable(self) -> list[Json]:
        listed = findings.actionable(self.run)
        unproven = findings.described(self.run, listed.exclude(resolution=""), self.mask)
        by_case = {item["triage"]["case"]: item for item in (*self.standing, *unproven)}
        cases = findings.in_order(listed).values_list("case", flat=True)
        # A run that is at work may have added one since.
        return [by_case[case] for case in cases if case in by_case]

    @cached_property
    def coverage(self) -> list[FileCoverage]:
        return file_coverage(self.run)
