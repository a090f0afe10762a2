from typing import Any

from django import forms

from runs.watching.cron import MAX_LENGTH, time_zones

CRON = "cron"


class ScheduleForm(forms.Form):
    repeat = forms.ChoiceField(
        label="Run",
        required=False,
        choices=[
            ("", "Only when someone asks"),
            ("daily", "Daily, at 03:00"),
            ("weekly", "Weekly, on Monday at 03:00"),
            (CRON, "By a cron line"),
        ],
    )
    cron = forms.CharField(
        label="Cron line",
        required=False,
        max_length=MAX_LENGTH,
        help_text="Minute, hour, day, month and weekday: 30 2 * * 1-5 is 02:30 on weekdays.",
    )
    time_zone = forms.ChoiceField(choices=lambda: [(zone, zone) for zone in time_zones()])

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if values.get("repeat") == CRON and values.get("cron") == "":
            self.add_error("cron", "Give a cron line.")
        elif values.get("repeat") == "" and values.get("cron") and not self.initial.get("cron"):
            self.add_error("repeat", "To use the cron line, choose By a cron line.")
        return values

    @property
    def text(self) -> str:
        repeat = self.cleaned_data["repeat"]
        return str(self.cleaned_data["cron"] if repeat == CRON else repeat)
