from django import forms

from runs.web.forms.fields import DollarsField


class MonthlyCapForm(forms.Form):
    monthly_budget = DollarsField(
        label="Dollars a month", required=False, min_value=0, max_value=1_000_000, decimal_places=6
    )
