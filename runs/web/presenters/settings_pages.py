"""The pages that lie under Settings."""

from typing import NamedTuple

from django.shortcuts import resolve_url
from django.urls import NoReverseMatch

from runs.models import User, UserRole


class SettingsPage(NamedTuple):
    route: str
    title: str
    summary: str
    role: UserRole = UserRole.ADMIN

    @property
    def url(self) -> str:
        try:
            return resolve_url(self.route)
        except NoReverseMatch:
            return ""


GROUPS = {
    "Models and money": [
        SettingsPage("providers", "Providers", "Endpoints, keys and prices."),
        SettingsPage("limits", "Monthly caps", "What the site and each source may spend."),
    ],
    "Code": [
        SettingsPage("hosts", "Git hosts", "Where repositories and pull requests come from."),
        SettingsPage("storage", "Storage", "How long old runs keep their transcripts and source."),
    ],
    "People": [
        SettingsPage("users", "Users", "Accounts, roles, and the places that members may read."),
        SettingsPage("groups", "Groups", "Sets of users to open a restricted source to."),
        SettingsPage("due_dates", "Due dates", "The days that a case of each severity may take."),
        SettingsPage("channels", "Channels", "Where news of findings and runs is sent."),
    ],
    "Agents": [
        SettingsPage("briefs", "Briefs", "What a swarm looks for.", UserRole.VIEWER),
        SettingsPage("catalog", "Teams", "Agent types and their teams.", UserRole.VIEWER),
        SettingsPage("fleet", "Fleet", "Agents that this site serves.", UserRole.VIEWER),
    ],
    "Your account": [
        SettingsPage("password", "Password", "Set or change it.", UserRole.VIEWER),
        SettingsPage("tokens", "API tokens", "For scripts that act as you.", UserRole.VIEWER),
    ],
}


def settings_pages(user: User) -> dict[str, list[SettingsPage]]:
    """Those that the user may open, by heading."""
    groups = {
        heading: [page for page in pages if user.has_role(page.role) and page.url]
        for heading, pages in GROUPS.items()
    }
    return {heading: pages for heading, pages in groups.items() if pages}
