"""The admin's pages of groups, which restricted sources name."""

from django.contrib import messages
from django.contrib.auth.models import Group
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from runs.models import UserRole
from runs.web.forms.access import GroupForm
from runs.web.views.access import Request, requires


@requires(UserRole.ADMIN)
def group_list(request: Request) -> HttpResponse:
    form = GroupForm(request.POST or None)
    if form.is_valid():
        return _save(request, form)
    groups = Group.objects.order_by("name").prefetch_related("user_set", "sources")
    return render(request, "accounts/groups.html", {"form": form, "groups": groups})


@requires(UserRole.ADMIN)
def edit(request: Request, pk: int) -> HttpResponse:
    group = get_object_or_404(Group, pk=pk)
    name, members = group.name, {"users": group.user_set.all()}
    form = GroupForm(request.POST or None, instance=group, initial=members)
    if form.is_valid():
        return _save(request, form)
    return render(request, "accounts/group.html", {"form": form, "group": group, "name": name})


@requires(UserRole.ADMIN)
@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    group = get_object_or_404(Group, pk=pk)
    group.delete()
    messages.success(request, f"Deleted the group {group}.")
    return redirect("groups")


@transaction.atomic
def _save(request: Request, form: GroupForm) -> HttpResponse:
    group = form.save()
    group.user_set.set(form.cleaned_data["users"])
    messages.success(request, f"Saved the group {group}.")
    return redirect("groups")


urlpatterns = [
    path("groups/", group_list, name="groups"),
    path("groups/<int:pk>/", edit, name="group_edit"),
    path("groups/<int:pk>/delete/", delete, name="group_delete"),
]
