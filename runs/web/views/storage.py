"""The admin's page of how large the database is, and how long runs are kept whole."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone

from runs.models import Run, SiteSettings, Source, UserRole
from runs.reporting.wording import counted
from runs.storage import disk
from runs.storage.choosing import choose
from runs.web.forms.retention import RetentionForm
from runs.web.views.access import Request, requires


@requires(UserRole.ADMIN)
def storage(request: Request) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    saved = SiteSettings.load().retention_days
    form, at_stake = RetentionForm(posted, initial={"days": saved}), 0
    if form.is_valid():
        days = form.cleaned_data["days"]
        # A slip of the finger cannot be undone, so the admin first sees what these days take.
        if days and request.POST.get("agreed") != str(days):
            before = timezone.now() - timedelta(days)
            at_stake = sum(len(choose(source, before).going) for source in Source.objects.all())
        if not at_stake:
            SiteSettings.objects.update_or_create(pk=1, defaults={"retention_days": days})
            said = f"Runs are pruned after {counted(days, 'day')}." if days else "No run is pruned."
            messages.success(request, f"Saved. {said}")
            return redirect("storage")
    context = {
        "form": form,
        "saved": saved,
        "at_stake": at_stake,
        "size": disk.size(),
        "whole": Run.objects.filter(pruned_at=None).count(),
        "pruned": Run.objects.exclude(pruned_at=None).count(),
    }
    return render(request, "storage/storage.html", context)


urlpatterns = [path("storage/", storage, name="storage")]
