"""Model providers that an admin has set up, for everyone to choose from."""

import json
from decimal import Decimal

from django.core.validators import MinValueValidator
from django.db import models

from runs.models.secrets import decrypt, encrypt


class Provider(models.Model):
    name = models.SlugField(max_length=50, unique=True)
    preset = models.CharField(max_length=50, blank=True)
    base_url = models.CharField(max_length=500)
    api = models.CharField(max_length=20)
    encrypted_key = models.TextField(blank=True, editable=False)
    default_model = models.CharField(max_length=200, blank=True)
    max_concurrent = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        """The key, or nothing if it was given for another URL than the present one."""
        if not self.encrypted_key:
            return ""
        given_for, key = json.loads(decrypt(self.encrypted_key))
        return str(key) if given_for == self.base_url else ""

    @key.setter
    def key(self, key: str) -> None:
        self.encrypted_key = encrypt(json.dumps([self.base_url, key])) if key else ""


def _dollars_per_million() -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        max_digits=12, decimal_places=6, null=True, blank=True, validators=[MinValueValidator(0)]
    )


class ProviderModel(models.Model):
    """What one model costs and holds at this provider. An empty field keeps the published value."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="overrides")
    name = models.CharField(max_length=200)
    service_tier = models.CharField(max_length=20, blank=True)
    input_price = _dollars_per_million()
    output_price = _dollars_per_million()
    cached_price = _dollars_per_million()
    context_window = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        ordering = ["name", "service_tier"]
        constraints = [
            models.UniqueConstraint(
                fields=["provider", "name", "service_tier"], name="one_override_per_model_and_tier"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.service_tier}".strip()

    @property
    def prices(self) -> tuple[Decimal | None, ...]:
        return self.input_price, self.output_price, self.cached_price
