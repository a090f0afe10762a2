"""The pages, API and output files of a large run: python -m tests.benchmarks.large_run [HOME]

HOME is a home whose first run is an audit of `large_source`. It is copied, and saves making one.
Each figure is processor time, the median of three, with the size of the answer and its queries.
"""

import shutil
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks.growth import large_source, processor_seconds
from tests.benchmarks.scratch import make_source, scratch
from tests.support.endpoint import ScriptedEndpoint

LEADS, RESULTS = 400, 1000


def measure(what, action, times=3):
    from django.db import connection

    seconds, queries = [], []

    def count(execute, *query):
        queries.append(query)
        return execute(*query)

    for _ in range(times):
        queries.clear()
        with connection.execute_wrapper(count):
            started = time.process_time()
            size = len(action())
            seconds.append(time.process_time() - started)
    print(f"{median(seconds):7.2f} s {size / 1e6:6.2f} MB {len(queries):4} queries  {what}")


def reader():
    """A function that gets an address as an admin."""
    from django.test import Client

    from runs.models import ApiToken, User, UserRole

    user, _ = User.objects.get_or_create(username="benchmark", role=UserRole.ADMIN)
    token = ApiToken.issue(user, "benchmark")
    client = Client(headers={"Host": "localhost", "Authorization": f"Bearer {token}"})
    client.force_login(user)

    def get(address):
        response = client.get(address)
        assert response.status_code == 200, (address, response.status_code)
        return response.content

    return get


def addresses_of(run):
    finding, page = run.findings.standing().last(), run.get_absolute_url()
    sighting, branch = run.sightings.get(finding=finding), finding.results.first().agent_id
    tabs = ["", "coverage/", "report/", "report/?page=30", "findings/", "findings/?q=module12"]
    tabs += [f"coverage/?path={path}" for path in ("part1/", finding.path)]
    tabs += [f"branches/{'carried' if run.options.incremental else branch}/"]
    return [
        *(page + tab for tab in (*tabs, "sent/", "timeline/", "costs/")),
        f"/sightings/{sighting.pk}/",
        f"/api/v1/runs/{run.pk}",
        *(f"/api/v1/runs/{run.pk}/findings?{query}" for query in ("limit=1", "offset=4000")),
    ]


def large(folder, site, endpoint):
    from runs.models import Run
    from runs.reporting.outputs import write_outputs

    if not Run.objects.exists():
        processor_seconds(site, endpoint, large_source(folder))
    full = Run.objects.earliest("pk")
    if Run.objects.count() == 1:
        processor_seconds(site, endpoint, Path(full.options.path), "--incremental")
    again, get = Run.objects.latest("pk"), reader()
    for what, run in (("A full run", full), ("An incremental run, with nothing changed", again)):
        print(f"{what}: {run.findings.count():,} findings, {run.agents.count():,} agents")
        for address in addresses_of(run):
            measure(address, partial(get, address))

        def written(run=run):
            files = write_outputs(run, str(folder / "written")).iterdir()
            return b"".join(file.read_bytes() for file in files)

        measure("writing the output files", written, times=1)
    print("Both")
    compare = f"/runs/compare/?a={full.pk}&b={again.pk}"
    for address in (f"/sources/{full.source_id}/", "/findings/", compare, "/api/v1/cases"):
        measure(address, partial(get, address))


def leads(folder, site, endpoint):
    from runs.models import Run

    source = make_source(folder / "leads", files=500, lines=50, flaws=RESULTS)
    processor_seconds(site, endpoint, source, "--no-verify")
    run, get = Run.objects.latest("pk"), reader()
    left = {f"L{n}.1": f"Look at `compute` in part{n % 16}/module{n}.py." for n in range(LEADS)}
    run.agents.filter(pk=run.agents.filter(role="worker").first().pk).update(leads=left)
    print(f"A run with {LEADS} leads and {run.results.count():,} results")
    for tab in ("report/", "outputs/report.md", "outputs/report.html"):
        measure(tab, partial(get, run.get_absolute_url() + tab))


if __name__ == "__main__":
    with scratch() as (folder, site):
        from django.db import connection

        from swarmweb import home
        from tests.support.swarm import SwarmModel

        if sys.argv[1:]:
            connection.close()
            shutil.copytree(sys.argv[1], site.home, dirs_exist_ok=True)
            home.prepare()
        (model := SwarmModel()).tasks = []
        with ScriptedEndpoint(model) as endpoint:
            large(folder, site, endpoint)
            leads(folder, site, endpoint)
