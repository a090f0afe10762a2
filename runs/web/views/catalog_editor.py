"""The editors of one type and of one team."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path

from runs.engine.catalog.files import Kind
from runs.engine.catalog.permissions import OPT_IN, Authority
from runs.engine.catalog.types import Catalog, Team
from runs.errors import InputError
from runs.library import catalog, catalog_edits
from runs.models import MemberEdit, OpenRemote, UserRole
from runs.web.forms.catalog import EntryForm, TeamForm, TypeForm
from runs.web.views.access import Request, requires
from runs.web.views.catalog import back_to_list, chosen_source, editable_stack, visible_stacks
from runs.web.views.catalog_steps import undoable


@requires(UserRole.MEMBER)
def edit_type(request: Request) -> HttpResponse:
    stack, data = _being_edited(request, "type")
    base = stack.entry.model_dump() if stack else {}
    is_open = OpenRemote.objects.filter(name=base.get("name"), url=base.get("url")).exists()
    initial = {"is_open": is_open, **_opened(request, stack)}
    form = TypeForm(base, data, request.user.is_admin, **initial)
    return _saved(request, form, stack) or _page(request, "type", form, stack)


@requires(UserRole.MEMBER)
def edit_team(request: Request) -> HttpResponse:
    stack, data = _being_edited(request, "team")
    known, seen = catalog.catalog_for(chosen_source(request)), visible_stacks(request)
    known.types = {name: each for name, each in known.types.items() if ("type", name) in seen}
    team = Team.model_validate(stack.fields | {"name": stack.name}) if stack else None
    form = TeamForm(team, data, **_opened(request, stack))
    if request.htmx:
        is_drawn = form.is_valid() and isinstance(form.entry, Team)
        diagram = _diagram(form.entry, known) if is_drawn else []  # type: ignore[arg-type]
        return render(request, "catalog/_diagram.html", {"form": form, "diagram": diagram})
    moved = None
    if action := request.POST.get("action", ""):
        moved = form.rearrange(action)
        # A half-built team is no error yet.
        form.errors.clear()
    elif response := _saved(request, form, stack):
        return response
    shown = {"types": known.types, "moved": moved, "verb": action.partition("-")[0]}
    return _page(request, "team", form, stack, **shown)


def _being_edited(request: Request, kind: Kind) -> tuple[catalog.Stack | None, QueryDict | None]:
    """An entry that went while its form was open is a new one, so that nothing typed is lost."""
    try:
        return editable_stack(request, kind), request.POST or None
    except Http404:
        if not request.POST:
            raise
    data = request.POST.copy()
    data["name"], data["revision"] = data.get("name", request.GET["name"]), ""
    return None, data


def _opened(request: Request, stack: catalog.Stack | None) -> dict[str, str]:
    row = stack and catalog.stored(stack.kind, stack.name, chosen_source(request))
    return {"revision": catalog.revision_of(row) if row else ""}


def _saved(request: Request, form: EntryForm, stack: catalog.Stack | None) -> HttpResponse | None:
    # A stored entry's form sends no name. If that entry has gone, its user is told first.
    if not (form.is_valid() and (stack or "name" in request.POST)):
        return None
    source, given = chosen_source(request), form.cleaned_data
    try:
        with undoable(request, f"saving {form.entry.name}", source):
            catalog_edits.save(
                form.entry,
                source,
                given["revision"],
                given.get("token", ""),
                is_new=not stack,
                is_open=given.get("is_open", False),
                by_member=not request.user.is_admin,
            )
    except InputError as error:
        form.refuse(error)
        return None
    messages.success(request, f"Saved {form.entry.name}.")
    return back_to_list(source)


def _page(
    request: Request, kind: Kind, form: EntryForm, stack: catalog.Stack | None, **context: Any
) -> HttpResponse:
    origins = stack.origins if stack else {}
    for name in origins.keys() & form.fields.keys():
        form[name].label = f"{form[name].label} ({origins[name]} layer)"
    context |= {"form": form, "stack": stack, "origins": origins, "source": chosen_source(request)}
    context["gone"] = not stack and request.GET.get("name")
    if stack:
        edits = MemberEdit.objects.filter(kind=kind, name=stack.name, source=context["source"])
        context["is_member_edited"] = edits.exists()
    return render(request, f"catalog/{kind}.html", context)


def _diagram(team: Team, known: Catalog) -> list[dict[str, Any]]:
    run = Authority.of_run(OPT_IN)
    return [
        {
            "stage": stage,
            "is_looped": index in team.looped,
            "is_auditor": index == team.looped.stop - 1,
            "url": known.types[stage.type].url,
            "levels": run.hand_to(known.types[stage.type], stage.mode == "plan").own,
        }
        for index, stage in enumerate(team.stages)
        if stage.type in known.types
    ]


urlpatterns = [
    path("catalog/type/", edit_type, name="catalog_type"),
    path("catalog/team/", edit_team, name="catalog_team"),
]
