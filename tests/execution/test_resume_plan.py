"""A resume takes up the provider as it now stands, or another, and keeps what was paid for."""

import json
import re
from decimal import Decimal

import pytest

from runs.errors import Forbidden, InputError
from runs.execution import control, driver, questions
from runs.execution.lease import Lease
from runs.execution.resume_plan import plan_resume
from runs.execution.submit import submit_run
from runs.models import AllowedPlace, Provider, Run
from runs.options import RunOptions
from runs.reporting.receipt import sent
from runs.reporting.summary import summary
from tests.support.api import bearer
from tests.support.endpoint import ScriptedEndpoint, error
from tests.support.swarm import drive, prompts_of, repeats, role_of
from tests.support.teams import define, use
from tests.support.wire import OUR_CALL, REASONING

UNSET = {"base_url": "", "model": "", "input_price": None, "output_price": None}


def store(name, url, model="test-model", api="responses", price=1):
    provider = Provider(name=name, base_url=url, api=api, default_model=model)
    provider.key = f"key-of-{name}"
    provider.save()
    if price:
        provider.overrides.create(name=model, input_price=price, output_price=2 * price)
    return provider


def move(provider, url):
    provider.base_url = url
    provider.key = "new-key"
    provider.save()


def paid(run):
    return set(run.calls.filter(state="answered").values_list("pk", "cost", "model"))


@pytest.fixture
def ours(transactional_db, endpoint):
    return store("ours", endpoint.url)


@pytest.fixture
def elsewhere(model):
    with ScriptedEndpoint(model) as elsewhere:
        yield elsewhere


@pytest.fixture
def stopped(ours, audit, endpoint, model):
    """The workers have read. The provider then refused the orchestrator's second turn."""

    def script(prompt):
        is_served = role_of(prompt) != "synthesizer" and not prompt.used
        return model(prompt) if is_served else error(401, "This key is revoked")

    endpoint.script = script
    run = audit(provider="ours", budget=5, **UNSET)
    endpoint.script = model
    assert run.status == "paused"
    return run


@pytest.fixture
def api(client):
    def api(user, method, path, **data):
        headers = bearer(user)
        if method == "get":
            return client.get(f"/api/v1{path}", data, headers=headers)
        return client.post(f"/api/v1{path}", data, "application/json", headers=headers)

    return api


def seen_on(page):
    return re.search(r'name="seen" value="(\w*)"', page.text)[1]


def test_the_page_shows_a_new_url_and_then_takes_it_up(
    stopped, ours, endpoint, elsewhere, as_admin
):
    address, before, asked = f"/runs/{stopped.pk}/resume/", paid(stopped), len(endpoint.prompts)
    assert f'href="/providers/{ours.pk}/"' in as_admin.get(stopped.get_absolute_url()).text
    move(ours, elsewhere.url)
    page = as_admin.post(address)
    assert endpoint.url in page.text and elsewhere.url in page.text
    assert drive(stopped).status == "paused"

    ours.overrides.update(input_price=10, output_price=20)
    page = as_admin.post(address, {"seen": seen_on(page)})
    assert "$10 in, $20 out" in page.text
    assert as_admin.post(address, {"seen": seen_on(page)}).status_code == 302
    assert drive(stopped).status == "complete"
    assert before < paid(stopped)
    assert (len(endpoint.prompts), prompts_of("worker", elsewhere)) == (asked, [])
    assert {p.headers["authorization"] for p in elsewhere.prompts} == {"Bearer new-key"}
    last = stopped.calls.last()
    assert last.cost == Decimal(10 * last.input_tokens + 20 * last.output_tokens) / 10**6

    receipt = {to["address"]: to for to in sent(stopped)["addresses"]}
    assert {url: to["calls"] for url, to in receipt.items()} == {
        server.url: len(server.prompts) for server in (endpoint, elsewhere)
    }
    assert receipt[endpoint.url]["lines"] == stopped.lines_total


@pytest.mark.parametrize("wire", ["responses", "chat"])
def test_another_provider_is_sent_no_reasoning_or_ids_of_the_first(
    wire, stopped, elsewhere, api, admin
):
    store("theirs", elsewhere.url, "their-model", wire)
    replies = list(stopped.calls.filter(state="answered").values_list("pk", "reply"))
    path = f"/runs/{stopped.pk}/resume"
    preview = api(admin, "post", f"{path}/preview", provider="theirs").json()
    changes = {change["what"]: change["after"] for change in preview["changes"]}
    assert (changes["Provider"], changes["Model"]) == ("theirs", "their-model")
    assert api(admin, "post", path, provider="theirs", seen="stale").status_code == 409
    resumed = api(admin, "post", path, provider="theirs", seen=preview["digest"]).json()
    assert (resumed["status"], resumed["plan"]) == ("queued", preview)

    assert (drive(stopped).status, elsewhere.rejected) == ("complete", [])
    continued = json.dumps(prompts_of("orchestrator", elsewhere)[0].body)
    assert "create_subagent" in prompts_of("orchestrator", elsewhere)[0].used
    assert not any(word in continued for word in (OUR_CALL, REASONING, '"encrypted_content":'))
    assert all(stopped.calls.get(pk=pk).reply == reply for pk, reply in replies)
    assert summary(stopped)["former_models"] == ["test-model"]


def test_new_prices_or_a_new_name_leave_the_conversation_whole(stopped, ours, endpoint):
    Provider.objects.update(name="renamed")
    ours.overrides.update(context_window=50_000)
    [change] = control.resume(stopped, None).changes
    assert str(change) == "Context window: was 128,000 tokens, now 50,000 tokens"
    assert (drive(stopped).status, repeats(endpoint)) == ("complete", 0)
    assert OUR_CALL in json.dumps(prompts_of("orchestrator", endpoint)[-1].body)
    assert (stopped.options.provider, stopped.former_cards) == ("renamed", [])


@pytest.mark.parametrize(("named", "used"), [("", "newer"), ("test-model", "test-model")])
def test_a_new_default_is_taken_only_by_a_run_that_took_the_default(named, used, ours, audit):
    run = audit(**UNSET | {"provider": "ours", "model": named, "max_tokens": 10})
    learnt = {"test-model": {"temperature": None}}
    Run.objects.update(adjustments=learnt)
    Provider.objects.update(default_model="newer")
    control.resume(run, None, max_tokens=10**7)
    assert (run.main_model.model, run.adjustments) == (used, learnt if named else {})


def test_a_misspelt_model_is_probed_again_by_its_right_name(ours, audit, endpoint, model):
    endpoint.script = lambda p: error(404, "No such model") if p.model == "typo" else model(p)
    run = audit(provider="ours", worker_model="typo", **UNSET)
    control.resume(run, None, worker_model="small")
    assert drive(run).status == "complete"
    assert [prompt.model for prompt in prompts_of("probe", endpoint)] == ["typo", "small"]
    assert {prompt.model for prompt in prompts_of("worker", endpoint)} == {"small"}


def test_a_removed_provider_is_replaced_on_the_page(stopped, ours, elsewhere, as_admin):
    ours.delete()
    store("theirs", elsewhere.url, price=None)
    address = f"/runs/{stopped.pk}/resume/"
    assert "was removed" in as_admin.post(address).text
    assert "A dollar budget needs a price" in as_admin.post(address, {"provider": "theirs"}).text
    choice = {"provider": "theirs", "budget": "5", "no_budget": "on"}
    as_admin.post(address, choice | {"seen": seen_on(as_admin.post(address, choice))})
    assert (drive(stopped).status, stopped.options.budget) == ("complete", None)


def test_a_background_request_is_never_polled_at_another_provider(ours, audit, endpoint, elsewhere):
    endpoint.poll_script = lambda remote_id: error(401, "This key is revoked")
    run = audit(provider="ours", background=True, **UNSET)
    pending = run.calls.get()
    store("theirs", elsewhere.url)
    [warning] = control.resume(run, None, provider="theirs").warnings
    assert "given up" in warning
    lost = run.calls.get()
    assert (lost.state, lost.reserved_cost) == ("lost", pending.reserved_cost)
    assert endpoint.cancelled == [pending.remote_id]
    assert drive(run).status == "complete"
    assert pending.remote_id not in elsewhere.polled


def test_a_member_chooses_only_among_stored_providers(stopped, elsewhere, member, repo, api):
    with pytest.raises(Forbidden):
        control.resume(stopped, member)
    AllowedPlace.objects.create(kind="folder", location=str(repo))
    store("theirs", elsewhere.url)
    path = f"/runs/{stopped.pk}/resume"
    assert api(member, "post", path, base_url=elsewhere.url).status_code == 403
    assert api(member, "post", path, input_price=0, output_price=0).status_code == 403
    assert "not a stored provider" in api(member, "post", path, provider="ollama", model="m").text
    assert api(member, "post", path, provider="offline").status_code == 400
    assert api(member, "post", path, provider="theirs").status_code == 200


@pytest.mark.parametrize("why", ["has another URL now", "was removed"])
def test_a_queued_run_says_why_no_worker_takes_it(why, ours, queue_run, as_admin, api, admin):
    run = queue_run(provider="ours", **UNSET)
    assert "a free worker" in as_admin.get(run.get_absolute_url()).text
    ours.delete() if "removed" in why else move(ours, f"{ours.base_url}/moved")
    page = as_admin.get(run.get_absolute_url()).text
    assert why in page and 'id="resume-button"' in page and "a free worker" not in page
    assert why in as_admin.get("/runs/").text
    assert why in api(admin, "get", "/runs").json()["items"][0]["reason"]


def test_a_queued_run_names_the_key_that_is_missing(queue_run, monkeypatch, api, admin):
    monkeypatch.setenv("SWARMWEB_API_KEY", "its-own")
    run = queue_run()
    monkeypatch.delenv("SWARMWEB_API_KEY")
    assert "SWARMWEB_API_KEY is not set" in api(admin, "get", f"/runs/{run.pk}").json()["reason"]


def test_a_run_that_was_never_prepared_moves_too(ours, run_options, endpoint, elsewhere):
    run = submit_run(RunOptions.parse(run_options | UNSET | {"provider": "ours"}), None)
    ours.delete()
    store("theirs", elsewhere.url, "their-model")
    assert driver.claimable() == []
    control.resume(run, None, provider="theirs")
    assert (drive(run).status, endpoint.prompts) == ("complete", [])


def test_an_answer_moves_no_run_and_a_resume_moves_a_types_model(
    ours, audit, team_model, elsewhere
):
    elsewhere.script = team_model
    define(asker={"model": "ours/test-model"})
    team_model.turns = {"asker": [use("ask", question="Which colour?", target="human")]}
    run = audit(agent="asker", task="Ask.", provider="ours", **UNSET)
    move(ours, elsewhere.url)
    questions.answer(run.questions.get(), None, "Blue.", False)
    assert (drive(run).status, elsewhere.prompts) == ("queued", [])
    control.resume(run, None)
    assert drive(run).status == "complete"
    assert team_model.told("asker") and elsewhere.prompts


def test_a_dead_endpoint_links_to_its_provider_and_a_cap_does_not(ours, audit, model, as_admin):
    link = f'href="/providers/{ours.pk}/"'
    capped = audit(provider="ours", max_tokens=10, **UNSET)
    assert link not in as_admin.get(capped.get_absolute_url()).text
    with ScriptedEndpoint(model) as gone:
        move(ours, gone.url)
    run = audit(provider="ours", **UNSET)
    assert link in as_admin.get(run.get_absolute_url()).text


def test_nothing_is_carried_from_a_run_that_two_models_read(stopped, ours, queue_run):
    ours.overrides.update(name="newer")
    Provider.objects.update(default_model="newer")
    control.resume(stopped, None)
    assert drive(stopped).status == "complete"
    following = queue_run(provider="ours", incremental=True, **UNSET)
    assert any("the model has changed" in notice for notice in following.notices)


def test_a_type_that_is_not_adopted_keeps_its_run_to_a_members_reach(
    ours, audit, repo, member, elsewhere
):
    AllowedPlace.objects.create(kind="folder", location=str(repo))
    define(helper={})
    run = audit(user=member, agent="helper", task="Help.", provider="ours", max_tokens=10, **UNSET)
    assert plan_resume(run, None, {"base_url": elsewhere.url, "model": "m"}).changes
    define(helper={"system_prompt": "The adopted one is not the one that the run holds."})
    with pytest.raises(InputError, match="adopted"):
        control.resume(run, None, base_url=elsewhere.url, model="m")


def test_a_running_run_is_not_moved(stopped, elsewhere):
    store("theirs", elsewhere.url)
    control.resume(stopped, None)
    Lease.claim(stopped.pk, in_terminal=False)
    with pytest.raises(InputError, match="another process"):
        control.resume(stopped, None, provider="theirs")
    assert Run.objects.get().options.provider == "ours"


@pytest.mark.slow
def test_the_command_corrects_a_url(terminal, flags, endpoint, elsewhere, model, tmp_path):
    endpoint.script = lambda p: error(401, "Revoked") if p.used else model(p)
    assert terminal.command("run", "audit", *flags).returncode == 3
    change = f"URL: was {endpoint.url}, now {elsewhere.url}"
    preview = terminal.command("resume", "--base-url", elsewhere.url, "--dry-run")
    assert (preview.stdout.strip(), elsewhere.prompts) == (change, [])
    done = terminal.command("resume", "--base-url", elsewhere.url, "--budget", "$3")
    assert done.returncode == 0, done.stderr
    assert change in done.stderr
    receipt = json.loads(next(tmp_path.glob("out/*/sent.json")).read_text())
    assert {to["address"] for to in receipt["addresses"]} == {endpoint.url, elsewhere.url}
    assert prompts_of("worker", elsewhere) == []
