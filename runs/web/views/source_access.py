"""The admin's page of who sees one source."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from runs.accounts.access import set_access
from runs.accounts.overlaps import sharing_code_with
from runs.models import UserRole
from runs.web.forms.access import SourceAccessForm
from runs.web.loaders import get_source
from runs.web.views.access import Request, requires


@requires(UserRole.ADMIN)
def source_access(request: Request, pk: int) -> HttpResponse:
    source = get_source(request, pk)
    stored = {
        "restricted": source.restricted,
        "users": source.users.all(),
        "groups": source.groups.all(),
    }
    form = SourceAccessForm(request.POST if request.method == "POST" else None, initial=stored)
    if form.is_valid():
        data = form.cleaned_data
        set_access(
            source,
            request.user,
            restricted=data["restricted"],
            users=[user.username for user in data["users"]],
            groups=[group.name for group in data["groups"]],
        )
        state = "restricted" if source.restricted else "open to all accounts"
        messages.success(request, f"{source} is {state}.")
        return redirect("source_access", pk)
    context = {"source": source, "form": form, "sharing": sharing_code_with(source)}
    return render(request, "sources/access.html", context)


urlpatterns = [path("sources/<int:pk>/access/", source_access, name="source_access")]
