"""Kills two workers at random, and checks that each turn starts one run and the month's cap holds.

python -m tests.benchmarks.schedules [KILLS]. With DATABASE_URL and REDIS_URL it uses those servers.
"""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

from tests.benchmarks.scratch import make_source, scratch
from tests.support.endpoint import ScriptedEndpoint
from tests.support.server import SWARMWEB, wait_until

SOURCES = 4
# Output is free, so that a reservation is near its call's cost and spend comes close to the cap.
INPUT_PRICE = 10


def watch_sources(folder, endpoint):
    from runs.models import Provider, ProviderModel, User
    from runs.options import RunOptions
    from runs.sources.ingest import identify
    from runs.sources.saved import remember_source
    from runs.watching.schedules import set_schedule

    user = User.objects.create_user("lead", role="admin")
    provider = Provider.objects.create(
        name="lab", base_url=endpoint.url, api="chat", default_model="test-model"
    )
    ProviderModel.objects.create(
        provider=provider, name="test-model", input_price=INPUT_PRICE, output_price=0
    )
    for number in range(SOURCES):
        path = str(make_source(folder / f"source{number}", files=8, lines=20, flaws=4))
        source = remember_source(identify(RunOptions(path=path)))
        source.options = {"path": path, "provider": "lab", "budget": "100"}
        source.save()
        # The benchmark brings each turn forward, so the clock must add none of its own.
        set_schedule(source, user, "0 0 29 2 *")


def soak(folder, site, kills):
    from django.utils import timezone

    from runs.accounts.monthly_caps import is_held_by_cap, set_site_cap, total
    from runs.models import Call, MonthlySpend, Run, Schedule
    from tests.support.swarm import SwarmModel

    def start_worker():
        return subprocess.Popen([*SWARMWEB, "worker"], env=site.env, stdout=subprocess.DEVNULL)

    def billed():
        return Decimal(endpoint.input_tokens * INPUT_PRICE) / 1_000_000

    def due():
        return Schedule.objects.filter(next_at__lte=timezone.now())

    def active():
        return Run.objects.filter(status__in=Run.ACTIVE)

    def bring_turns_forward():
        idle = Schedule.objects.filter(next_at__gt=timezone.now())
        for schedule in idle.exclude(run__status__in=Run.UNFINISHED).select_related("source"):
            turns[schedule.pk] += 1
            make_source(Path(schedule.source.identity), 8, 20, 4, seed=turns.total())
            Schedule.objects.filter(pk=schedule.pk).update(next_at=timezone.now())

    def progress():
        return len(endpoint.billed), Run.objects.count()

    def is_at_rest():
        return not (due().exclude(waits_for__contains="too little").exists() or active().exists())

    def kill_at_random(count):
        for _ in range(count):
            before = progress()
            bring_turns_forward()
            wait_until(lambda before=before: progress() != before or is_at_rest(), 120)
            time.sleep(dice.uniform(0, 3))
            workers[victim := dice.randrange(2)].kill()
            workers[victim].wait()
            workers[victim] = start_worker()
        wait_until(is_at_rest, 300)

    dice, model, turns = random.Random(0), SwarmModel(), Counter()
    model.tasks, model.delay = [f"Read part{n}/" for n in range(4)], 0.3
    with ScriptedEndpoint(model) as endpoint:
        watch_sources(folder, endpoint)
        set_site_cap(Decimal(10_000))
        workers = [start_worker(), start_worker()]
        try:
            kill_at_random(kills - kills // 2)
            assert set(Run.objects.values_list("status", flat=True)) == {"complete"}
            # The second half has less money than its turns need.
            spent = total(MonthlySpend.objects.all())
            set_site_cap(cap := round(spent + spent / 2, 2))
            kill_at_random(kills // 2)
            while not (due().exists() or any(map(is_held_by_cap, Run.objects.all()))):
                bring_turns_forward()
                wait_until(is_at_rest, 300)
        finally:
            for worker in workers:
                worker.kill()

    runs, waiting = list(Run.objects.all()), Counter(due().values_list("pk", flat=True))
    spent = total(MonthlySpend.objects.all())
    assert Counter(run.source_id for run in runs) + waiting == turns
    assert len({run.snapshot_id for run in runs}) == len(runs)
    assert all(run.status == "complete" or is_held_by_cap(run) for run in runs)
    assert not Schedule.objects.exclude(failure="").exists()
    assert billed() <= spent <= cap, (billed(), spent, cap)
    print(
        f"{kills} kills, {turns.total()} turns: {len(runs)} runs, of which the cap paused "
        f"{sum(map(is_held_by_cap, runs))}, and {waiting.total()} waiting. Cap ${cap}, counted "
        f"${spent:.2f}, billed ${billed():.2f}. "
        f"{Call.objects.filter(state='lost').count()} calls in flight at a kill."
    )


if __name__ == "__main__":
    servers = {
        name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL") if name in os.environ
    }
    with scratch(SWARMWEB_LEASE_SECONDS="2", **servers) as (folder, site):
        soak(folder, site, int(sys.argv[1]) if sys.argv[1:] else 20)
