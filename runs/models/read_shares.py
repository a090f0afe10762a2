from django.db import models

from runs.models.sources import Source


class ReadShare(models.Model):
    """How much of a source's newest snapshot a model has read. It can always be derived again."""

    source = models.OneToOneField(
        Source, models.CASCADE, primary_key=True, related_name="read_share"
    )
    # Identifies the runs and settings that it was counted from.
    stamp = models.TextField()
    brief = models.TextField()
    # When a run last saw the source in this state. Null if none has stored its branch.
    seen_at = models.DateTimeField(null=True)
    commit = models.CharField(max_length=64, blank=True)
    lines_total = models.PositiveIntegerField(default=0)
    lines_read = models.PositiveIntegerField(default=0)
    # Files that may be code and that the snapshot lacks, so that their lines are unknown.
    files_withheld = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.lines_read} of {self.lines_total} lines"
