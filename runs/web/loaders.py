"""Every look-up of something that belongs to a source. What a user may not see is a 404."""

from typing import Any, TypeVar

from django.db.models import Model
from django.shortcuts import get_object_or_404

from runs.models import Run, Source
from runs.models.sources import OfSourceQuerySet
from runs.web.views.access import Request

M = TypeVar("M", bound=Model)


def load(request: Request, rows: OfSourceQuerySet[M], **lookup: Any) -> M:
    return get_object_or_404(rows.visible_to(request.user), **lookup)


def get_source(request: Request, pk: int | str) -> Source:
    return get_object_or_404(Source.objects.visible_to(request.user), pk=pk)


def get_run(request: Request, pk: int) -> Run:
    return load(request, Run.objects.select_related("source", "snapshot"), pk=pk)


def get_swarm(request: Request, pk: int) -> Run:
    return load(request, Run.objects.swarms().select_related("source", "snapshot"), pk=pk)
