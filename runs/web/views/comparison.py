from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path

from runs.models import Run, User
from runs.models.sources import source_labels
from runs.reporting.comparison import grouped, side_by_side
from runs.web.views.access import Request

ROWS_A_PAGE = 100


class RunChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, label: str, user: User) -> None:
        swarms = Run.objects.visible_to(user).swarms().prepared().select_related("source")
        self.labels = source_labels(user)
        super().__init__(swarms, label=label, required=False)

    def label_from_instance(self, obj: Run) -> str:
        return f"#{obj.pk} {obj.name} of {self.labels.get(obj.source.identity, obj.source.name)}"


class PairForm(forms.Form):
    def __init__(self, user: User, query: QueryDict) -> None:
        super().__init__(query)
        self.fields |= {"a": RunChoice("One run", user), "b": RunChoice("Another", user)}


def compare(request: Request) -> HttpResponse:
    form = PairForm(request.user, request.GET)
    context: dict[str, object] = {"form": form}
    if form.is_valid() and all(runs := list(form.cleaned_data.values())):
        # One group at a time is paged through.
        asked = {request.GET.get("group"): request.GET.get("page")}
        groups = {
            title: Paginator(rows, ROWS_A_PAGE).get_page(asked.get(str(number)))
            for number, (title, rows) in enumerate(grouped(runs).items(), 1)
        }
        context |= {"runs": runs, "measures": side_by_side(runs), "groups": groups}
    return render(request, "runs/compare.html", context)


urlpatterns = [path("runs/compare/", compare, name="compare")]
