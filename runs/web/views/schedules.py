"""A source's Schedule tab."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from runs.errors import InputError
from runs.models import Schedule, UserRole
from runs.watching.cron import NAMED
from runs.watching.schedules import as_text, describe, set_schedule
from runs.web.forms.schedules import CRON, ScheduleForm
from runs.web.loaders import get_source
from runs.web.views.access import Request, requires

FIELDS = {"schedule": "cron", "time_zone": "time_zone"}


@requires(UserRole.MEMBER)
def source_schedule(request: Request, pk: int) -> HttpResponse:
    source = get_source(request, pk)
    schedule = Schedule.objects.select_related("user", "run").filter(source=source).first()
    posted = request.POST if request.method == "POST" else None
    form = ScheduleForm(posted, initial=_initial(schedule))
    if form.is_valid():
        try:
            saved = set_schedule(source, request.user, form.text, form.cleaned_data["time_zone"])
        except InputError as error:
            form.add_error(FIELDS.get(error.field or ""), str(error))
        else:
            news = "The schedule is saved." if saved else "It now runs only when someone asks."
            messages.success(request, news)
            return redirect("source_schedule", pk)
    context = {
        "source": source,
        "schedule": schedule,
        "description": schedule and describe(schedule),
        "form": form,
    }
    return render(request, "sources/schedule.html", context)


def _initial(schedule: Schedule | None) -> dict[str, str]:
    if not schedule:
        return {"time_zone": "UTC"}
    text = as_text(schedule)
    when = {"repeat": text} if text in NAMED else {"repeat": CRON, "cron": text}
    return when | {"time_zone": schedule.time_zone}


urlpatterns = [path("sources/<int:pk>/schedule/", source_schedule, name="source_schedule")]
