"""A source's Pull requests tab, and approving a review that waits."""

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from runs.errors import Forbidden, InputError
from runs.models import Delivery, HostedRepository, Review, UserRole
from runs.watching.review_choices import decide, set_reviewing
from runs.watching.reviews.outcome import outcome_of
from runs.watching.reviews.wording import headline
from runs.web.forms.hosts import ReviewingForm
from runs.web.loaders import get_source, load
from runs.web.views.access import Request, requires

MAX_SHOWN = 30


@requires(UserRole.MEMBER)
def source_pull_requests(request: Request, pk: int) -> HttpResponse:
    source = get_source(request, pk)
    if not (hosted := HostedRepository.objects.filter(source=source).first()):
        return render(request, "sources/pull_requests.html", {"source": source})
    posted = request.POST if request.method == "POST" else None
    form = ReviewingForm(posted, request.user, model_to_dict(hosted))
    if form.is_valid():
        try:
            set_reviewing(hosted, request.user, **form.cleaned_data)
        except Forbidden as error:
            form.add_error(None, str(error))
        except InputError as error:
            form.add_error(None, f"Its reviews could not start with the source's settings. {error}")
        else:
            state = "are" if form.cleaned_data["reviews_pull_requests"] else "are not"
            messages.success(request, f"Saved. Its pull requests {state} reviewed.")
            return redirect("source_pull_requests", pk)
    reviews = hosted.reviews.select_related("run", "decided_by").order_by("-pk")[:MAX_SHOWN]
    started = Review.State.STARTED
    rows = [(one, headline(outcome_of(one)) if one.state == started else "") for one in reviews]
    held = Delivery.objects.filter(destination__in={review.destination for review in reviews})
    context = {
        "source": source,
        "hosted": hosted,
        "form": form,
        "rows": rows,
        "unsent": held.filter(done_at=None).exclude(error="").order_by("pk").first(),
    }
    return render(request, "sources/pull_requests.html", context)


@requires(UserRole.MEMBER)
@require_POST
def review_decide(request: Request, pk: int) -> HttpResponse:
    review = load(request, Review.objects.all(), pk=pk)
    approve = request.POST.get("approve") == "yes"
    try:
        decide(review, request.user, approve=approve)
    except InputError as error:
        messages.error(request, str(error))
    else:
        verb = "Approved" if approve else "Declined"
        messages.success(request, f"{verb} the review of {review} at {review.head[:10]}.")
    return redirect("inbox")


urlpatterns = [
    path("sources/<int:pk>/pull-requests/", source_pull_requests, name="source_pull_requests"),
    path("reviews/<int:pk>/decide/", review_decide, name="review_decide"),
]
