"""Columns for queries that load thousands of rows."""

from django.db.models import TextField
from django.db.models.functions import Cast


def as_text(column: str) -> Cast:
    """An id that is only compared. Parsing it would take longer than loading it."""
    return Cast(column, TextField())
