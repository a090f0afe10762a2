"""A worker leaves alone a run whose key it does not have."""

import pytest

from runs.execution import driver
from runs.models import Provider
from tests.support.swarm import drive


@pytest.mark.parametrize("key_here", ["", "someone-elses"])
def test_a_run_waits_for_a_process_with_its_key(key_here, queue_run, endpoint, monkeypatch):
    monkeypatch.setenv("SWARMWEB_API_KEY", "the-runs-own")
    run = queue_run()
    monkeypatch.setenv("SWARMWEB_API_KEY", key_here)
    assert (driver.claimable(), drive(run).status, endpoint.prompts) == ([], "queued", [])
    monkeypatch.setenv("SWARMWEB_API_KEY", "the-runs-own")
    assert (driver.claimable(), drive(run).status) == ([run.pk], "complete")
    assert {p.headers["authorization"] for p in endpoint.prompts} == {"Bearer the-runs-own"}


def test_a_providers_key_does_not_go_to_its_former_address(queue_run, endpoint):
    Provider.objects.create(name="ours", base_url=endpoint.url, api="responses")
    run = queue_run(provider="ours", base_url="")
    Provider.objects.update(base_url=f"{endpoint.url}/moved")
    assert (drive(run).status, endpoint.prompts) == ("queued", [])
