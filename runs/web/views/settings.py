"""The way to every page that sets the site up."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from runs.web.presenters.settings_pages import settings_pages
from runs.web.views.access import Request


def index(request: Request) -> HttpResponse:
    return render(request, "settings/index.html", {"groups": settings_pages(request.user)})


urlpatterns = [path("settings/", index, name="settings")]
