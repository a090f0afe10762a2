"""What a user may do to a run. Every action asks here."""

from enum import Enum, auto

from runs.accounts.launch_policy import check_relaunch
from runs.accounts.type_policy import check_remotes
from runs.errors import Forbidden, InputError
from runs.models import Run, ServedRequest, User


class Action(Enum):
    PAUSE = auto()
    CANCEL = auto()
    DELETE = auto()
    RESUME = auto()
    VERIFY_AGAIN = auto()
    # Approving a tool's use too.
    ANSWER = auto()


# These make a run spend, on its own source and with its own keys and tools.
CONTINUING = (Action.RESUME, Action.VERIFY_AGAIN, Action.ANSWER)


def authorize(user: User | None, action: Action, run: Run) -> None:
    """None is whoever runs the command, who owns the site."""
    if why := refusal(user, action, run):
        raise Forbidden(why)


def refusal(user: User | None, action: Action, run: Run) -> str:
    """Why the user may not do this, if that is so."""
    if user is None:
        return ""
    if not (user.is_member and Run.objects.visible_to(user).filter(pk=run.pk).exists()):
        return "This needs the member role. An admin can give it to you."
    if action == Action.DELETE and not user.is_admin and ServedRequest.objects.filter(run=run):
        return "Only an admin may delete a served agent's turn, since it counts against its cap."
    if action in CONTINUING:
        try:
            check_relaunch(user, run)
            check_remotes(user, run.team_inputs.catalog.types.values())
        except InputError as error:
            return f"You may continue only a run that you could have launched. {error}"
    return ""
