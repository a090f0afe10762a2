"""What an agent may do, and how that passes down a chain of delegation."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from runs.engine.catalog.types import ALLOW, CATEGORIES, DENY, STRICTEST_FIRST, AgentType

# A run grants these only with --allow.
OPT_IN = ("bash", "web")
# What `plan` mode denies.
CHANGING = ("edit", "bash")

# A level for every category.
Permissions = dict[str, str]


def strictest(*levels: str) -> str:
    return min(levels, key=STRICTEST_FIRST.index)


@dataclass(frozen=True)
class Authority:
    """A stage's is `Authority.of_run(allow).hand_to(its_type, plan=stage.mode == "plan")`."""

    own: Permissions
    # The most that anyone below may hold. It only ever falls, so no chain of types can climb.
    ceiling: Permissions

    @classmethod
    def of_run(cls, allow: Collection[str] = ()) -> Self:
        grant = {c: DENY if c in OPT_IN and c not in allow else ALLOW for c in CATEGORIES}
        return cls(grant, grant)

    def hand_to(self, agent_type: AgentType, plan: bool = False) -> "Authority":
        limit = self.ceiling | dict.fromkeys(CHANGING if plan else (), DENY)
        own = _capped({**self.own, **agent_type.levels}, limit)
        return Authority(own, _capped({**own, **agent_type.grants}, limit))

    @property
    def can_change_files(self) -> bool:
        """By itself, or through anyone that it may start."""
        starts_others = self.own["delegate"] != DENY or self.own["team"] != DENY
        holders = (self.own, self.ceiling) if starts_others else (self.own,)
        return any(held["edit"] != DENY for held in holders)


def _capped(wanted: Mapping[str, str], limit: Permissions) -> Permissions:
    return {category: strictest(wanted[category], limit[category]) for category in CATEGORIES}
