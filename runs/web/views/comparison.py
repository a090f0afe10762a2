from django import forms
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path

from runs.models import Run, User
from runs.reporting.comparison import overlap, side_by_side
from runs.web.views.access import Request


class RunChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, label: str, user: User) -> None:
        swarms = Run.objects.visible_to(user).swarms().prepared().select_related("source")
        super().__init__(swarms, label=label, required=False)

    def label_from_instance(self, obj: Run) -> str:
        return f"#{obj.pk} {obj}"


class PairForm(forms.Form):
    def __init__(self, user: User, query: QueryDict) -> None:
        super().__init__(query)
        self.fields |= {"a": RunChoice("One run", user), "b": RunChoice("Another", user)}


def compare(request: Request) -> HttpResponse:
    form = PairForm(request.user, request.GET)
    context: dict[str, object] = {"form": form}
    if form.is_valid() and all(runs := list(form.cleaned_data.values())):
        found = overlap(runs)
        groups = {
            f"Only in #{runs[0].pk}": [item for item, has in found if not has[1]],
            f"Only in #{runs[1].pk}": [item for item, has in found if not has[0]],
            "In both": [item for item, has in found if all(has)],
        }
        context |= {"runs": runs, "measures": side_by_side(runs), "groups": groups}
    return render(request, "runs/compare.html", context)


urlpatterns = [path("runs/compare/", compare, name="compare")]
