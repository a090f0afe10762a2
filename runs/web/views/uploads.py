"""Takes another scanner's file for the launcher, whose form then holds only its name."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from runs.errors import InputError
from runs.models import UserRole
from runs.scanners.uploads import keep_upload
from runs.web.forms.launch import LaunchForm
from runs.web.views.access import Request, requires


@requires(UserRole.MEMBER)
@require_POST
def upload(request: Request) -> HttpResponse:
    """With no file, it takes the earlier one off the form."""
    chosen, refusal = "", ""
    if file := request.FILES.get("sarif"):
        try:
            chosen = keep_upload(file, request.user).as_option
        except InputError as error:
            chosen, refusal = request.POST.get("findings", ""), str(error)
    form = LaunchForm(request.user, "swarm", initial={"findings": chosen})
    response = render(request, "launcher/_findings.html", {"form": form, "refusal": refusal})
    return trigger_client_event(response, "findings-chosen", after="settle")


urlpatterns = [path("launch/findings/", upload, name="launch_findings")]
