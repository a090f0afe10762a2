"""What a run does about each kind of provider fault, over real HTTP."""

import socket
import threading
from contextlib import aclosing
from itertools import count

import pytest

from runs.engine.agent.retries import MAX_ATTEMPTS, MAX_ATTEMPTS_TO_CONNECT
from runs.engine.llm.client import HttpClient
from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.errors import FieldRefused
from runs.execution import control
from runs.reporting.outputs import outputs
from tests.support.endpoint import Drop, Fail, Say, Stream, error
from tests.support.repos import commit
from tests.support.swarm import drive, prompts_of, repeats, role_of

NO_CREDIT = Fail(402, "Account balance too low")
LONG_FILE = "".join(f"value_{n} = compute(first_{n}, second_{n})\n" for n in range(1500))


def failing_first(times, fault, script):
    calls = count()
    return lambda prompt: fault if next(calls) < times else script(prompt)


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Slow down", code="rate_limit_exceeded"),
        error(503, "Overloaded"),
        Fail(502, "<html>Bad gateway</html>"),
        Fail(200, {"error": {"code": 502, "message": "Upstream failed"}}),
        Drop(),
    ],
)
def test_a_passing_fault_is_tried_again_ten_times_and_more(audit, model, fault):
    model.orchestrator = failing_first(10, fault, model.orchestrator)

    run = audit()

    assert run.status == "complete"
    assert run.calls.filter(state="failed").count() == 10


@pytest.mark.slow
def test_a_timeout_is_tried_again_and_stays_counted(audit, model):
    model.synthesizer = failing_first(1, Say("Too late.", delay=30), model.synthesizer)

    run = audit(timeout=2)

    assert run.status == "complete"
    assert run.calls.get(agent__role="synthesizer", state="failed").reserved_tokens > 0


def test_retry_after_is_honoured(audit, model):
    throttled = Fail(429, {"error": {"message": "Slow down"}}, {"Retry-After": "0.3"})
    model.synthesizer = failing_first(1, throttled, model.synthesizer)

    refused, answered = audit().calls.filter(agent__role="synthesizer")

    assert (answered.started_at - refused.finished_at).total_seconds() >= 0.3


@pytest.mark.slow
def test_concurrency_falls_under_a_rate_limit(audit, model, endpoint, repo):
    commit(repo, {f"app/m{n}.py": f"eval(text_{n})\n" for n in range(60)})
    places = threading.Semaphore(4)

    def four_at_once(prompt):
        if not places.acquire(blocking=False):
            return error(429, "Too many at once")
        endpoint.stopping.wait(0.03)
        places.release()
        return model(prompt)

    endpoint.script = four_at_once

    run = audit(max_concurrent=32)

    assert run.status == "complete"
    assert 0 < run.calls.filter(state="failed").count() < 3 * 63


def test_a_lasting_outage_pauses_the_run(audit, model):
    working, model.worker = model.worker, lambda prompt: error(503, "Down for repairs")

    run = audit()

    assert run.status == "paused"
    assert f"failed {MAX_ATTEMPTS} times" in run.reason
    assert "Down for repairs" in run.reason
    model.worker = working
    control.resume(run, None)
    assert drive(run).status == "complete"


def test_a_bad_key_fails_the_run_after_one_request_and_is_never_shown(
    audit, endpoint, monkeypatch, caplog
):
    monkeypatch.setenv("SWARMWEB_API_KEY", "sk-very-secret-key")
    endpoint.script = lambda prompt: error(401, "Incorrect API key: sk-very-secret-key")

    run = audit()

    assert (run.status, len(endpoint.prompts)) == ("failed", 1)
    assert "Incorrect API key" in run.reason
    assert endpoint.prompts[0].headers["authorization"] == "Bearer sk-very-secret-key"
    written = [str(render(run)) for render in outputs(run).values()]
    stored = [str(vars(run)), str(list(run.calls.values()))]
    assert "very-secret" not in "".join([*written, *stored, caplog.text])


def test_no_credit_pauses_the_run_and_keeps_the_replies_in_flight(audit, model, endpoint):
    working, both_sent = model.worker, threading.Barrier(2)

    def one_is_refused(prompt):
        both_sent.wait(30)
        if "## app/views.py" in prompt.text:
            return NO_CREDIT
        answer = working(prompt)
        answer.delay = 0.5
        return answer

    model.worker = one_is_refused

    run = audit()

    assert (run.status, run.lines_read) == ("paused", 7)
    assert "Account balance too low" in run.reason
    assert prompts_of("verifier", endpoint) == []
    model.worker = working
    control.resume(run, None)
    assert (drive(run).status, repeats(endpoint)) == ("complete", 0)


def test_a_wrong_verifier_model_is_found_before_the_reading(audit, model, endpoint):
    model.probe = lambda prompt: error(404, "No such model: typo", code="model_not_found")

    run = audit(verifier_model="typo")

    assert (run.status, [prompt.model for prompt in endpoint.prompts]) == ("failed", ["typo"])
    assert "No such model: typo" in run.reason


def test_each_role_uses_its_own_model_after_one_probe(audit, endpoint):
    audit(worker_model="small", verifier_model="small")

    assert len(prompts_of("probe", endpoint)) == 1
    assert {(role_of(prompt), prompt.model) for prompt in endpoint.prompts} == {
        ("probe", "small"),
        ("orchestrator", "test-model"),
        ("worker", "small"),
        ("verifier", "small"),
        ("synthesizer", "test-model"),
    }


def refusing(field, script, advice=""):
    message = f"Unsupported parameter: '{field}'. {advice}"
    refusal = error(400, message, code="unsupported_parameter", param=field)
    return lambda prompt: refusal if field in prompt.body else script(prompt)


def test_a_refused_field_is_dropped_once_for_the_run(audit, model, endpoint):
    endpoint.script = refusing("temperature", model)

    run = audit(temperature=0.2)

    assert (run.status, run.calls.filter(state="failed").count()) == ("complete", 1)
    assert "test-model refused the field `temperature`, so it is left out." in run.notices


def test_under_a_cap_the_output_limit_is_renamed(audit, model, endpoint):
    endpoint.script = refusing("max_tokens", model, "Use 'max_completion_tokens' instead.")

    assert audit(api="chat", budget=5).status == "complete"
    assert all("max_completion_tokens" in bill.prompt.body for bill in endpoint.billed)


def test_under_a_cap_the_output_limit_is_never_dropped(audit, model, endpoint):
    endpoint.script = refusing("max_output_tokens", model)

    run = audit(budget=5)

    assert (run.status, endpoint.billed) == ("failed", [])
    assert "the cap cannot be held" in run.reason


@pytest.mark.parametrize("words", ["The maximum context length is 8000 tokens.", "Too long."])
def test_an_overflowed_slice_is_split_and_read(audit, model, endpoint, repo, words):
    commit(repo, {"app/long.py": LONG_FILE + "eval(last)\n"})
    overflow = error(400, words, code="context_length_exceeded")
    endpoint.script = lambda prompt: overflow if prompt.tokens > 8000 else model(prompt)

    run = audit()

    assert (run.status, run.lines_read) == ("complete", 1515)
    assert run.agents.filter(state="superseded").exists()
    assert run.findings.get(path="app/long.py").line == 1501


def test_an_overflowed_map_shrinks(audit, model, endpoint, repo):
    files = {f"part_{n // 20}/a_module_with_a_long_name_{n}.py": "x = 1\n" for n in range(600)}
    commit(repo, files)
    overflow = error(400, "Maximum context length is 4000 tokens.", code="context_length_exceeded")
    endpoint.script = lambda prompt: overflow if prompt.tokens > 4000 else model(prompt)

    run = audit()

    states = run.agents.filter(role="orchestrator").values_list("state", flat=True)
    assert (run.status, list(states)) == ("complete", ["superseded", "done"])


def test_a_silently_truncated_prompt_does_not_count_as_read(audit, model, endpoint, repo):
    commit(repo, {"app/long.py": "eval(first)\n" + LONG_FILE})
    blind = Say(calls=[("submit_results", {"findings": []})], input_tokens=4096)
    endpoint.script = lambda prompt: blind if prompt.tokens > 8192 else model(prompt)

    run = audit()

    assert (run.status, run.findings.count()) == ("complete", 4)
    assert "The server cut a prompt short without saying so." in run.notices


def test_a_refused_slice_is_marked_and_the_rest_stands(audit, model, endpoint):
    working, refusal = model.worker, error(400, "Flagged for misuse.", code="cyber_policy")
    model.worker = lambda prompt: refusal if "## jobs/" in prompt.text else working(prompt)

    run = audit()

    assert (run.status, run.lines_read, run.findings.count()) == ("incomplete", 7, 2)
    assert "Flagged for misuse." in run.agents.get(state="refused").note
    assert len(prompts_of("worker", endpoint)) == 2


def test_a_reply_that_is_always_cut_off_names_the_remedy(audit, model):
    model.worker = lambda prompt: Say("Let me think", cut_off=True)

    run = audit()

    assert run.status == "incomplete"
    assert "Raise --max-output-tokens" in run.reason


def test_a_failed_synthesis_still_leaves_the_findings_in_the_report(audit, model):
    model.synthesizer = lambda prompt: error(400, "Flagged.", code="cyber_policy")

    run = audit()

    assert "Code injection in app/views.py" in outputs(run)["report.md"](run)


@pytest.mark.parametrize("fault", ["no usage", "stream", "stream_options"])
def test_streaming_is_given_up_once_for_the_run(audit, monkeypatch, fault):
    send, faults = HttpClient.send, count()
    field = "stream" if fault == "no usage" else fault

    async def streaming_badly(client, request):
        if field in request.adjustments:
            return await send(client, request)
        next(faults)
        if fault == field:
            raise FieldRefused(message="Not supported.", field=field)
        return (await send(client, request)).model_copy(update={"streamed": True, "usage": None})

    monkeypatch.setattr(HttpClient, "send", streaming_badly)

    run = audit()

    assert (run.status, next(faults)) == ("complete", 1)
    assert run.adjustments == {"test-model": {field: None}}
    assert len([notice for notice in run.notices if "stream" in notice]) == 1


@pytest.fixture
def closed_url():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"


def test_an_endpoint_that_was_never_reached_stops_the_run_soon(audit, closed_url):
    run = audit(base_url=closed_url)

    assert (run.status, run.calls.count()) == ("paused", MAX_ATTEMPTS_TO_CONNECT)
    assert run.reason.startswith("Could not connect to 127.0.0.1")


def test_an_endpoint_that_has_answered_is_waited_for(audit, monkeypatch, closed_url):
    send, sent = HttpClient.send, count()

    async def restarting(client, request):
        if 1 <= next(sent) <= 8:
            client = HttpClient(Endpoint(provider="custom", base_url=closed_url, api="chat"), "")
            async with aclosing(client):
                return await send(client, request)
        return await send(client, request)

    monkeypatch.setattr(HttpClient, "send", restarting)

    run = audit(solo=True, verify=False)

    assert (run.status, run.calls.filter(state="failed").count()) == ("complete", 8)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "max_tokens={cap} cannot be greater than max_model_len=max_total_tokens=12000"),
        (429, "Request too large on tokens per min (TPM): Limit 12000, Requested {total}."),
    ],
)
def test_a_small_allowance_is_learnt_from_one_refusal(audit, model, endpoint, status, words):
    def small(prompt):
        total = prompt.tokens + prompt.output_cap
        refusal = error(status, words.format(cap=prompt.output_cap, total=total))
        return refusal if total > 12_000 else model(prompt)

    endpoint.script = small

    run = audit(max_tokens=1_000_000)

    assert (run.status, run.calls.filter(state="failed").count()) == ("complete", 1)
    assert run.windows == {"test-model": 12_000}


def test_a_swarm_runs_streamed_on_messages(audit, endpoint):
    run = audit(api="messages")

    assert (run.status, run.findings.exists(), endpoint.rejected) == ("complete", True, [])
    assert all(prompt.body["stream"] for prompt in endpoint.prompts)
    assert sum(call.output_tokens for call in run.calls.all()) == endpoint.output_tokens


def test_a_broken_stream_keeps_its_reservation(audit, model, endpoint):
    endpoint.script = failing_first(1, Stream([{"type": "response.created"}, Drop()]), model)

    run = audit()

    [broken] = run.calls.filter(state="failed")
    assert (run.status, broken.reserved_tokens > 0) == ("complete", True)
