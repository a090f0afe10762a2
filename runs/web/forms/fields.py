from typing import Any

from django import forms


class DollarsField(forms.DecimalField):
    """Takes an amount as people paste it, such as "$5"."""

    widget = forms.TextInput({"inputmode": "decimal"})

    def to_python(self, value: Any) -> Any:
        return super().to_python(str(value).strip().removeprefix("$") if value else value)
