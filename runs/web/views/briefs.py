"""The briefs, and their editor."""

import json
import tomllib

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from runs.engine.catalog.briefs import MAX_BRIEF_BYTES, Brief, Prompts, parse_brief
from runs.engine.swarm.inputs import SwarmInputs
from runs.engine.swarm.prompts import instructions
from runs.errors import InputError
from runs.library.briefs import all_briefs, save_brief, toml_of
from runs.models import StoredBrief, UserRole
from runs.options import RunOptions
from runs.text import decode
from runs.web.forms.briefs import BriefForm
from runs.web.views.access import Request, requires
from runs.web.views.downloads import attachment

TRIAL_FILES = 3


def briefs(request: Request) -> HttpResponse:
    stored = set(StoredBrief.objects.values_list("name", flat=True))
    return render(request, "briefs/list.html", {"briefs": all_briefs().values(), "stored": stored})


@requires(UserRole.ADMIN)
def copy(request: Request, name: str) -> HttpResponse:
    base = _original(request) if request.POST else _named(name)
    return _edit(request, BriefForm(base, request.POST or None, name=f"my-{name}"[:64]))


@requires(UserRole.ADMIN)
def edit(request: Request, name: str) -> HttpResponse:
    if request.POST:
        form = BriefForm(_original(request), request.POST)
    else:
        stored = get_object_or_404(StoredBrief, name=name)
        form = BriefForm(stored.brief, revision=stored.revision)
    form.fields["name"].disabled = True
    form.fields["name"].help_text = "Its cases go by this name. For another, make a copy."
    return _edit(request, form)


def _original(request: Request) -> Brief:
    """A form brings back the brief that it began with, which may since have changed or gone."""
    try:
        # Not `parse_brief`: escaped for the form, a large brief may be over a file's limit.
        return Brief.model_validate(tomllib.loads(request.POST.get("original", "")))
    except (ValueError, RecursionError):
        raise BadRequest("The form did not bring back its brief.") from None


def _edit(request: Request, form: BriefForm) -> HttpResponse:
    is_valid = form.is_valid()
    if request.htmx:
        shown = _preview(form.brief) if is_valid else {}
        return render(request, "briefs/_preview.html", {"form": form, **shown})
    if is_valid:
        revision = str(form.cleaned_data["revision"] or "")
        was_deleted = revision and not StoredBrief.objects.filter(name=form.brief.name).exists()
        try:
            brief = save_brief(form.toml(), request.user, "" if was_deleted else revision)
        except InputError as error:
            form.add_error("name" if error.field == "name" else None, str(error))
        else:
            messages.success(request, f"Saved {brief.name}.")
            if was_deleted:
                messages.warning(request, "Someone had deleted it, so yours is a new one.")
            if "try" in request.POST:
                return redirect(f"{reverse('launch')}?brief={brief.name}&max_files={TRIAL_FILES}")
            return redirect("brief_edit", brief.name)
    return render(request, "briefs/edit.html", {"form": form})


def _preview(brief: Brief) -> dict[str, object]:
    inputs, options = SwarmInputs(brief, scope=[]), RunOptions()
    roles = [role for role in Prompts.model_fields if getattr(brief.prompts, role)]
    return {
        "sent": {role: instructions(role, inputs, options) for role in roles},
        "schema": json.dumps(brief.result.json_schema, indent=2),
    }


def export(request: Request, name: str) -> HttpResponse:
    return attachment(toml_of(_named(name).name), f"{name}.toml")


@requires(UserRole.ADMIN)
@require_POST
def import_brief(request: Request) -> HttpResponse:
    try:
        if not (file := request.FILES.get("file")):
            raise InputError("Choose a TOML file to import.")
        parse_brief(data := file.read(MAX_BRIEF_BYTES + 1), str(file.name))
        messages.success(request, f"Imported {save_brief(decode(data), request.user).name}.")
    except InputError as error:
        where = " Its name is set in the file." if error.field == "name" else ""
        messages.error(request, f"{error}{where}")
    return redirect("briefs")


@requires(UserRole.ADMIN)
@require_POST
def delete(request: Request, name: str) -> HttpResponse:
    get_object_or_404(StoredBrief, name=name).delete()
    messages.success(request, f"Deleted {name}. Its runs keep their own copy.")
    return redirect("briefs")


def _named(name: str) -> Brief:
    if not (brief := all_briefs().get(name)):
        raise Http404
    return brief


urlpatterns = [
    path("briefs/", briefs, name="briefs"),
    path("briefs/import/", import_brief, name="brief_import"),
    path("briefs/<slug:name>/copy/", copy, name="brief_copy"),
    path("briefs/<slug:name>/edit/", edit, name="brief_edit"),
    path("briefs/<slug:name>/export/", export, name="brief_export"),
    path("briefs/<slug:name>/delete/", delete, name="brief_delete"),
]
