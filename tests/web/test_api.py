import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.test import Client
from hypothesis import HealthCheck, given, settings

from runs.models import ApiToken, Run
from tests.support.api import bearer, secret_on
from tests.support.swarm import drive


def call(user, method, path, body=None):
    send = getattr(Client(headers=bearer(user)), method)
    return send(f"/api/v1{path}", body, content_type="application/json")


def test_a_run_is_started_watched_and_triaged(transactional_db, admin, run_options):
    started = call(admin, "post", "/runs", run_options)
    assert started.status_code == 201, started.text
    path = f"/runs/{started.json()['id']}"
    assert call(admin, "post", f"{path}/pause").json()["status"] == "paused"
    assert call(admin, "post", f"{path}/resume", {}).json()["status"] == "queued"
    drive(Run.objects.get())
    assert call(admin, "get", path).json()["summary"]["findings"]["confirmed"] == 2

    page = call(admin, "get", f"{path}/findings?limit=1").json()
    assert (page["count"], len(page["items"])) == (2, 1)
    case = f"/cases/{page['items'][0]['triage']['case']}"
    decision = {"version": 0, "state": "accepted_risk", "assignee": "ada"}
    assert call(admin, "patch", case, decision).json()["assignee"] == "ada"
    assert call(admin, "patch", case, decision).status_code == 409
    assert "Dismissed findings (1)" in call(admin, "get", f"{path}/outputs/report.md").text


def test_a_token_has_its_users_role_until_it_is_revoked(viewer, as_viewer, member, run_options):
    assert call(viewer, "post", "/runs", run_options).status_code == 403
    assert "Only an admin" in call(member, "post", "/runs", run_options).json()["detail"]
    [secret] = secret_on(as_viewer.post("/tokens/", {"name": "CI"}, follow=True).text)
    client = Client(headers={"Authorization": f"Bearer {secret}"})
    assert client.get("/api/v1/runs").status_code == 200
    as_viewer.post(f"/tokens/{ApiToken.objects.get(name='CI').pk}/revoke/")
    assert client.get("/api/v1/runs").status_code == 401


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_no_generated_request_causes_a_server_error(audit, member):
    # As a member with no allowed place, so that no generated path or URL is ever opened.
    run, headers = audit(), bearer(member)
    real_ids = {"run_id": run.pk, "case_id": run.findings.first().case_id}
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    for operation in schema.get_all_operations():
        for mode in schemathesis.GenerationMode:

            @settings(
                max_examples=5,
                derandomize=True,
                deadline=None,
                database=None,
                suppress_health_check=list(HealthCheck),
            )
            @given(case=operation.ok().as_strategy(generation_mode=mode))
            def check(case):
                assert case.call(headers=headers).status_code < 500
                case.path_parameters = (case.path_parameters or {}) | real_ids
                assert case.call(headers=headers).status_code < 500

            check()
