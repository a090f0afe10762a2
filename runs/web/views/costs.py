"""What all runs have cost."""

from datetime import timedelta

from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from runs.accounts.monthly_caps import spending_seen_by
from runs.models import Call
from runs.reporting.spend import spend
from runs.web.presenters.listing import cost_table
from runs.web.views.access import Request

PERIODS = {"7": 7, "30": 30, "365": 365}
GROUPS = {
    "Day": "started_at__date",
    "Source": "run__source__identity",
    "Model": "model",
    "User": "run__user__username",
}


def costs(request: Request) -> HttpResponse:
    days = PERIODS.get(request.GET.get("days", ""), 30)
    since = timezone.now() - timedelta(days=days)
    calls = Call.objects.visible_to(request.user).filter(started_at__gte=since)
    months = spending_seen_by(request.user).order_by("-month").values("month")
    context = {
        "months": months.annotate(spent=Sum("dollars"))[:12],
        "days": days,
        "periods": PERIODS.values(),
        "total": spend(calls),
        "tables": [cost_table(title, calls, column) for title, column in GROUPS.items()],
    }
    return render(request, "costs/all.html", context)


urlpatterns = [path("costs/", costs, name="costs")]
