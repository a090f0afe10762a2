from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from runs.accounts.fleet_access import hidden_members
from runs.errors import InputError
from runs.fleet import health, logs, members, supervisor
from runs.fleet.allowance import Allowance
from runs.fleet.served_agent import served_options
from runs.models import FleetMember, UserRole
from runs.options import RunOptions
from runs.web.forms.fleet import CapsForm, MemberForm
from runs.web.views.access import Request, requires


@vary_on_headers("HX-Request")
def member_list(request: Request, form: MemberForm | None = None) -> HttpResponse:
    hidden = hidden_members(request.user)
    context = {"members": [each for each in health.check_all() if each.member not in hidden]}
    if request.htmx:
        return render(request, "fleet/_members.html", context)
    return render(request, "fleet/list.html", {**context, "form": form or MemberForm(request.user)})


@requires(UserRole.ADMIN)
@require_POST
def add(request: Request) -> HttpResponse:
    form = MemberForm(request.user, request.POST)
    if not form.is_valid():
        return member_list(request, form)
    given = form.given()
    try:
        member = members.add(given.pop("name"), served_options(given))
    except InputError as error:
        form.refuse(error)
        return member_list(request, form)
    messages.success(request, f"Added {member}.")
    try:
        supervisor.start([member])
    except InputError as error:
        messages.error(request, str(error))
    return redirect("fleet")


@requires(UserRole.ADMIN)
def edit(request: Request, name: str) -> HttpResponse:
    member = get_object_or_404(FleetMember, name=name)
    form = CapsForm(request.POST or None, initial=member.options)
    if form.is_valid():
        try:
            members.set_caps(member, form.given())
        except InputError as error:
            form.refuse(error)
        else:
            messages.success(request, f"Saved the budget of {member}.")
            return redirect("fleet")
    allowance = Allowance.of(RunOptions.parse(member.options))
    context = {"member": member, "form": form, "allowance": allowance}
    return render(request, "fleet/edit.html", context)


@requires(UserRole.ADMIN)
@require_POST
def change(request: Request) -> HttpResponse:
    try:
        match request.POST.get("action", "").split(":"):
            case ["up"]:
                supervisor.start(FleetMember.objects.all())
                messages.success(request, "Started every member.")
            case ["down"]:
                supervisor.down()
                messages.success(request, "Stopped every member.")
            case ["restart", name]:
                supervisor.restart(members.find(name))
                messages.success(request, f"Started {name} afresh.")
            case ["remove", name]:
                members.remove(members.find(name))
                messages.success(request, f"Removed {name}. Its runs are kept.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("fleet")


@requires(UserRole.ADMIN)
@vary_on_headers("HX-Request")
def log(request: Request, name: str) -> HttpResponse:
    member = get_object_or_404(FleetMember, name=name)
    template = "fleet/_log.html" if request.htmx else "fleet/log.html"
    return render(request, template, {"member": member, "log": logs.tail(member)})


urlpatterns = [
    path("fleet/", member_list, name="fleet"),
    path("fleet/add/", add, name="fleet_add"),
    path("fleet/change/", change, name="fleet_change"),
    path("fleet/<slug:name>/edit/", edit, name="fleet_edit"),
    path("fleet/<slug:name>/log/", log, name="fleet_log"),
]
