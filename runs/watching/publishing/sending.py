"""The outbox's handler. It looks before each write, since an earlier attempt may have made it."""

from runs import outbox
from runs.errors import InputError
from runs.hosts.base import Host
from runs.hosts.branches import Branches
from runs.hosts.connecting import connect, login_at
from runs.hosts.records import HostError
from runs.models import Delivery, HostedRepository, Publication
from runs.watching.publishing import wording
from runs.watching.publishing.patching import change_of


def deliver(delivery: Delivery) -> None:
    row = Publication.objects.filter(pk=delivery.payload["id"], url="")
    if not (publication := row.first()):
        return
    if not (hosted := HostedRepository.objects.filter(source=publication.case.source_id).first()):
        raise outbox.GiveUp("Its git host is no longer connected.")
    send = _issue if publication.kind == Publication.Kind.ISSUE else _pull_request
    try:
        with connect(hosted.host) as host:
            url = send(host, hosted, publication)
    except HostError as error:
        if error.is_passing:
            raise outbox.TryLater(str(error), error.retry_after) from None
        raise outbox.GiveUp(str(error)) from None
    except InputError as error:
        raise outbox.GiveUp(str(error)) from None
    # It becomes a link on our pages.
    if not url.startswith(("https://", "http://")):
        raise outbox.GiveUp("The host answered with no web address.")
    row.update(url=url)


def _issue(host: Host, hosted: HostedRepository, issue: Publication) -> str:
    if url := host.find_own_issue(hosted.name, issue.marker):
        return url
    has_details = _may_be_public(hosted, issue) or not host.repository(hosted.name).is_public
    return host.open_issue(hosted.name, *wording.issue_text(issue, has_details))


def _pull_request(host: Host, hosted: HostedRepository, pull: Publication) -> str:
    if url := host.find_pull_request(hosted.name, pull.branch):
        return url
    if not pull.fix:
        raise outbox.GiveUp("The run that drafted the fix was deleted.")
    repository = host.repository(hosted.name)
    if repository.is_public and not _may_be_public(hosted, pull):
        raise outbox.GiveUp(
            f"{hosted.name} is public, and the patch would show everyone the flaw. "
            "Apply the patch yourself, or ask an admin to allow details in public."
        )
    title, body = wording.pull_request_text(pull)
    change = change_of(pull.fix, title, pull.created_at)
    drafted_on = pull.fix.options.ref.removeprefix("origin/").removeprefix("refs/heads/")
    branches = Branches(hosted.clone_url, login_at(hosted.host))
    base = branches.add(pull.branch, change, drafted_on, repository.default_branch)
    return host.open_pull_request(hosted.name, pull.branch, base, title, body)


def _may_be_public(hosted: HostedRepository, publication: Publication) -> bool:
    return hosted.details_in_public and publication.details_in_public
