"""Pages, the API and /health, while SQLite is really locked, full, read-only or gone."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
from django.db import OperationalError, connection
from django.test import Client

from runs.models import ApiToken, Submission
from runs.outages import outage_in, without_traceback
from runs.web import once
from swarmweb import write_check

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="It breaks a SQLite database"),
]


def pragma(text):
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {text}").fetchone()


@contextmanager
def setting(name, value):
    [usual] = pragma(name)
    pragma(f"{name} = {value}")
    try:
        yield
    finally:
        pragma(f"{name} = {usual}")


@contextmanager
def locked():
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("BEGIN IMMEDIATE")
        with setting("busy_timeout", 1):
            yield


@contextmanager
def gone():
    name = connection.settings_dict["NAME"]
    connection.close()
    connection.settings_dict["NAME"] = f"{name}.d/no/such/file"
    try:
        yield
    finally:
        connection.settings_dict["NAME"] = name


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (locked, "The database is locked by other work"),
        (lambda: setting("query_only", 1), "The database cannot be written"),
        (gone, "The database cannot be written"),
    ],
)
def test_each_caller_is_told_in_its_own_form(fault, words, admin, as_admin, monkeypatch, caplog):
    monkeypatch.setattr(write_check, "WAIT_MILLISECONDS", 1)
    monkeypatch.setattr("swarmweb.health.REMEMBERED_SECONDS", 0)
    caplog.handler.addFilter(without_traceback)
    token = ApiToken.issue(admin, "test")
    api = Client(raise_request_exception=False, headers={"Authorization": f"Bearer {token}"})
    as_admin.raise_request_exception = False
    with fault():
        page = as_admin.post("/sign-out/")
        fragment = as_admin.post("/sign-out/", headers={"HX-Request": "true"})
        answer, health = api.get("/api/v1/runs"), api.get("/health")
    caplog.handler.removeFilter(without_traceback)
    for response in (page, fragment, answer, health):
        assert (response.status_code, response["Retry-After"]) == (503, "10")
    assert f"<h1>{words}</h1>" in page.text
    for text in (fragment.text, answer.json()["detail"], health.json()["detail"]):
        assert text.startswith(words)
    assert (words in caplog.text, "Traceback" in caplog.text) == (True, False)
    assert (api.get("/health").json(), Submission.objects.count()) == ({"status": "ok"}, 0)
    assert pragma("busy_timeout") == (20_000,)


def test_a_form_that_the_database_failed_halfway_can_be_sent_again(as_admin, monkeypatch):
    def fail_from_here(*arguments, issue=ApiToken.issue):
        pragma("query_only = 1")
        return issue(*arguments)

    monkeypatch.setattr(once, "WAIT_SECONDS", 0.5)
    as_admin.raise_request_exception = False
    form = {"name": "CI", "csrfmiddlewaretoken": "one"}
    with setting("query_only", 0), monkeypatch.context() as patch:
        patch.setattr(ApiToken, "issue", fail_from_here)
        assert as_admin.post("/tokens/", form).status_code == 503
    assert [as_admin.post("/tokens/", form).status_code for _ in range(2)] == [302, 302]
    assert ApiToken.objects.count() == 1


def test_a_fault_in_a_query_is_no_outage():
    with pytest.raises(OperationalError) as raised, connection.cursor() as cursor:
        cursor.execute("SELECT * FROM no_such_table")
    assert outage_in(raised.value) is None


def test_health_remembers_a_success(client, monkeypatch, django_assert_num_queries):
    monkeypatch.setattr("swarmweb.health.REMEMBERED_SECONDS", 0)
    assert client.get("/health").status_code == 200
    monkeypatch.setattr("swarmweb.health.REMEMBERED_SECONDS", 3600)
    with django_assert_num_queries(0):
        assert client.get("/health").status_code == 200
