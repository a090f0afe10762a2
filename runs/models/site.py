from decimal import Decimal
from typing import Self

from django.core.validators import MinValueValidator
from django.db import models


def dollars_field() -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        max_digits=13, decimal_places=6, null=True, blank=True, validators=[MinValueValidator(0)]
    )


def default_due_days() -> dict[str, int]:
    return {"critical": 7, "high": 30, "medium": 90, "low": 180}


class SiteSettings(models.Model):
    """What an admin sets for the whole site. It has one row."""

    monthly_budget = dollars_field()
    # How long a case may stay open, by severity. One that is not here is never due.
    due_days = models.JSONField(default=default_due_days, blank=True)
    # After how many days workers prune a run. Null is never.
    retention_days = models.PositiveIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return "Site settings"

    @classmethod
    def load(cls) -> Self:
        """Reading writes nothing: until its first save, the row is all defaults."""
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    @classmethod
    def lock(cls) -> Self:
        """Held until this transaction ends. Lock runs first, and sources after."""
        return cls.objects.select_for_update().get_or_create(pk=1)[0]
