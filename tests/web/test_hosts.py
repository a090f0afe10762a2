"""Connecting a git host, picking its repositories, and its webhook."""

import hmac
import json
import re
from datetime import timedelta

import httpx
import pytest
from django.contrib.auth.models import Group
from django.test import Client
from django.utils import timezone

from runs.accounts.access import set_access
from runs.hosts.records import Repository
from runs.hosts.webhooks import renew_secret
from runs.models import GitHost, HostedRepository, Run, Source
from runs.reporting.links import Links
from runs.watching.picking import pick
from runs.watching.sources import add_source, may_launch_at
from runs.web.views.webhooks import MAX_BODY_BYTES
from tests.support.picked import URL, stored_host

TOKEN = "t0ken-of-the-bot"
FORM = {"kind": "gitea", "url": URL, "token": TOKEN}
SHOP, DOCS = Repository("acme/shop", "main", False), Repository("acme/docs", "main", True)
EVENT = json.dumps({"repository": {"full_name": "acme/shop"}}).encode()


def test_a_token_is_kept_through_a_refusal_and_never_shown(as_admin):
    refused = as_admin.post("/hosts/add/", FORM | {"url": "ftp://127.0.0.1"})
    kept = re.search(r'name="typed_token" value="([^"]+)"', refused.text)[1]
    again = FORM | {"url": f"{URL}/api/v1/", "token": "", "typed_token": kept}
    page = as_admin.post("/hosts/add/", again, follow=True)
    host = GitHost.objects.get()
    assert (host.url, host.token) == (URL, TOKEN)
    assert TOKEN not in refused.text + page.text + host.encrypted_token
    assert "connected already" in as_admin.post("/hosts/add/", FORM).text


def test_a_stored_token_does_not_follow_the_url(as_admin, admin):
    host = stored_host()
    page, moved = f"/hosts/{host.pk}/", FORM | {"url": f"{URL}/git"}
    assert as_admin.post(page, FORM | {"token": ""}).status_code == 302
    assert "not sent to a new URL" in as_admin.post(page, moved | {"token": ""}).text
    assert GitHost.objects.get().token == "a-token"
    as_admin.post(page, moved)
    host.refresh_from_db()
    assert (host.url, host.token) == (f"{URL}/git", TOKEN)
    pick(host, admin, [SHOP], "offline")
    assert "known by this URL" in as_admin.post(page, FORM).text
    as_admin.post(f"{page}delete/")
    assert (GitHost.objects.count(), Source.objects.count()) == (0, 1)


@pytest.mark.parametrize("spelling", ["acme/shop", "Acme/Shop"])
def test_a_source_that_exists_is_linked(admin, member, spelling):
    address = f"http://me:old-token@127.0.0.1:9/{spelling}"
    before = add_source(admin, {"repo": address, "provider": "offline", "include": ["app/"]})
    pick(stored_host(), admin, [SHOP], "offline")
    source = Source.objects.get()
    assert (source.pk, source.encrypted_repo) == (before.pk, "")
    assert source.options == before.options | {"repo": source.hosted.clone_url}
    assert source.web_url == f"{URL}/{spelling}"
    assert may_launch_at(member, source.options)


def test_members_launch_only_on_picked_sources_that_they_see(admin, member):
    pick(stored_host(), admin, [SHOP, DOCS], "offline", restrict=True)

    def may(repo):
        return may_launch_at(member, {"repo": repo})

    assert may(f"{URL}/acme/docs.git")
    assert not may(f"{URL}/acme/shop.git")
    assert not may(f"{URL}/acme/other.git")
    assert not may("https://127.0.0.1:9/acme/docs.git")
    set_access(Source.objects.get(restricted=True), admin, users=[member.username])
    assert may(f"{URL}/acme/shop.git")


@pytest.mark.slow
def test_a_real_gitea_is_tested_and_picked_from(gitea, as_admin, member):
    def trial(url, token):
        GitHost.objects.all().delete()
        return as_admin.post(f"/hosts/{stored_host(url, token).pk}/test/").text

    assert "does not answer as Gitea" in trial(f"{gitea.url}/explore", gitea.token)
    assert "token was refused" in trial(gitea.url, "wrong")
    weak = gitea.token_with(["read:user", "read:organization", "read:repository"])
    assert "write:repository, write:issue" in trial(gitea.url, weak)
    assert "acts as bot" in trial(gitea.url, gitea.token)

    name = gitea.make_repository({"app.py": "x = 1\n"}, private=False)
    private = gitea.make_repository({"app.py": "x = 2\n"})
    group = Group.objects.create(name="payments")
    page = f"/hosts/{GitHost.objects.get().pk}/pick/?owner=acme"
    form = {"provider": "offline", "restrict": "on", "groups": [group.pk]}
    assert "no longer lists" in as_admin.post(page, form | {"repositories": ["acme/none"]}).text
    as_admin.post(page, form | {"repositories": [name, private]})
    assert group.sources.get().hosted.name == private
    source = Source.objects.visible_to(member).get()
    commit = gitea.push(name, {"app.py": "x = 3\n"})
    run = Run(pk=1, source=source, snapshot=source.snapshots.create(commit=commit))
    link = Links(run, None).to_code("app.py", 1)
    assert httpx.get(link, follow_redirects=True, trust_env=False).status_code == 200


class Hook:
    def __init__(self, host):
        self.url, self.secret = f"/hosts/{host.pk}/webhook/", renew_secret(host)

    def send(self, body=EVENT, secret=None, failure=""):
        """Returns the answer's status, and the repositories that are due after it."""
        rows = HostedRepository.objects.all()
        later = timezone.now() + timedelta(hours=1)
        rows.update(reviews_pull_requests=True, poll_at=later, failure=failure)
        key = self.secret if secret is None else secret
        headers = {"X-Gitea-Signature": hmac.new(key.encode(), body, "sha256").hexdigest()}
        client = Client(enforce_csrf_checks=True)
        answer = client.post(self.url, body, "application/json", headers=headers)
        return answer.status_code, [one.name for one in rows.filter(poll_at__lt=later)]


@pytest.fixture
def hook(admin):
    pick(host := stored_host(), admin, [SHOP, DOCS], "offline")
    return Hook(host)


def test_a_signed_request_wakes_its_repository_once(hook):
    assert hook.send() == (204, ["acme/shop"])
    assert hook.send() == (204, [])


def test_no_other_request_wakes_anything(hook):
    assert hook.send(secret="a guess") == (403, [])
    assert hook.send(EVENT + b" " * MAX_BODY_BYTES) == (413, [])
    assert hook.send(b"payload=%7B%7D") == (400, [])
    assert hook.send(b'{"repository": null}') == (204, [])
    assert hook.send(failure="It said to slow down.") == (204, [])
    GitHost.objects.update(encrypted_webhook_secret="")
    assert hook.send(secret="") == (403, [])


def test_a_new_secret_is_shown_once_and_ends_the_old_one(hook, as_admin):
    page = hook.url.removesuffix("webhook/")
    shown = as_admin.post(f"{page}secret/", follow=True).text
    secret = re.search(r"\b[0-9a-f]{64}\b", shown)[0]
    assert hook.url in shown
    assert secret not in as_admin.get(page).text
    assert hook.send() == (403, [])
    assert hook.send(secret=secret) == (204, ["acme/shop"])


def test_a_stored_secret_does_not_pass_for_a_typed_one(as_admin):
    stored = stored_host().encrypted_token
    form = FORM | {"url": f"{URL}/other", "token": "", "typed_token": stored}
    assert "Enter the token again" in as_admin.post("/hosts/add/", form).text
    assert GitHost.objects.count() == 1
