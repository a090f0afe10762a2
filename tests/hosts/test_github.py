import hmac
import time
from types import SimpleNamespace

import pytest

from runs.hosts.github import GitHub
from runs.hosts.records import HostError
from tests.support.github import GitHubStandIn
from tests.support.stand_in import TOKEN


@pytest.fixture
def host(service):
    with GitHub(service.url, TOKEN) as host:
        yield host


@pytest.mark.parametrize(
    ("url", "api"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://github.com.example", "https://github.com.example/api/v3"),
    ],
)
def test_each_edition_has_its_own_address(url, api):
    assert GitHub.api_url(SimpleNamespace(url=url)) == api


@pytest.mark.parametrize(
    ("scopes", "missing"),
    [("", ["repo", "read:org"]), ("public_repo, user", ["repo"]), ("admin:org, repo", [])],
)
def test_a_classic_token_lists_its_scopes(service, host, scopes, missing):
    GitHubStandIn(service).headers = {"X-OAuth-Scopes": scopes}
    assert host.missing_permissions() == missing


def test_a_fine_grained_token_is_tried_out_without_writing(service, host):
    site = GitHubStandIn(service)
    site.headers, site.closed = {}, {"pull_requests", "statuses"}
    assert host.missing_permissions() == ["Pull requests", "Commit statuses"]
    assert {request.method for request in service.requests} == {"GET"}
    assert host.owners() == ["bot", "acme"]
    with pytest.raises(HostError, match="it needs pull_requests=read"):
        host.open_pull_requests(site.name)


def test_a_403_can_be_a_rate_limit(service, host):
    def wait(words, headers):
        service.answer = lambda request: (403, {"message": words}, headers)
        with pytest.raises(HostError) as caught:
            host.repository("acme/shop")
        return caught.value.retry_after

    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000}
    assert 2000 < wait("No", spent) <= 3000
    assert wait("No", spent | {"Retry-After": 9}) == 9
    assert wait("No", spent | {"X-RateLimit-Remaining": 5}) is None
    assert wait("Over a secondary rate limit", {}) == 60


def test_a_webhook_is_signed_over_its_body():
    def signed(secret):
        return {"X-Hub-Signature-256": "sha256=" + hmac.digest(secret, b"{}", "sha256").hex()}

    assert GitHub.is_signed(signed(b"secret"), b"{}", "secret")
    assert not GitHub.is_signed(signed(b"secret"), b"[]", "secret")
    assert not GitHub.is_signed(signed(b""), b"{}", "")
    for headers in (signed(b"other"), {}, {"X-Hub-Signature-256": "é"}):
        assert not GitHub.is_signed(headers, b"{}", "secret")
