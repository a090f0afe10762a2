"""Kills two workers at random, and checks that nothing is lost or bought twice.

python -m tests.benchmarks.soak [KILLS]. With DATABASE_URL and REDIS_URL it uses those servers.
"""

import os
import random
import subprocess
import sys
import time
from collections import Counter

from tests.benchmarks.scratch import make_source, queue, scratch, status_of
from tests.support.endpoint import ScriptedEndpoint
from tests.support.server import SWARMWEB, wait_until

FLAWS = 60


def soak(folder, site, kills):
    from runs.models import Call, Run
    from tests.support.swarm import SwarmModel

    def start_worker():
        return subprocess.Popen([*SWARMWEB, "worker"], env=site.env, stdout=subprocess.DEVNULL)

    dice, model, runs, stored = random.Random(0), SwarmModel(), [], {}
    source = make_source(folder / "source", files=64, lines=40, flaws=FLAWS)
    model.tasks, model.delay = [f"Read part{n}/" for n in range(12)], 0.3
    workers = [start_worker(), start_worker()]
    with ScriptedEndpoint(model) as endpoint:
        try:
            for _ in range(kills):
                while Run.objects.filter(status__in=Run.ACTIVE).count() < 3:
                    runs.append(queue(source, endpoint, slice_tokens=1000, max_concurrent=4))
                sent = len(endpoint.billed)
                wait_until(lambda sent=sent: len(endpoint.billed) > sent)
                time.sleep(dice.uniform(0, 2))
                workers[victim := dice.randrange(2)].kill()
                workers[victim].wait()
                stored |= dict(Call.objects.filter(state="answered").values_list("pk", "reply"))
                workers[victim] = start_worker()
            wait_until(lambda: not Run.objects.filter(status__in=Run.ACTIVE).exists(), 300)
        finally:
            for worker in workers:
                worker.kill()

    answered = Call.objects.filter(state="answered")
    lost = Call.objects.filter(state="lost").count()
    assert {status_of(run) for run in runs} == {"complete"}
    for run in Run.objects.filter(pk__in=[run.pk for run in runs]):
        verdicts = Counter(run.findings.values_list("verification", flat=True))
        assert verdicts == {"confirmed": FLAWS // 2, "refuted": FLAWS // 2}, verdicts
        assert run.lines_read == run.lines_total
    assert stored.items() <= dict(answered.values_list("pk", "reply")).items()
    assert max(Counter(answered.values_list("agent", "turn")).values()) == 1
    assert len(endpoint.billed) <= answered.count() + lost
    print(
        f"{kills} kills, {len(runs)} runs complete. {len(endpoint.billed):,} requests billed: "
        f"{answered.count():,} stored, and {lost:,} recorded as in flight at a kill."
    )


if __name__ == "__main__":
    servers = {
        name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL") if name in os.environ
    }
    with scratch(SWARMWEB_LEASE_SECONDS="2", **servers) as (folder, site):
        soak(folder, site, int(sys.argv[1]) if sys.argv[1:] else 100)
