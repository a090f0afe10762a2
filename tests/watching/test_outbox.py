"""The outbox sends each row once and in order, whatever its destinations and workers do."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from runs import outbox
from runs.models import Delivery

pytestmark = pytest.mark.django_db(transaction=True)


def put(*keys):
    """A key's first letter is its destination."""
    for key in keys:
        outbox.put("note", key, key[0], {"text": key})


def send(handler):
    for thread in outbox.send_due({"note": handler}):
        thread.join()


def sent_now():
    sent = []
    send(lambda delivery: sent.append(delivery.payload["text"]))
    return sent


def failing(error):
    def handler(delivery):
        raise error

    return handler


def wait_of(key):
    return (Delivery.objects.get(key=key).retry_at - timezone.now()).total_seconds()


def test_a_key_is_sent_once_and_an_event_that_is_rolled_back_never():
    put("a1", "a1")
    with transaction.atomic():
        put("a2")
        transaction.set_rollback(True)
    assert sent_now() == ["a1"]
    put("a1")
    assert sent_now() == []


def test_many_workers_send_each_row_once_and_in_order():
    keys, sent = [f"{place}{number}" for number in range(8) for place in "ab"], []
    put(*keys)

    def work(_):
        while Delivery.objects.filter(done_at=None).exists():
            send(lambda delivery: sent.append(delivery.key))
        connection.close()

    with ThreadPoolExecutor(3) as workers:
        list(workers.map(work, range(3)))
    assert sorted(sent, key=lambda key: key[0]) == sorted(keys)


def test_a_failure_holds_its_destination_for_ever_longer_and_loses_nothing():
    put("a1", "a2")
    for seconds in (15, 30):
        outbox.retry_now("a")
        send(failing(outbox.TryLater("It is down.")))
        assert wait_of("a1") == pytest.approx(seconds, abs=7)
    assert [row.error for row in outbox.waiting("a")] == ["It is down.", ""]
    put("b1")
    assert sent_now() == ["b1"]
    outbox.retry_now("a")
    assert sent_now() == ["a1", "a2"]
    assert not Delivery.objects.exclude(error="").exists()


def test_a_handler_sets_the_wait_or_gives_up():
    put("a1")
    send(failing(outbox.TryLater("Too many requests.", seconds=9000)))
    assert wait_of("a1") == pytest.approx(9000, abs=60)
    put("b1")
    send(failing(outbox.GiveUp("The issue is gone.")))
    put("b2")
    assert sent_now() == ["b2"]
    assert Delivery.objects.get(key="b1").error == "The issue is gone."


def test_a_crash_is_retried_and_its_words_stay_off_the_page():
    put("a1")
    send(failing(ValueError("token=hunter2")))
    assert outbox.waiting("a").get().error == outbox.UNEXPECTED


def test_a_destination_that_hangs_delays_no_other():
    put("a1", "b1")
    other_was_sent, waits = threading.Event(), []

    def handler(delivery):
        if delivery.key == "a1":
            waits.append(other_was_sent.wait(20))
        other_was_sent.set()

    send(handler)
    assert waits == [True]


def test_a_lapsed_lease_passes_on_and_its_holder_records_nothing():
    put("a1", "a2")
    frozen, rival = outbox.due().get(), outbox.due().get()
    assert outbox.claim(frozen)
    assert not outbox.claim(rival)
    assert sent_now() == []
    Delivery.objects.filter(key="a1").update(lease_expires=timezone.now() - timedelta(seconds=1))
    assert sent_now() == ["a1", "a2"]
    outbox.attempt(frozen, {"note": failing(outbox.TryLater("Late."))})
    assert Delivery.objects.get(key="a1").error == ""


def test_a_kind_with_no_handler_waits_for_a_worker_that_has_one():
    outbox.put("newer", "a1", "a", {})
    assert sent_now() == []
    assert outbox.waiting("a").get().attempts == 0
