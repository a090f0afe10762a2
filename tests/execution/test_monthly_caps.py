from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import pytest
from django.db import connections

from runs.accounts.monthly_caps import is_held_by_cap, month_of, set_site_cap, total
from runs.errors import InputError
from runs.execution import control
from runs.execution.delete import delete_run
from runs.models import Call, MonthlySpend, Source
from runs.reporting.spend import spend
from tests.support.api import with_token
from tests.support.endpoint import Drop
from tests.support.swarm import drive

SMALL = {"max_output_tokens": 1000}


def spent():
    return total(MonthlySpend.objects.all())


def billed(endpoint):
    return Decimal(endpoint.input_tokens + 2 * endpoint.output_tokens) / 1_000_000


def test_the_month_keeps_what_a_deleted_run_spent(audit, endpoint, as_admin):
    delete_run(audit(), None)

    assert spent() == billed(endpoint) > 0
    assert as_admin.get("/costs/").context["months"][0]["spent"] == pytest.approx(spent())


def test_a_call_that_may_have_been_billed_counts_for_its_reservation(audit, model, endpoint):
    answers = iter([Drop()])
    endpoint.script = lambda prompt: next(answers, None) or model(prompt)

    run = audit()

    assert spent() == spend(run.calls.all()).committed.dollars > billed(endpoint)


@pytest.mark.slow
@pytest.mark.parametrize("whose", ["the site", "this source"])
def test_a_run_that_meets_a_cap_pauses_until_it_is_raised(audit, endpoint, whose):
    def set_cap(dollars):
        if whose == "the site":
            set_site_cap(dollars)
        else:
            Source.objects.update(monthly_budget=dollars)

    first = audit(**SMALL)
    set_cap(cap := spent() + Decimal("0.001"))
    sent = len(endpoint.prompts)

    run = audit(**SMALL)

    assert (is_held_by_cap(run), len(endpoint.prompts)) == (True, sent)
    assert f"for {whose} has too little left" in run.reason
    assert any("may not have enough left" in notice for notice in run.notices)
    set_cap(cap + 1)
    control.resume(run, None)
    assert (drive(run).status, run.findings.count()) == ("complete", first.findings.count())


def test_last_month_and_other_sources_leave_a_sources_cap_alone(audit):
    source = audit().source
    MonthlySpend.objects.update(month=date(2020, 1, 1), dollars=100)
    MonthlySpend.objects.create(month=month_of(), dollars=100)
    Source.objects.update(monthly_budget=1)

    assert audit().status == "complete"
    assert total(source.spending.filter(month=month_of())) > 0


@pytest.mark.slow
def test_runs_at_once_share_the_cap_and_wait_for_each_others_reservations(
    queue_run, audit, model, endpoint
):
    def drive_apart(run):
        try:
            return drive(run)
        finally:
            connections.close_all()

    largest = max(call.input_tokens for call in audit(**SMALL).calls.all())
    one_run, model.delay = spent(), 0.05
    # Room for about one reservation at a time, and for the spend of some runs but not of all.
    set_site_cap(cap := 2 * one_run + Decimal(4 * largest + 5000) / 1_000_000)
    runs = [queue_run(**SMALL) for _ in range(4)]

    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(drive_apart, runs))

    assert 1.5 * float(one_run) < billed(endpoint) == spent() <= cap
    assert all(run.status == "complete" or is_held_by_cap(run) for run in runs)
    assert any(map(is_held_by_cap, runs))
    assert not Call.objects.filter(reserved_cost__gt=0).exists()


def test_a_model_with_no_price_cannot_run_under_a_cap(queue_run, endpoint):
    unpriced = {"input_price": None, "output_price": None}
    queued_before = queue_run(**unpriced)
    set_site_cap(100)

    with pytest.raises(InputError, match="no known price"):
        queue_run(**unpriced)
    run = drive(queued_before)
    assert (is_held_by_cap(run), "no known price" in run.reason) == (True, True)
    assert endpoint.prompts == []


def test_only_an_admin_sets_the_caps(audit, admin, member, as_admin):
    def api(user, method, body=""):
        client = with_token(user)
        return client.generic(method, "/api/v1/limits", body, "application/json")

    source = audit().source
    assert api(member, "PATCH", '{"monthly_budget": 5}').status_code == 403
    assert api(admin, "PATCH", '{"monthly_budget": -1}').status_code == 422
    api(admin, "PATCH", '{"monthly_budget": 5}')
    api(admin, "PATCH", "{}")
    limits = api(member, "GET").json()
    assert (limits["monthly_budget"], limits["spent"]) == (5, float(spent()))

    assert "Enter a number" in as_admin.post("/limits/", {"monthly_budget": "lots"}).text
    as_admin.post("/limits/", {"monthly_budget": ""})
    as_admin.post(f"/sources/{source.pk}/limit/", {"monthly_budget": "$2.50"})
    assert api(member, "GET").json()["monthly_budget"] is None
    assert 'value="2.5"' in as_admin.get("/limits/").text
