"""Runs in one process share a provider."""

import threading
from contextlib import ExitStack
from itertools import count

import pytest

from runs.engine.agent import retries
from runs.engine.agent.shared_limit import Share
from runs.models import Provider
from tests.support.endpoint import Fail, Stream, error
from tests.support.swarm import driven_aside, role_of


def drive_together(runs):
    with ExitStack() as stack:
        for run in runs:
            stack.enter_context(driven_aside(run))
    return {run.status for run in runs}


def test_a_free_slot_goes_to_the_run_that_holds_the_fewest():
    account, woken = object(), []
    large, small = Share(account, fixed=3), Share(account)
    large.wake, small.wake = lambda: woken.append("large"), lambda: woken.append("small")
    assert [large.take() for _ in range(4)] == [True, True, True, False]
    assert not small.take()

    large.give_back()
    assert (woken, large.take(), small.take()) == (["small"], False, True)
    small.give_back()
    assert woken == ["small", "large"]


def test_a_run_that_leaves_takes_no_slot_and_no_limit_with_it():
    account = object()
    leaving, staying = Share(account, fixed=1), Share(account)
    assert (leaving.take(), staying.take(), Share(object()).take()) == (True, False, True)
    leaving.close()
    assert [staying.take(), staying.take(), staying.limit.taken] == [True, True, 2]

    staying.slow_down(0)
    assert not staying.take()
    staying.close()
    later = Share(account)
    assert [later.take() for _ in range(3)] == [True] * 3


@pytest.mark.slow
def test_eight_runs_complete_on_an_endpoint_that_allows_four_calls(queue_run, model, endpoint):
    places, was_full = threading.Semaphore(4), threading.Event()

    def four_at_once(prompt):
        if not places.acquire(blocking=False):
            was_full.set()
            return error(429, "Too many at once")
        was_full.wait(30)
        endpoint.stopping.wait(0.05)
        places.release()
        return model(prompt)

    endpoint.script = four_at_once

    assert drive_together([queue_run() for _ in range(8)]) == {"complete"}
    assert 0 < len(endpoint.prompts) - len(endpoint.billed) < len(endpoint.billed)


@pytest.mark.slow
def test_a_fixed_limit_holds_for_all_runs_together(queue_run, model, endpoint, as_admin):
    fields = {"name": "mine", "base_url": endpoint.url, "api": "chat"}
    as_admin.post("/providers/add/", fields | {"max_concurrent": 0})
    assert not Provider.objects.exists()
    as_admin.post("/providers/add/", fields | {"max_concurrent": 2})
    model.delay = 0.05

    runs = [queue_run(provider="mine", base_url="") for _ in range(3)]

    assert (drive_together(runs), endpoint.peak) == ({"complete"}, 2)


def test_a_throttled_run_goes_on_while_another_runs_calls_get_through(queue_run, model, endpoint):
    run, refusals = queue_run(), count()
    other = Share(run.model_configs["main"].account)

    def throttled(prompt):
        if (refused := next(refusals)) >= 2 * retries.MAX_ATTEMPTS:
            return model(prompt)
        if refused % 5 == 0:
            other.speed_up()
        return error(429, "Slow down")

    endpoint.script = throttled
    statuses = drive_together([run])
    other.close()

    assert statuses == {"complete"}


def test_a_rate_limit_that_lets_nothing_through_pauses_the_run(audit, endpoint):
    endpoint.script = lambda prompt: error(429, "Slow down")
    assert (audit().status, len(endpoint.prompts)) == ("paused", retries.MAX_ATTEMPTS)


def test_a_long_wait_pauses_the_run_only_if_nothing_else_is_served(
    audit, model, endpoint, monkeypatch
):
    monkeypatch.setattr(retries, "MAX_RETRY_AFTER_SECONDS", 0.01)
    tomorrow = Fail(429, {"error": {"message": "Slow down"}}, {"Retry-After": "86400"})
    workers, retried = count(), threading.Event()

    def second_worker_is_refused(prompt):
        if role_of(prompt) == "worker":
            if (place := next(workers)) == 0:
                retried.wait(0.5)
            elif place == 1:
                return tomorrow
            retried.set()
        return model(prompt)

    endpoint.script = second_worker_is_refused
    assert audit().status == "complete"

    endpoint.script = lambda prompt: tomorrow
    assert "It asks for 86,400 s" in audit().reason


def test_a_throttled_run_goes_on_while_another_runs_reply_streams(queue_run, model, endpoint):
    run, refusals = queue_run(), count()
    other = Share(run.model_configs["main"].account)

    def throttled(prompt):
        if next(refusals) >= 2 * retries.MAX_ATTEMPTS:
            return model(prompt)
        other.hear()
        return error(429, "Slow down")

    endpoint.script = throttled
    statuses = drive_together([run])
    other.close()

    assert statuses == {"complete"}


def test_each_piece_of_a_stream_is_a_sign_of_life(queue_run, model, endpoint):
    run = queue_run()
    other = Share(run.model_configs["main"].account)
    drive_together([run])
    other.close()
    assert other.limit.signs_of_life >= 2 * len(endpoint.billed) > 0


def test_an_overload_in_mid_reply_is_not_bought_for_ever(queue_run, model, endpoint):
    run = queue_run(api="chat")
    other = Share(run.model_configs["main"].account)
    begun = {"choices": [{"delta": {"content": "Let me see"}}]}

    def overloaded(prompt):
        if len(endpoint.prompts) > 2 * retries.MAX_ATTEMPTS:
            return model(prompt)
        other.speed_up()
        return Stream([begun, {"error": {"type": "overloaded_error", "message": "Overloaded"}}])

    endpoint.script = overloaded
    statuses = drive_together([run])
    other.close()

    assert (statuses, len(endpoint.prompts)) == ({"paused"}, retries.MAX_ATTEMPTS)
