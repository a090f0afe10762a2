"""What passes between a run's driver and its open pages. None of it is a record of the run."""

from django.db import models

from runs.models.runs import Run


class Watch(models.Model):
    """An open page's subscription to the calls in flight. It expires unless it is renewed."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    # The id of the agent whose text is wanted too, if any.
    agent = models.CharField(max_length=36, blank=True)
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "agent"], name="one_watch_an_agent")]

    def __str__(self) -> str:
        return f"Watch on run {self.run_id}"


class LiveCalls(models.Model):
    """All of a run's calls in flight, in one row that is written over."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    # The row is valid only while the lease that wrote it is held.
    lease_epoch = models.PositiveIntegerField()
    by_agent = models.JSONField()

    def __str__(self) -> str:
        return f"Calls in flight in run {self.run_id}"
