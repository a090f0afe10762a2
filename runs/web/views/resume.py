"""Resuming a run. Whatever would change about its models is shown before it is taken up."""

from contextlib import suppress

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from runs.accounts.run_actions import Action, refusal
from runs.engine.agent.budget import is_shortage
from runs.errors import InputError
from runs.execution import control
from runs.execution.resume_plan import (
    NEEDS_ROUNDS,
    ResumePlan,
    Unseen,
    check_not_pruned,
    plan_resume,
)
from runs.models import Run, UserRole
from runs.providers.credentials import stored_provider
from runs.web.forms.options import in_form_words
from runs.web.forms.resume import ResumeForm
from runs.web.loaders import get_run
from runs.web.views.access import Request, requires


@requires(UserRole.MEMBER)
def resume(request: Request, pk: int) -> HttpResponse:
    run, user = get_run(request, pk), request.user
    if why := refusal(user, Action.RESUME, run):
        messages.error(request, in_form_words(why))
        return redirect(run)
    try:
        check_not_pruned(run)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(run)
    is_post = request.method == "POST"
    caps = {"budget": run.options.budget, "max_tokens": run.options.max_tokens}
    form = ResumeForm(run, user, request.POST if is_post else caps | {"more_rounds": 1})
    context = {"run": run, "form": form, "provider": stored_provider(run.main_model)}
    if form.is_valid():
        given, no_budget = form.given(), form.cleaned_data.get("no_budget", False)
        more_rounds = form.cleaned_data.get("more_rounds")
        try:
            if is_post and "preview" not in request.POST:
                _check_room(run, plan_resume(run, user, given, no_budget, more_rounds))
                with suppress(Unseen):
                    seen = request.POST.get("seen", "")
                    control.resume(
                        run, user, no_budget=no_budget, more_rounds=more_rounds, seen=seen, **given
                    )
                    return redirect(run)
            context["plan"] = plan_resume(run, user, given, no_budget, more_rounds)
        except InputError as error:
            context["problem"] = in_form_words(str(error))
    return render(request, "runs/resume.html", context)


def _check_room(run: Run, plan: ResumePlan) -> None:
    """A run would stop again at once with the caps, models and rounds that stopped it."""
    if NEEDS_ROUNDS in plan.warnings:
        raise InputError("Its team is out of rounds. Give it at least one more.")
    if not is_shortage(run.reason) or plan.configs != run.model_configs:
        return
    old, new = run.options, plan.options
    caps = [(old.budget, new.budget), (old.max_tokens, new.max_tokens)]
    if not any(was is not None and (now is None or now > was) for was, now in caps):
        raise InputError(f"With these caps it would stop again at once. {run.reason}")


urlpatterns = [path("runs/<int:pk>/resume/", resume, name="run_resume")]
