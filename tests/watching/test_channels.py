"""Each event reaches a real webhook, or a real mail server, once and as plain text."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from datetime import timedelta
from io import BytesIO

import httpx
import pytest
import requests
from django.utils import timezone

from runs import outbox
from runs.accounts.monthly_caps import month_of, set_site_cap
from runs.execution import control, notifications
from runs.execution.delete import delete_run
from runs.models import Announcement, Case, Channel, Delivery, MonthlySpend, Source
from runs.watching import channels, deliveries, digests
from runs.watching.messages import Message
from runs.watching.plain_text import inert
from tests.support.cases import VIEWS, case_in
from tests.support.repos import commit, git
from tests.support.swarm import PROJECT, drive, finding, shown_lines, submit

HOSTILE = (
    "<!channel> <at>ada</at> @here [a](https://evil.example) <b>x</b> *y* _z_ `q` "
    "www.evil.example &lt;\n# Heading \u202e"
)
ACTIVE = ["<!", "<at", "@here", "[a]", "evil.example", "<b>", "*y*", "_z_", "`", "&lt", "\u202e"]


def add(address, *events, name="team", severity=""):
    return Channel.objects.create(name=name, address=address, events=events, severity=severity)


def flush():
    for thread in outbox.send_due(deliveries.HANDLERS):
        thread.join()


def titled(model, title):
    def worker(prompt):
        lines = [line for line in shown_lines(prompt.user[0]) if "eval(" in line[2]]
        return submit(*(finding(*line, title=title or line[2]) for line in lines))

    model.worker = worker


@pytest.fixture
def hook(service, transactional_db):
    service.answer = lambda request: (200, "ok")
    return service.url.replace("http", "json") + "/s3cret-path"


@pytest.fixture
def heard(service):
    """`heard()` sends what is due, and gives the messages that have come since it last did."""

    def heard():
        flush()
        came, service.requests = service.requests, []
        return [Message(each.body["title"], each.body["message"]) for each in came]

    return heard


@pytest.fixture
def mailpit(tmp_path):
    """Its SMTP port, and a client of its API."""
    if not shutil.which("mailpit"):
        pytest.skip("mailpit is not installed")
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        smtp, web = a.getsockname()[1], b.getsockname()[1]
    places = [f"--smtp=127.0.0.1:{smtp}", f"--listen=127.0.0.1:{web}", f"-d={tmp_path}/mail.db"]
    command = ["mailpit", *places, "--disable-version-check", "--smtp-disable-rdns", "--quiet"]
    api = httpx.Client(base_url=f"http://127.0.0.1:{web}/api/v1", trust_env=False)
    with subprocess.Popen(command) as server, api:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError, OSError):
                    api.get("/messages")
                    socket.create_connection(("127.0.0.1", smtp)).close()
                    break
                time.sleep(0.05)
            yield smtp, api
        finally:
            server.terminate()


def test_mail_arrives(mailpit, audit, model, as_admin):
    port, api = mailpit
    address = f"mailto://127.0.0.1:{port}?from=swarm@example.com&to=team@example.com"
    as_admin.post("/channels/add/", {"name": "mail", "address": address, "events": "finding"})
    titled(model, HOSTILE)
    run = audit()
    flush()
    (listed,) = api.get("/messages").json()["messages"]
    mail = api.get(f"/message/{listed['ID']}").json()
    assert mail["Subject"] == "2 new verified findings in shop"
    assert mail["To"][0]["Address"] == "team@example.com"
    assert f"/sources/{run.source_id}/?case={case_in(run, VIEWS).pk}" in mail["Text"]
    assert "Heading" in mail["Text"]
    assert not [mark for mark in ACTIVE if mark in mail["Text"] + mail["HTML"]]


@pytest.mark.parametrize(
    "address", ["slack://T1/B2/c3", "workflows://127.0.0.1/flow/signed", "json://127.0.0.1"]
)
def test_a_models_words_stay_text(address, monkeypatch):
    bodies = []

    def answer(adapter, request, **options):
        bodies.append(json.dumps(json.loads(request.body), ensure_ascii=False))
        response = requests.Response()
        response.status_code, response.raw = 200, BytesIO(b"ok")
        return response

    # Slack's host is fixed, so nothing here may reach a socket.
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", answer)
    link = "https://swarm.example/sources/1/?case=2"
    channels.send(Channel(address=address), Message(inert(HOSTILE), f"{inert(HOSTILE)}\n{link}"))
    (body,) = bodies
    assert link in body
    assert not [mark for mark in ACTIVE if mark in body]


def test_ordinary_words_are_left_alone():
    title = "SQL injection in find_user (CWE-89): it's unescaped, 100% of the time."
    assert inert(title) == title


@pytest.mark.slow
def test_a_finding_is_news_once_and_again_when_it_regresses(hook, heard, audit, repo):
    add(hook, "finding", "regression", "stop", severity="high")
    add(hook, "finding", name="grave", severity="critical")
    first = audit()
    (message,) = heard()
    assert message.title == "2 new verified findings in shop"
    assert "eval" not in message.body
    delete_run(first, None)
    commit(repo, {VIEWS: PROJECT[VIEWS].replace("eval", "int")})
    audit()
    assert heard() == []
    commit(repo, {VIEWS: PROJECT[VIEWS]})
    audit()
    (message,) = heard()
    assert message.title == "1 regression in shop"
    assert message.body.startswith("High: Code injection in app/views")


def test_what_an_earlier_release_verified_is_no_news(hook, heard, audit):
    audit()
    Announcement.objects.all().delete()
    add(hook, "finding")
    audit()
    assert heard() == []


@pytest.mark.slow
def test_a_branch_under_review_is_no_news_until_it_is_merged(hook, heard, audit, repo):
    add(hook, "finding", "stop")
    git(repo, "checkout", "-b", "feature")
    commit(repo, {"new.py": "def go(text):\n    return eval(text)\n"})
    assert audit(diff="main", max_tokens=500).status == "paused"
    assert audit(diff="main").findings.filter(verification="confirmed").exists()
    assert heard() == []
    audit()
    assert [message.title for message in heard()] == ["3 new verified findings in shop"]


def test_a_stop_is_told_unless_a_person_asked_for_it(hook, heard, audit, queue_run):
    add(hook, "stop")
    run = audit(max_tokens=500)
    control.resume(run, None, max_tokens=501)
    drive(run)
    assert [message.title for message in heard()] == [f"Run {run.pk} of shop has paused"] * 2
    control.pause(queue_run(), None)
    control.cancel(run, None)
    assert heard() == []


def test_a_secret_in_a_title_is_masked(hook, heard, audit, model, repo):
    add(hook, "finding")
    commit(repo, {"app/conf.py": 'PASSWORD = "hunter22"; eval(x)\n'})
    titled(model, None)
    audit(send_secrets=True)
    (message,) = heard()
    assert "masked" in message.body
    assert "hunter22" not in message.body + str(Delivery.objects.get().payload)


def test_a_restricted_source_is_told_only_where_it_was_opened(hook, heard, queue_run):
    closed, opened = add(hook, "finding", name="closed"), add(hook, "finding", name="opened")
    withdrawn = add(hook, "finding", name="withdrawn")
    run = queue_run()
    Source.objects.update(restricted=True)
    run.source.channels.set([opened, withdrawn])
    drive(run)
    assert not outbox.waiting(closed.destination).exists()
    withdrawn.sources.clear()
    assert len(heard()) == 1


def test_each_cap_warns_once_at_four_fifths(hook, heard):
    add(hook, "cap")
    set_site_cap(10)
    shop = Source.objects.create(identity="shop", name="shop", monthly_budget=5)
    vault = Source.objects.create(identity="vault", name="vault", monthly_budget=1, restricted=True)
    MonthlySpend.objects.create(source=vault, month=month_of(), dollars=1)
    spend = MonthlySpend.objects.create(source=shop, month=month_of(), dollars=0)
    for dollars, warned in (("3.99", []), ("4", ["shop"]), ("7", ["the site"]), ("9", [])):
        spend.dollars = dollars
        spend.save()
        notifications.warn_of_caps()
        titles = [message.title for message in heard()]
        assert titles == [f"80% of the monthly cap for {whose} is used" for whose in warned]


def test_a_digest_goes_once_a_week_without_restricted_sources(hook, heard, audit):
    add(hook, "digest")
    audit()
    vault = Source.objects.create(identity="vault", name="vault", restricted=True)
    Case.objects.create(source=vault, claim=Case.objects.first().claim)
    digests.put_digests()
    assert heard() == []
    last_week = timezone.now() - timedelta(weeks=1)
    Channel.objects.update(created_at=last_week)
    Case.objects.update(opened_at=last_week)
    digests.put_digests()
    digests.put_digests()
    (message,) = heard()
    assert message.body.startswith("Cases: 2 opened, 0 closed, 2 open now, 0 overdue.")
    assert "In shop" in message.body
    assert "vault" not in message.body


def test_an_admin_sees_a_dead_channel_and_revives_it(hook, service, heard, audit, as_admin):
    as_admin.post("/channels/add/", {"name": "team", "address": hook, "events": "finding"})
    channel = Channel.objects.get()
    page = f"/channels/{channel.pk}/"
    service.answer = lambda request: (503, "Down")
    audit()
    assert len(heard()) == 1
    assert heard() == []
    listed = as_admin.get("/channels/").text
    assert "1 waiting" in listed
    assert "503" in listed
    assert "did not take" in as_admin.post(f"{page}test/", follow=True).text
    assert "s3cret" not in listed + as_admin.get(page).text + str(Channel.objects.values()[0])

    service.answer, service.requests = lambda request: (200, "ok"), []
    as_admin.post(f"{page}test/")
    titles = [message.title for message in heard()]
    assert titles == ["A test from Swarmweb", "2 new verified findings in shop"]

    Source.objects.update(restricted=True)
    as_admin.post(page, {"name": "renamed", "sources": Source.objects.get().pk})
    channel = Channel.objects.get(name="renamed")
    assert (channel.address, channel.heard_sources().count()) == (hook, 1)
    as_admin.post(f"{page}delete/")
    assert not Channel.objects.exists()


@pytest.mark.slow
def test_local_and_unknown_addresses_are_refused(as_admin):
    refusals = {f"{scheme}://": "only the server itself" for scheme in channels.LOCAL_SCHEMES} | {
        "SysLog://": "only the server itself",
        "workflows://127.0.0.1/a/b?%74emplate=card.json": "would read a file",
        "json://127.0.0.1 syslog://": "does not understand",
        "nonsense://127.0.0.1": "does not understand",
        "json://": "does not understand",
        "words": "does not understand",
    }
    for address, why in refusals.items():
        assert why in as_admin.post("/channels/add/", {"name": "x", "address": address}).text
    assert not Channel.objects.exists()
