"""The admin's page of monthly caps."""

from decimal import Decimal

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from runs.accounts import monthly_caps
from runs.models import MonthlySpend, SiteSettings, Source, UserRole
from runs.models.sources import label_sources
from runs.web.forms.limits import MonthlyCapForm
from runs.web.loaders import get_source
from runs.web.views.access import Request, requires


@requires(UserRole.ADMIN)
def limits(request: Request) -> HttpResponse:
    form = MonthlyCapForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        monthly_caps.set_site_cap(form.cleaned_data["monthly_budget"])
        messages.success(request, _saved("The site", form.cleaned_data["monthly_budget"]))
        return redirect("limits")
    return _page(request, {None: form} if form.is_bound else {})


@requires(UserRole.ADMIN)
@require_POST
def source_limit(request: Request, pk: int) -> HttpResponse:
    source, form = get_source(request, pk), MonthlyCapForm(request.POST, auto_id=f"%s-{pk}")
    if not form.is_valid():
        return _page(request, {pk: form})
    source.monthly_budget = form.cleaned_data["monthly_budget"]
    source.save(update_fields=["monthly_budget"])
    messages.success(request, _saved(source.label, source.monthly_budget))
    return redirect("limits")


def _saved(whose: str, cap: Decimal | None) -> str:
    amount = "any amount" if cap is None else f"${cap.normalize():,f}"
    return f"{whose} may now spend {amount} a month."


def _page(request: Request, refused: dict[int | None, MonthlyCapForm]) -> HttpResponse:
    def form_for(pk: int | None, cap: Decimal | None) -> MonthlyCapForm:
        initial = {"monthly_budget": "" if cap is None else f"{cap.normalize():f}"}
        return refused.get(pk) or MonthlyCapForm(initial=initial, auto_id=f"%s-{pk or 'site'}")

    month = monthly_caps.month_of()
    spent = monthly_caps.spent_by_source(MonthlySpend.objects.filter(month=month))
    sources = list(Source.objects.visible_to(request.user).order_by("name"))
    label_sources(sources, request.user)
    context = {
        "month": month,
        "spent": sum(spent.values(), Decimal(0)),
        "form": form_for(None, SiteSettings.load().monthly_budget),
        "rows": [(s, spent.get(s.pk, 0), form_for(s.pk, s.monthly_budget)) for s in sources],
    }
    return render(request, "limits/limits.html", context)


urlpatterns = [
    path("limits/", limits, name="limits"),
    path("sources/<int:pk>/limit/", source_limit, name="source_limit"),
]
