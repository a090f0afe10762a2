"""The calls in flight, from the driver's side through the database to what a page is sent."""

import json
from contextlib import closing
from datetime import timedelta
from html import unescape
from types import SimpleNamespace
from uuid import uuid4

import pytest
from asgiref.sync import async_to_sync
from django.db import OperationalError
from django.utils import timezone
from django.utils.html import strip_tags

from runs.engine.agent.records import Call, CallState
from runs.engine.llm.messages import Delta
from runs.execution.db_writer import DbWriter
from runs.execution.lease import Lease
from runs.execution.live_calls import KEPT_CHARS, Publisher
from runs.models import LiveCalls, Run, Watch
from runs.reporting.masking import Mask
from runs.reporting.unfinished_text import UnfinishedMask
from runs.web.presenters.live_calls import NO_AGENT, CallsInFlight
from runs.web.presenters.live_state import LiveState

NOTHING = {"states": {}, "texts": {}}
SECRET = "Zq8/éw7Xk2Lp9Vb4"


def call_of(agent_id):
    return Call(agent_id=agent_id, turn=0, attempt=1, model="test-model")


def shown(run, agent=NO_AGENT):
    fragment = CallsInFlight(LiveState(run.pk)).fragments({agent})[agent]
    return json.loads(unescape(strip_tags(fragment)))


@pytest.fixture
def driven(audit):
    """A run whose lease is held, and one call of its first agent."""
    run = audit()
    Run.objects.update(status=Run.Status.QUEUED)
    with closing(DbWriter(Lease.claim(run.pk, in_terminal=False))) as writer:
        publisher, call = Publisher(writer), call_of(run.agents.first().pk)
        yield SimpleNamespace(
            run=run,
            call=call,
            agent=str(call.agent_id),
            publisher=publisher,
            say=lambda text, kind="writing": publisher.hear(call, Delta(kind, text)),
            publish=async_to_sync(publisher.publish),
        )


def test_only_what_is_watched_is_written_and_in_one_row(driven):
    for call in [call_of(uuid4()) for _ in range(255)]:
        driven.publisher.hear(call, Delta("thinking", "private " * 2000))
    driven.say("x" * 20_000 + "end")
    driven.publish()
    assert not LiveCalls.objects.exists()

    assert shown(driven.run) == NOTHING
    driven.publish()
    assert len(shown(driven.run)["states"]) == 256
    assert shown(driven.run, driven.agent)["texts"] == {}

    driven.publish()
    page = shown(driven.run, driven.agent)
    assert page["states"][driven.agent] == "writing · 20k chars"
    assert page["texts"] == {f"writing-{driven.call.id}": f"…{'x' * (KEPT_CHARS - 3)}end"}
    assert shown(driven.run)["texts"] == {}
    assert "private" not in json.dumps(LiveCalls.objects.get().by_agent)

    Watch.objects.update(until=timezone.now() - timedelta(seconds=1))
    driven.publish()
    assert LiveCalls.objects.get().by_agent == {}


@pytest.mark.parametrize("ending", ["answered", "failed", "worker died", "taken over", "released"])
def test_a_call_that_is_over_is_not_shown(driven, ending):
    shown(driven.run, driven.agent)
    driven.say("Hm\0 \ud83d", "thinking")
    driven.publish()
    assert list(shown(driven.run, driven.agent)["texts"].values()) == ["Hm\ufffd "]
    if ending == "released":
        async_to_sync(driven.publisher.clear)()
        assert not LiveCalls.objects.exists() and not Watch.objects.exists()
    elif ending in ("answered", "failed"):
        driven.call.state = CallState(ending)
        driven.publish()
    else:
        Run.objects.update(lease_expires=timezone.now() - timedelta(seconds=1))
    if ending == "taken over":
        assert Lease.claim(driven.run.pk, in_terminal=False)
        driven.say("The old owner wakes.")
        driven.publish()
    assert shown(driven.run, driven.agent) == NOTHING


def test_a_failed_write_pauses_nothing_and_is_made_up_for(driven, monkeypatch):
    def fail(*_):
        raise OperationalError("disk full")

    shown(driven.run)
    driven.say("Hello")
    with monkeypatch.context() as patch:
        patch.setattr(LiveCalls, "save", fail)
        driven.publish()
    assert not driven.publisher.writer.trouble
    driven.publish()
    assert shown(driven.run)["states"] == {driven.agent: "writing · 5 chars"}


def test_no_part_of_a_secret_shows_wherever_the_text_is_cut(audit, repo):
    (repo / "app/conf.py").write_text(f'PASSWORD = "{SECRET}"\nDB_PASSWORD = "tulip"\n')
    mask = Mask(audit())
    unfinished, placeholder = UnfinishedMask(mask), mask.hidden_texts()[0]
    plain = f'So {SECRET}, {placeholder} and DB_PASSWORD = "tulip" it is.'
    for said in (plain, json.dumps(plain), json.dumps(plain).replace("/", r"\/")):
        assert 'So [masked], [masked] and DB_PASSWORD = "[masked]" it' in unfinished(said, False)
        for place in range(len(said)):
            both = unfinished(said[:place], False) + unfinished(said[place:] + "." * 300, True)
            assert not any(part in both for part in ("Z", "Xk2", "b4", "tu", "lip", "__")), both
