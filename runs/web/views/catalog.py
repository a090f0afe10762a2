"""The catalog of types and teams: its list, and its files. `?source=` chooses the local layer."""

import json
from typing import cast

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from runs.accounts.fleet_access import hidden_members, leads_to
from runs.engine.catalog.files import Kind
from runs.errors import InputError
from runs.library import catalog, catalog_edits, catalog_names, memories, personas
from runs.library.catalog_files import export_entries
from runs.models import Memory, OpenRemote, Source, UserRole
from runs.web.loaders import get_run, get_source, load
from runs.web.presenters.member_edits import waiting_edits
from runs.web.views.access import Request, requires
from runs.web.views.catalog_steps import last_step, undo_last, undoable
from runs.web.views.downloads import attachment

DOING = {
    "copy": "copying",
    "rename": "renaming",
    "reset": "resetting",
    "delete": "deleting",
    "hide": "hiding",
    "show": "showing",
}


def chosen_source(request: Request) -> Source | None:
    pk = request.GET.get("source", "")
    return get_source(request, pk) if pk.isdecimal() else None


def back_to_list(source: Source | None) -> HttpResponse:
    return redirect(reverse("catalog", query={"source": source.pk} if source else None))


def visible_stacks(request: Request) -> catalog.Stacks:
    """Those of the chosen layer, without the fleet members that serve a hidden source."""
    hidden = hidden_members(request.user)
    return {
        key: stack
        for key, stack in catalog.stacks(chosen_source(request)).items()
        if not any(leads_to(fields.get("url"), hidden) for fields in stack.layers.values())
    }


def editable_stack(request: Request, kind: Kind) -> catalog.Stack | None:
    """None for an entry that is yet to be made."""
    if not (name := request.GET.get("name")):
        return None
    if not (stack := visible_stacks(request).get((kind, name))):
        raise Http404
    if stack.has_remote_layer and not request.user.is_admin:
        raise PermissionDenied("Only an admin may change a remote type.")
    return stack


def entries(request: Request) -> HttpResponse:
    source = chosen_source(request)
    stacks = visible_stacks(request).values()
    opened = list(OpenRemote.objects.values_list("name", "url"))
    remembered = Memory.objects.visible_to(request.user).select_related("source")
    context = {
        "source": source,
        "sources": Source.objects.visible_to(request.user).order_by("name"),
        "layer": catalog.layer_name(source),
        "kinds": {kind: [s for s in stacks if s.kind == kind] for kind in ("team", "type")},
        "edits": waiting_edits(request.user, source),
        "last_step": last_step(request),
        "opened": [s.name for s in stacks if (s.name, s.fields.get("url")) in opened],
        "memories": remembered.filter(source=source) if source else remembered,
    }
    return render(request, "catalog/list.html", context)


@requires(UserRole.MEMBER)
@require_POST
def change(request: Request) -> HttpResponse:
    source, action = chosen_source(request), request.POST.get("action", "")
    if not (stack := editable_stack(request, cast(Kind, request.GET.get("kind")))):
        raise Http404
    if action not in DOING:
        raise Http404
    try:
        with undoable(request, f"{DOING[action]} the {stack.kind} {stack.name}", source):
            said = _change(request, action, stack, source)
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, said)
    return back_to_list(source)


def _change(request: Request, action: str, stack: catalog.Stack, source: Source | None) -> str:
    """Returns what it did."""
    by_member, name = not request.user.is_admin, request.POST.get("new_name", "").strip()
    title = f"the {stack.kind} {stack.name}"
    match action:
        case "copy":
            catalog_names.copy(stack, name, source, by_member)
            but = " Its token was not copied." if stack.fields.get("url") else ""
            return f"Copied {title} as {name}.{but}"
        case "rename":
            catalog_names.rename(stack, name, source, by_member)
            return f"Renamed {title} to {name}."
        case "reset" | "delete":
            catalog_edits.reset(stack.kind, stack.name, source, by_member)
            if left := catalog.stacks(source).get((stack.kind, stack.name)):
                return f"Reset {title} to the {list(left.layers)[-1]} layer."
            return f"Deleted {title}."
    catalog_edits.set_hidden(stack.kind, stack.name, source, action == "hide", by_member)
    if action == "hide":
        return f"Hid {title}. Runs cannot use it until you press Show."
    return f"Runs can use {title} again."


@requires(UserRole.ADMIN)
@require_POST
def adopt(request: Request) -> HttpResponse:
    source = chosen_source(request)
    kind, name, revision = (request.POST.get(key, "") for key in ("kind", "name", "revision"))
    try:
        catalog_edits.adopt(cast(Kind, kind), name, source, revision)
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"Adopted the change to {name}.")
    return back_to_list(source)


@requires(UserRole.MEMBER)
@require_POST
def undo(request: Request) -> HttpResponse:
    try:
        undo_last(request, request.POST.get("step", ""))
    except InputError as error:
        messages.error(request, str(error))
    return back_to_list(chosen_source(request))


def export(request: Request) -> HttpResponse:
    exported = export_entries(chosen_source(request), only=visible_stacks(request))
    return attachment(json.dumps(exported, indent=2, ensure_ascii=False), "catalog.json")


@requires(UserRole.MEMBER)
@require_POST
def save_personas(request: Request, pk: int) -> HttpResponse:
    run = get_run(request, pk)
    try:
        with undoable(request, f"saving the team of run {run.pk}", run.source):
            names = ", ".join(personas.save_personas(run, by_member=not request.user.is_admin))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(run)
    which = "" if request.user.is_admin else " that a member could launch"
    messages.success(request, f"Saved {names}. This source's later swarms{which} are offered them.")
    return back_to_list(run.source)


@requires(UserRole.MEMBER)
@require_POST
def rewrite_memory(request: Request, pk: int) -> HttpResponse:
    memory = load(request, Memory.objects.all(), pk=pk)
    text = "" if "clear" in request.POST else request.POST.get("text", "")
    try:
        with undoable(request, f"the change to the notes of {memory}", memory.source):
            memories.rewrite(memory, request.POST.get("seen", ""), text)
    except InputError as error:
        messages.error(request, f"{error} You wrote: {text}" if text else str(error))
    else:
        messages.success(request, f"{'Saved' if text else 'Cleared'} the notes of {memory}.")
    return back_to_list(memory.source)


urlpatterns = [
    path("catalog/", entries, name="catalog"),
    path("catalog/change/", change, name="catalog_change"),
    path("catalog/adopt/", adopt, name="catalog_adopt"),
    path("catalog/undo/", undo, name="catalog_undo"),
    path("catalog/export/", export, name="catalog_export"),
    path("catalog/memories/<int:pk>/", rewrite_memory, name="memory"),
    path("runs/<int:pk>/save-team/", save_personas, name="run_save_team"),
]
