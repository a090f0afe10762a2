from typing import cast

from django import template
from django.template import RequestContext
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from runs.models import User
from runs.web.presenters.inbox import waiting_count
from runs.web.presenters.settings_pages import settings_pages

register = template.Library()


@register.simple_tag(takes_context=True)
def section_link(context: RequestContext, label: str, url: str, suffix: str = "") -> str:
    """A link of the main navigation, marked while the page is inside its section."""
    if not url:
        return ""
    here = context.request.path
    # The home page lists the sources, so their pages lie under it.
    section = reverse("sources") if url == "/" else url
    return _link(label, url, here == url or here.startswith(section), suffix)


@register.simple_tag(takes_context=True)
def settings_link(context: RequestContext) -> str:
    """The pages under Settings have addresses of their own."""
    url = reverse("settings")
    groups = settings_pages(cast(User, context.request.user)).values()
    sections = (url, *(page.url for pages in groups for page in pages))
    return _link("Settings", url, context.request.path.startswith(sections))


def _link(label: str, url: str, is_current: bool, suffix: str = "") -> str:
    if is_current:
        return format_html('<a href="{}" aria-current="true">{}{}</a>', url, label, suffix)
    return format_html('<a href="{}">{}{}</a>', url, label, suffix)


@register.simple_tag(takes_context=True)
def tab_link(context: RequestContext, label: str, url: str) -> str:
    if context.request.path == url:
        return format_html('<a href="{}" aria-current="page">{}</a>', url, label)
    return url and format_html('<a href="{}">{}</a>', url, label)


@register.simple_tag(takes_context=True)
def inbox_count(context: RequestContext, is_update: bool = False) -> str:
    """With `is_update`, it replaces the one that the page has."""
    count = waiting_count(cast(User, context.request.user))
    facts = {"count": count, "is_update": is_update}
    return render_to_string("partials/inbox_count.html", facts)


@register.simple_tag(takes_context=True)
def refine(context: RequestContext, name: str, value: str) -> str:
    """This page's query with one filter changed, from the first page on."""
    query = context.request.GET.copy()
    for stale in (name, "page", "case"):
        query.pop(stale, None)
    if value:
        query[name] = value
    return f"?{query.urlencode()}"
