"""Which remote types members may task, and whether a run stays within a member's reach."""

from collections.abc import Iterable

from runs.accounts.fleet_access import hidden_members, leads_to
from runs.accounts.launch_policy import check_accounts, check_launch
from runs.engine.agent.model_config import ModelConfig
from runs.engine.catalog.types import AgentType
from runs.errors import InputError
from runs.models import OpenRemote, User, UserRole
from runs.options import OPTIONS, Group, RunOptions


def closed_to(user: User | None, types: Iterable[AgentType]) -> list[str]:
    """The remote types that this user may not task. None is whoever runs the command."""
    remotes = [(t.name, t.url) for t in types if t.url]
    if user is None or user.is_admin or not remotes:
        return []
    opened = set(OpenRemote.objects.values_list("name", "url"))
    # `member_could_launch` asks for no one in particular.
    hidden = hidden_members(user) if user.pk else []
    return [name for name, url in remotes if (name, url) not in opened or leads_to(url, hidden)]


def check_remotes(user: User | None, types: Iterable[AgentType]) -> None:
    if closed := closed_to(user, types):
        raise InputError(
            f"The remote type {closed[0]} is not open to members. "
            "An admin can open it on its page, under Teams."
        )


def member_could_launch(
    options: RunOptions, configs: Iterable[ModelConfig] = (), types: Iterable[AgentType] = ()
) -> bool:
    member = User(role=UserRole.MEMBER)
    # Where a terminal puts the outputs gives the agents nothing.
    given = {n: v for n, v in options.chosen().items() if OPTIONS[n].group is not Group.OUTPUT}
    try:
        check_launch(member, RunOptions.parse(given))
        check_accounts(member, configs)
        check_remotes(member, types)
    except InputError:
        return False
    return True
