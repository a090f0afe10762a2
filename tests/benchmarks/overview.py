"""The Overview of 25 sources, 300 runs and 10,000 cases: python -m tests.benchmarks.overview"""

import random
import time
from datetime import timedelta
from statistics import median
from uuid import uuid4

from tests.benchmarks.scratch import make_source, queue, scratch
from tests.support.endpoint import ScriptedEndpoint
from tests.support.repos import make_repo

SOURCES, RUNS_EACH, CASES_EACH = 25, 12, 400
VIEWS = 21


def add_source(folder, number, endpoint):
    """One real audit. Its other runs are copies of that one, and most of its cases are made up."""
    from django.utils import timezone

    from runs.models import Case, Read, Scope
    from tests.support.swarm import drive

    name, dice = f"service-{number}", random.Random(number)
    make_source(folder / name, files=40, lines=50, flaws=1, seed=number)
    repo = make_repo(folder, {}, name=name)
    run = drive(queue(repo, endpoint, input_price=1, output_price=2))
    reads, scope, real = list(run.reads.all()), run.scope, run.source.cases.get()
    for _ in range(RUNS_EACH - 1):
        run.pk = None
        run.save()
        Scope.objects.create(run_id=run.pk, ranges=scope.ranges, left_out=scope.left_out)
        for read in reads:
            read.pk, read.run_id = uuid4(), run.pk
        Read.objects.bulk_create(reads)

    def make_case(n):
        claim = real.claim | {"severity": dice.choice(["critical", "high", "medium", "low"])}
        case = Case(source=run.source, brief="audit", fingerprint=n, title=f"Flaw {n}", claim=claim)
        age = timedelta(days=dice.uniform(0, 120))
        case.opened_at = timezone.now() - age
        if n % 4 == 0:
            case.state, case.closed_at = "fixed", case.opened_at + age * dice.random()
        return case

    Case.objects.bulk_create(map(make_case, range(CASES_EACH - 1)))


def timed(action):
    """Milliseconds by the clock, and of processor time."""
    clock, processor = time.perf_counter(), time.process_time()
    action()
    return 1000 * (time.perf_counter() - clock), 1000 * (time.process_time() - processor)


def measure(client):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from runs.models import Case, Run, Source
    from runs.watching.read_shares import recount_changed

    def view():
        assert "100%</strong>" in client.get("/", headers={"Host": "localhost"}).text

    print(", ".join(f"{t.objects.count():,} {t.__name__}" for t in (Source, Run, Case)))
    print(
        "{:8.0f}  ms to count the lines read, {:.0f} of processor".format(*timed(recount_changed))
    )
    with CaptureQueriesContext(connection) as queries:
        view()
    print(f"{len(queries):8}  queries")
    clock, processor = map(median, zip(*(timed(view) for _ in range(VIEWS)), strict=True))
    print(f"{clock:8.0f}  ms to render, {processor:.0f} of processor, median of {VIEWS}")


def main(folder):
    from tests.support.site import signed_in, user_named
    from tests.support.swarm import SwarmModel

    client, model = signed_in(user_named("ada")), SwarmModel()
    model.tasks = ["Read part0/"]
    with ScriptedEndpoint(model) as endpoint:
        for number in range(SOURCES):
            add_source(folder, number, endpoint)
            if number in (0, SOURCES - 1):
                measure(client)


if __name__ == "__main__":
    with scratch() as (folder, _):
        main(folder)
