from django.db import models

from runs.models.runs import Run
from runs.models.sources import OfSourceQuerySet, Source


class MonthlySpend(models.Model):
    """What one run's calls of one month count for: their cost, or else their reservation.

    It outlives the run and the source, so that deleting either gives no money back.
    """

    # The month's first day, in UTC.
    month = models.DateField(db_index=True)
    source = models.ForeignKey(Source, models.SET_NULL, null=True, related_name="spending")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+", db_index=False)
    dollars = models.DecimalField(max_digits=20, decimal_places=10, default=0)

    objects = OfSourceQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "month"], name="one_spend_a_month")]

    def __str__(self) -> str:
        return f"{self.dollars} in {self.month:%B %Y}"
