"""How a report shows what a model or a repository wrote."""

from django import template

from runs.reporting.highlight import highlight_block
from runs.reporting.markup import render_contained, render_phrase

register = template.Library()
register.filter("phrase", render_phrase)
register.filter("contained", render_contained)
register.filter("highlight", highlight_block)
