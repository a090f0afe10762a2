"""The admin's page of how long a case may stay open."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from runs.models import SiteSettings, UserRole
from runs.web.forms.due_dates import DueDaysForm
from runs.web.views.access import Request, requires


@requires(UserRole.ADMIN)
def due_dates(request: Request) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    form = DueDaysForm(posted, initial=SiteSettings.load().due_days)
    if form.is_valid():
        SiteSettings.objects.update_or_create(pk=1, defaults={"due_days": form.days()})
        messages.success(request, "Saved. Every open case now goes by these days.")
        return redirect("due_dates")
    return render(request, "triage/due_dates.html", {"form": form})


urlpatterns = [path("due-dates/", due_dates, name="due_dates")]
