from django.db import models

from runs.models.sources import Source


class Case(models.Model):
    """One defect across a source's runs."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="cases")
    brief = models.TextField()
    fingerprint = models.CharField(max_length=32)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source", "brief", "fingerprint"], name="one_case_a_fingerprint"
            )
        ]

    def __str__(self) -> str:
        return self.fingerprint
