from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from runs.errors import InputError
from runs.forms.options import in_form_words, option_field
from runs.models import FleetMember, Role
from runs.store import fleet
from runs.store.fleet import supervision
from runs.store.serving import served_options
from runs.views.access import Request, requires


class MemberForm(forms.Form):
    name = forms.CharField()
    agent = forms.CharField(label="Type")
    path = forms.CharField(label="Folder")
    provider = option_field("provider")
    model = option_field("model")
    budget = option_field("budget")


@vary_on_headers("HX-Request")
def members(request: Request, form: MemberForm | None = None) -> HttpResponse:
    context = {"members": fleet.states(), "form": form or MemberForm()}
    return render(request, "fleet/_members.html" if request.htmx else "fleet/list.html", context)


@requires(Role.ADMIN)
@require_POST
def add(request: Request) -> HttpResponse:
    form = MemberForm(request.POST)
    if form.is_valid():
        given = {name: value for name, value in form.cleaned_data.items() if value}
        try:
            fleet.add(given.pop("name"), served_options(given))
            supervision.up(FleetMember.objects.all())
        except InputError as error:
            field = error.field if error.field in form.fields else None
            form.add_error(field, in_form_words(str(error)))
        else:
            return redirect("fleet")
    return members(request, form)


@requires(Role.ADMIN)
@require_POST
def change(request: Request) -> HttpResponse:
    try:
        match request.POST.get("action", "").split(":"):
            case ["up"]:
                supervision.up(FleetMember.objects.all())
            case ["down"]:
                supervision.down()
            case ["restart", name]:
                supervision.restart(fleet.find(name))
            case ["remove", name]:
                fleet.remove(fleet.find(name))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("fleet")


@requires(Role.ADMIN)
def log(request: Request, name: str) -> HttpResponse:
    member = get_object_or_404(FleetMember, name=name)
    return render(request, "fleet/log.html", {"member": member, "log": supervision.log_of(member)})


urlpatterns = [
    path("fleet/", members, name="fleet"),
    path("fleet/add/", add, name="fleet_add"),
    path("fleet/change/", change, name="fleet_change"),
    path("fleet/<slug:name>/log/", log, name="fleet_log"),
]
