from django import forms

MAX_DAYS = 3650


class RetentionForm(forms.Form):
    days = forms.IntegerField(
        label="Prune runs after, in days",
        help_text="Counted from when a run ended. Leave it empty to keep everything.",
        min_value=1,
        max_value=MAX_DAYS,
        required=False,
        widget=forms.NumberInput({"placeholder": "Never"}),
    )
