from typing import Any

from django.core.paginator import Page, Paginator

from runs.web.views.access import Request


def page_of(request: Request, items: Any, size: int) -> "Page[Any]":
    return Paginator(items, size).get_page(request.GET.get("page"))
