"""Rows for a source that was picked from a host. Nothing listens at its URL."""

from runs.models import GitHost, HostedRepository

URL = "http://127.0.0.1:9"


def stored_host(url=URL, token="a-token"):
    host = GitHost(kind="gitea", url=url)
    host.token = token
    host.save()
    return host


def hosted_at(source):
    return HostedRepository.objects.create(
        source=source, host=stored_host(), name="acme/shop", reviews_pull_requests=True
    )


def waiting_review(hosted, head="a" * 40, **fields):
    usual = {"number": 7, "title": "Add a cart", "author": "stranger", "base_branch": "main"}
    usual |= {"web_url": f"{hosted.web_url}/pulls/7", "state": "waiting"}
    return hosted.reviews.create(head=head, **usual | fields)
