"""The home page."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from runs.models import Provider, Source
from runs.web.presenters.overview import overview
from runs.web.views.access import Request


def home(request: Request) -> HttpResponse:
    if not Source.objects.visible_to(request.user).exists():
        return render(request, "overview/empty.html", {"has_provider": Provider.objects.exists()})
    return render(request, "overview/overview.html", overview(request.user))


urlpatterns = [path("", home, name="overview")]
