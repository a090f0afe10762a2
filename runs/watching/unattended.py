"""The requirements for a run that no person starts: a scheduled run, or a review."""

from decimal import Decimal

from runs.errors import InputError
from runs.execution.submit import submit_run
from runs.models import Run, Source, User
from runs.options import RunOptions
from runs.planning.caps import lacks_cap
from runs.planning.planner import admit
from runs.providers.model_configs import choose_models


def may_run(user: User, source: Source) -> bool:
    return user.is_member and Source.objects.visible_to(user).filter(pk=source.pk).exists()


def check_unattended(what: str, source: Source, options: RunOptions, user: User) -> None:
    """`what` begins a sentence about the run."""
    if source.options is None:
        last = source.runs.swarms().mainline().without_imports().prepared().first()
        # A source keeps no URL, so its code would go to some other provider.
        if last and last.options.base_url:
            raise InputError("Choose a provider in this source's settings first.")
    for config in admit(options, user)[1].values():
        if config.price is None:
            raise InputError(
                f"{what} always has a dollar cap, and {config.model} has no known price. "
                "Set one on its provider's page."
            )


def submit_capped(options: RunOptions, user: User | None) -> Run:
    if options.budget is not None or lacks_cap(options, choose_models(options)):
        return submit_run(options, user, propose_budget=True)
    # A plan proposes no cap for a model that is free.
    run = submit_run(options.model_copy(update={"budget": Decimal(0)}), user)
    Run.objects.filter(pk=run.pk).update(proposed_budget=0)
    return run
