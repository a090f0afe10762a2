"""The admin's page for picking a host's repositories."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from runs.errors import InputError
from runs.hosts.checks import asking
from runs.models import GitHost, UserRole
from runs.reporting.wording import counted
from runs.watching.picking import pick
from runs.web.forms.hosts import PickForm
from runs.web.views.access import Request, requires


@requires(UserRole.ADMIN)
def pick_repositories(request: Request, pk: int) -> HttpResponse:
    host, owner = get_object_or_404(GitHost, pk=pk), request.GET.get("owner")
    try:
        with asking(host) as adapter:
            owners = adapter.owners()
            if owner not in owners:
                # The first is the token's own user, who seldom owns the code.
                owner = owners[1] if len(owners) > 1 else owners[0]
            offered = sorted(adapter.repositories(owner), key=lambda one: one.name.lower())
    except InputError as error:
        return render(request, "hosts/pick.html", {"host": host, "error": error})
    form = PickForm(request.POST if request.method == "POST" else None, offered)
    if form.is_valid():
        given = form.cleaned_data
        chosen, groups = given["repositories"], [group.name for group in given["groups"]]
        try:
            pick(
                host,
                request.user,
                chosen,
                given["provider"],
                restrict=given["restrict"],
                groups=groups,
            )
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"Added {counted(len(chosen), 'source')}.")
            return redirect("host", pk)
    sources = {name.lower(): source for name, source in host.repositories.values_list("name", "pk")}
    context = {
        "host": host,
        "owners": owners,
        "owner": owner,
        "form": form,
        "rows": [(one, sources.get(one.name.lower())) for one in offered],
    }
    return render(request, "hosts/pick.html", context)


urlpatterns = [path("hosts/<int:pk>/pick/", pick_repositories, name="host_pick")]
