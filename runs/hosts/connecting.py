"""From a stored host to its adapter, and to git's login there."""

from runs.engine.code.git import Login
from runs.hosts.base import Host
from runs.hosts.gitea import Gitea
from runs.hosts.github import GitHub
from runs.hosts.gitlab import GitLab
from runs.models import GitHost, HostedRepository
from runs.remotes import parse_remote

ADAPTERS: dict[str, type[Host]] = {
    GitHost.Kind.GITHUB: GitHub,
    GitHost.Kind.GITLAB: GitLab,
    GitHost.Kind.GITEA: Gitea,
}


def connect(host: GitHost) -> Host:
    return ADAPTERS[host.kind](host.url, host.token)


def login_at(host: GitHost) -> Login:
    return Login(host.url, ADAPTERS[host.kind].git_user, host.token)


def login_for(repo: str) -> Login | None:
    """A host's token clones only what an admin has picked from it, not all that it could reach."""
    identity = parse_remote(repo).identity
    hosted = HostedRepository.objects.select_related("host").filter(source__identity=identity)
    return next((login_at(one.host) for one in hosted), None)
