"""How figures, states and a model's text are shown."""

from datetime import datetime

from django import template
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.utils.html import format_html

from runs.errors import InputError
from runs.models.secrets import decrypt
from runs.reporting import amounts
from runs.reporting.counts import verdict_word
from runs.reporting.invisible import spell_out
from runs.reporting.markup import render_markdown
from runs.reporting.masking import Mask
from runs.web.forms.options import in_form_words

register = template.Library()
register.filter("money", amounts.money)
register.filter("compact", amounts.compact)
register.filter("duration", amounts.duration)
register.filter("percent", amounts.percent)
register.filter("markdown", render_markdown)
register.filter("spell_out", spell_out)
register.filter("verdict_word", verdict_word)
register.filter("form_words", in_form_words)


@register.filter
def through(value: object, mask: Mask) -> object:
    """It comes before any other filter, since a secret that is cut or escaped is not found."""
    return mask(value)


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def is_list(value: object) -> bool:
    return isinstance(value, list)


@register.filter
def badge(word: str) -> str:
    """A status, severity or verification. A case's state takes partials/case_state.html."""
    if not word:
        return ""
    word = verdict_word(word)
    return format_html('<span class="badge {}">{}</span>', word, words(word).capitalize())


@register.filter
def tier_badge(tier: str) -> str:
    """A tier is a brief's own word, so it is never used as a class."""
    return format_html('<span class="badge tier">{}</span>', tier.capitalize()) if tier else ""


@register.filter
def ago(moment: datetime) -> str:
    roughly = str(naturaltime(moment))
    if "," in roughly:
        roughly = roughly.split(",")[0] + " ago"
    exactly = f"{moment:%Y-%m-%d %H:%M:%S %Z}"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exactly, roughly
    )


@register.filter
def until(start: datetime, end: datetime | None) -> str:
    return amounts.duration((end - start).total_seconds()) if end else ""


@register.filter
def shown_secret(message: object) -> str:
    """What `show_once` encrypted."""
    try:
        return decrypt(str(message))
    except InputError:
        return "It can no longer be shown. Make a new one."
