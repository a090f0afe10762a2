"""The admin's pages of channels."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from runs import outbox
from runs.errors import InputError
from runs.models import Channel, UserRole
from runs.watching.channels import send
from runs.watching.messages import trial
from runs.web.forms.channels import ChannelForm
from runs.web.views.access import Request, requires


@requires(UserRole.ADMIN)
def channels(request: Request) -> HttpResponse:
    rows = []
    for channel in Channel.objects.all():
        waiting = outbox.waiting(channel.destination)
        rows.append((channel, waiting.count(), waiting.first()))
    return render(request, "channels/list.html", {"rows": rows})


@requires(UserRole.ADMIN)
@sensitive_post_parameters("address")
def edit(request: Request, pk: int | None = None) -> HttpResponse:
    channel = None if pk is None else get_object_or_404(Channel, pk=pk)
    posted = request.POST if request.method == "POST" else None
    form = ChannelForm(request.user, posted, instance=channel)
    if not form.is_valid():
        return render(request, "channels/edit.html", {"form": form, "channel": channel})
    with transaction.atomic():
        saved = form.save()
        outbox.retry_now(saved.destination)
    messages.success(request, f"“{saved}” is saved. Test sends it a message.")
    return redirect("channels")


@requires(UserRole.ADMIN)
@require_POST
def test(request: Request, pk: int) -> HttpResponse:
    channel = get_object_or_404(Channel, pk=pk)
    try:
        send(channel, trial(channel))
    except InputError as error:
        messages.error(request, f"“{channel}” did not take the test message. {error}")
    else:
        outbox.retry_now(channel.destination)
        messages.success(request, f"A test message went to “{channel}”.")
    return redirect("channels")


@requires(UserRole.ADMIN)
@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    channel = get_object_or_404(Channel, pk=pk)
    with transaction.atomic():
        outbox.waiting(channel.destination).delete()
        channel.delete()
    messages.success(request, f"“{channel}” is removed.")
    return redirect("channels")


urlpatterns = [
    path("channels/", channels, name="channels"),
    path("channels/add/", edit, name="channel_add"),
    path("channels/<int:pk>/", edit, name="channel_edit"),
    path("channels/<int:pk>/test/", test, name="channel_test"),
    path("channels/<int:pk>/delete/", delete, name="channel_delete"),
]
