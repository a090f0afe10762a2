import pytest

from runs.engine.agent.output_limit import OutputRange, next_lower, output_range
from runs.engine.llm.client import HttpClient
from runs.engine.llm.errors import OutputLimit
from runs.execution import control
from runs.models import Run
from tests.support.endpoint import Fail, Say
from tests.support.swarm import drive, prompts_of

THINKING = Say("<think>First I must", cut_off=True)
NO_CREDIT = Fail(402, "Account balance too low")
ROOMY = {"context_window": 262_144}


def limits(role, endpoint):
    return [prompt.output_cap for prompt in prompts_of(role, endpoint)]


def needing(tokens, script):
    return lambda prompt: THINKING if prompt.output_cap < tokens else script(prompt)


@pytest.mark.parametrize(
    ("given", "window", "prompt_bytes", "is_raised", "expected"),
    [
        (None, 262_144, 1000, False, (16_384, 32_768)),
        (None, 262_144, 1000, True, (16_384, 65_536)),
        (None, 128_000, 270_000, True, (16_384, 20_000)),
        (None, 128_000, 350_000, False, (16_384, 16_384)),
        (None, 8000, 1000, False, (2000, 2000)),
        (None, 8000, 1000, True, (2000, 4000)),
        (500, 262_144, 1000, True, (500, 500)),
    ],
)
def test_the_limit_keeps_within_the_window(given, window, prompt_bytes, is_raised, expected):
    assert output_range(given, window, prompt_bytes, None, is_raised) == OutputRange(*expected)


def test_a_refused_limit_is_lowered_only_so_far():
    assert [next_lower(n, None) for n in (65_536, 32_000, 16_384, 1024)] == [
        *(32_768, 16_384, 8192, None)
    ]


@pytest.mark.parametrize(("cap", "limit"), [(None, 32_768), (30_000, 16_384)])
def test_the_default_is_higher_where_the_cap_has_room(audit, endpoint, cap, limit):
    endpoint.script = lambda prompt: Say("Done.")
    run = audit(agent="programmer", task="Look.", max_tokens=cap, **ROOMY)
    assert (run.status, endpoint.prompts[0].output_cap) == ("complete", limit)


def test_a_reply_cut_off_while_thinking_raises_the_limit_for_the_run(audit, model, endpoint):
    endpoint.script = needing(40_000, model)
    working, model.verifier = model.verifier, lambda prompt: NO_CREDIT

    run = audit(**ROOMY)
    model.verifier = working
    control.resume(run, None)

    assert drive(run).status == "complete"
    assert limits("orchestrator", endpoint)[:2] == [32_768, 65_536]
    assert {prompt.output_cap for prompt in endpoint.prompts[1:]} == {65_536}
    assert len([notice for notice in run.notices if "output limit was raised" in notice]) == 1


def test_a_resume_does_not_buy_the_cut_off_reply_again(audit, endpoint):
    replies = iter([THINKING, NO_CREDIT, Say("Done.")])
    endpoint.script = lambda prompt: next(replies)

    run = audit(agent="programmer", task="Look.", **ROOMY)
    control.resume(run, None)

    assert drive(run).status == "complete"
    assert [bill.prompt.output_cap for bill in endpoint.billed] == [32_768, 65_536]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [32_768, 65_536]),
        ({"max_output_tokens": 32_768}, [32_768]),
        ({"max_tokens": 60_000}, [32_768]),
    ],
)
def test_endless_thinking_is_bought_once_at_each_limit(audit, model, endpoint, options, expected):
    model.worker = lambda prompt: THINKING

    run = audit(solo=True, **ROOMY, **options)

    assert (run.status, limits("worker", endpoint)) == ("incomplete", expected)
    assert "Raise --max-output-tokens" in run.reason


def test_a_turn_that_release_1_bought_after_a_cut_off_one_is_used(audit, model, endpoint):
    replies = iter([Say("Hm", cut_off=True), NO_CREDIT])
    working, model.worker = model.worker, lambda prompt: next(replies)
    run = audit(solo=True, max_output_tokens=16_384)
    first = run.calls.get(state="answered")
    first.reply["message"]["text"], first.output_limit = "", 0
    first.save()

    model.worker = working
    control.resume(run, None)

    assert drive(run).status == "complete"
    assert Run.objects.get().agents.filter(role="worker").count() == 1


@pytest.mark.parametrize(("stated", "learned"), [(20_000, 20_000), (None, 16_384)])
def test_a_models_own_maximum_is_learned(audit, endpoint, monkeypatch, stated, learned):
    send = HttpClient.send

    async def with_a_maximum(client, request):
        if request.max_output_tokens > 20_000:
            raise OutputLimit(message="Too high.", limit=stated)
        return await send(client, request)

    monkeypatch.setattr(HttpClient, "send", with_a_maximum)

    run = audit(**ROOMY)

    assert (run.status, run.calls.filter(state="failed").count()) == ("complete", 1)
    assert {prompt.output_cap for prompt in endpoint.prompts} == {learned}


def test_each_worker_on_an_endless_slice_asks_once_at_the_raised_limit(audit, model, endpoint):
    working = model.worker
    model.worker = lambda prompt: THINKING if "## jobs/" in prompt.text else working(prompt)

    run = audit(**ROOMY)

    # The sweep gives a failed slice to new workers, in smaller pieces. Each of them asks once.
    failed = run.agents.filter(state="failed").order_by("number")
    first, *later = [[call.output_limit for call in agent.calls.all()] for agent in failed]
    assert (run.status, first) == ("incomplete", [32_768, 65_536])
    assert later == [[65_536]] * 2
