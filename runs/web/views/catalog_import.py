"""Importing a catalog file. One that would change an entry waits in the session for an answer."""

import json
from hashlib import sha256

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from runs.engine.catalog.files import MAX_CATALOG_BYTES, Layer, parse_catalog
from runs.errors import InputError
from runs.library.catalog_files import Outcome, import_layer, rehearse
from runs.models import Source, UserRole
from runs.models.secrets import decrypt, encrypt
from runs.web.views.access import Request, requires
from runs.web.views.catalog import back_to_list, chosen_source
from runs.web.views.catalog_steps import discreetly, undoable

WAITING = "catalog_import"
WAYS = ("merge", "replace")


@requires(UserRole.MEMBER)
def import_file(request: Request) -> HttpResponse:
    source = chosen_source(request)
    try:
        if request.method == "POST" and "way" not in request.POST:
            return _upload(request, source)
        return _ask(request, source)
    except InputError as error:
        messages.error(request, str(error))
        return back_to_list(source)


def _upload(request: Request, source: Source | None) -> HttpResponse:
    if not (file := request.FILES.get("file")):
        raise InputError("Choose a JSON file to import.")
    layer = parse_catalog(file.read(MAX_CATALOG_BYTES + 1), str(file.name))
    ways = _rehearsed(request, layer, source)
    if not any(isinstance(way, InputError) or way.changed for way in ways.values()):
        return _import(request, layer, source, merge=False)
    # It may hold tokens.
    request.session[WAITING] = encrypt(json.dumps(list(layer.items())))
    return redirect(request.get_full_path())


def _ask(request: Request, source: Source | None) -> HttpResponse:
    if (way := request.POST.get("way")) == "cancel":
        request.session.pop(WAITING, None)
        messages.info(request, "Nothing was imported.")
        return back_to_list(source)
    if not (waiting := request.session.get(WAITING)):
        raise InputError("Choose a JSON file to import.")
    layer: Layer = {(kind, name): fields for (kind, name), fields in json.loads(decrypt(waiting))}
    ways = _rehearsed(request, layer, source)
    shown = [(w.added, w.changed) if isinstance(w, Outcome) else str(w) for w in ways.values()]
    digest = sha256(f"{waiting}{shown}".encode()).hexdigest()
    if way in WAYS:
        if request.POST.get("shown") == digest:
            del request.session[WAITING]
            return _import(request, layer, source, merge=way == "merge")
        messages.warning(request, "This changed since it was shown. Read it again, then choose.")
    context = {"ways": ways, "digest": digest, "source": source}
    return render(request, "catalog/import.html", context)


def _rehearsed(
    request: Request, layer: Layer, source: Source | None
) -> dict[str, Outcome | InputError]:
    """What each way would do, or why it is refused. It raises if both are."""
    ways: dict[str, Outcome | InputError] = {}
    for way in WAYS:
        try:
            by_member = not request.user.is_admin
            with discreetly(request):
                ways[way] = rehearse(layer, source, by_member=by_member, merge=way == "merge")
        except InputError as error:
            if any(isinstance(other, InputError) for other in ways.values()):
                raise
            ways[way] = error
    return ways


def _import(request: Request, layer: Layer, source: Source | None, merge: bool) -> HttpResponse:
    with undoable(request, "the import", source):
        notices = import_layer(layer, source, by_member=not request.user.is_admin, merge=merge)
    for notice in notices:
        messages.success(request, notice)
    return back_to_list(source)


urlpatterns = [path("catalog/import/", import_file, name="catalog_import")]
