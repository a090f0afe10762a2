from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from runs.errors import InputError
from runs.fleet import members, supervisor
from runs.fleet.served_agent import served_options
from runs.models import FleetMember, UserRole
from runs.web.forms.options import in_form_words, option_field
from runs.web.views.access import Request, requires


class MemberForm(forms.Form):
    name = forms.CharField()
    agent = forms.CharField(label="Type")
    path = forms.CharField(label="Folder")
    provider = option_field("provider")
    model = option_field("model")
    budget = option_field("budget")


@vary_on_headers("HX-Request")
def member_list(request: Request, form: MemberForm | None = None) -> HttpResponse:
    context = {"members": members.states(), "form": form or MemberForm()}
    return render(request, "fleet/_members.html" if request.htmx else "fleet/list.html", context)


@requires(UserRole.ADMIN)
@require_POST
def add(request: Request) -> HttpResponse:
    form = MemberForm(request.POST)
    if form.is_valid():
        given = {name: value for name, value in form.cleaned_data.items() if value}
        try:
            members.add(given.pop("name"), served_options(given))
            supervisor.up(FleetMember.objects.all())
        except InputError as error:
            field = error.field if error.field in form.fields else None
            form.add_error(field, in_form_words(str(error)))
        else:
            return redirect("fleet")
    return member_list(request, form)


@requires(UserRole.ADMIN)
@require_POST
def change(request: Request) -> HttpResponse:
    try:
        match request.POST.get("action", "").split(":"):
            case ["up"]:
                supervisor.up(FleetMember.objects.all())
            case ["down"]:
                supervisor.down()
            case ["restart", name]:
                supervisor.restart(members.find(name))
            case ["remove", name]:
                members.remove(members.find(name))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("fleet")


@requires(UserRole.ADMIN)
def log(request: Request, name: str) -> HttpResponse:
    member = get_object_or_404(FleetMember, name=name)
    return render(request, "fleet/log.html", {"member": member, "log": supervisor.log_of(member)})


urlpatterns = [
    path("fleet/", member_list, name="fleet"),
    path("fleet/add/", add, name="fleet_add"),
    path("fleet/change/", change, name="fleet_change"),
    path("fleet/<slug:name>/log/", log, name="fleet_log"),
]
