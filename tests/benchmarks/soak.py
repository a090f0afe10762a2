"""Kills two workers at random while they audit sources on a schedule, and checks what is left.

python -m tests.benchmarks.soak [KILLS]. With DATABASE_URL and REDIS_URL it uses those servers.

Before each turn a source mends one flaw, which a recheck must prove, and gains another, which a
webhook must hear of. Replies are streamed to a watch. The last quarter of the kills fall under a
monthly cap that is too low for the turns.
"""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from django.utils import timezone

from tests.benchmarks.scratch import make_source, scratch
from tests.support.endpoint import ScriptedEndpoint
from tests.support.repos import write_files
from tests.support.server import SWARMWEB
from tests.support.services import serving

SOURCES = 3
# Half of them are refuted. A notification lists twenty findings at most.
FLAWS = 24
STREAM_SECONDS = 0.6
# Output is free, so that a reservation is near its call's cost and spend comes close to the cap.
INPUT_PRICE = 10
# With no request billed and no run begun or stopped for this long, it is a hang.
STALL_SECONDS = 180
# A dead worker's delivery would wait five minutes, which the soak cuts short.
DELIVERY_SECONDS = 20


def write_turn(folder, turn):
    """Every file changes, so that all is read again."""
    make_source(folder, files=32, lines=40, flaws=FLAWS)
    for path in folder.glob("part*/*.py"):
        path.write_text(f"{path.read_text()}turn = {turn}\n")
    texts = {own_file(folder, n): f"size = int(field_{n})\n" for n in range(1, turn)}
    write_files(folder, texts | {own_file(folder, turn): f"size = eval(field_{turn})\n"})
    return {
        (str(path.relative_to(folder)), number, "refuted" if "constant" in text else "confirmed")
        for path in folder.rglob("*.py")
        for number, text in enumerate(path.read_text().splitlines(), 1)
        if "eval(" in text
    }


def own_file(folder, turn):
    return f"turns/{folder.name}turn{turn}x.py"


def streaming_model():
    from tests.support.swarm import SwarmModel

    def script(prompt):
        answer = model(prompt)
        answer.hold = threading.Event()
        threading.Timer(STREAM_SECONDS, answer.hold.set).start()
        return answer

    model = SwarmModel()
    model.tasks = [f"Read part{n}/" for n in range(8)]
    return script


def set_up(folder, endpoint, hook):
    from runs.accounts.monthly_caps import set_site_cap
    from runs.models import Channel, Provider, ProviderModel, User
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
    set_site_cap(Decimal(10_000))
    # Slow, so that a kill may come while it is being told.
    hook.answer = lambda request: time.sleep(1) or (200, "ok")
    address = hook.url.replace("http", "json")
    Channel.objects.create(name="team", address=address, events=["finding", "stop"])
    for number in range(SOURCES):
        write_turn(path := folder / f"source{number}", 1)
        source = remember_source(identify(RunOptions(path=str(path))))
        source.options = {"path": str(path), "provider": "lab", "budget": "100"}
        source.options |= {"slice_tokens": 1000, "max_concurrent": 4}
        source.save()
        # The soak brings each turn forward, so the clock must add none of its own.
        set_schedule(source, user, "0 0 29 2 *")


class Soak:
    def __init__(self, site, endpoint, hook):
        from runs import models

        self.tables, self.site, self.endpoint, self.hook = models, site, endpoint, hook
        self.dice, self.kills = random.Random(0), 0
        # By source, what each of its turns must find.
        self.turns = {source.pk: [] for source in models.Source.objects.all()}
        # Each reply as it was first seen after a kill, and the calls that a watch saw streaming.
        self.stored, self.glimpsed = {}, set()
        self.workers = [self.start_worker(), self.start_worker()]

    def start_worker(self):
        env = self.site.env | {"PYTHONFAULTHANDLER": "1", "PYTHONWARNINGS": "ignore:You're running"}
        return subprocess.Popen([*SWARMWEB, "worker"], env=env, stdout=subprocess.DEVNULL)

    def play(self, kills):
        from runs.accounts.monthly_caps import is_held_by_cap, set_site_cap, total

        runs = self.tables.Run.objects
        self.kill_at_random(kills - kills // 4)
        while min(map(len, self.turns.values())) < 2:
            self.play_a_round()
        assert set(runs.values_list("status", flat=True)) == {"complete"}
        spent = total(self.tables.MonthlySpend.objects.all())
        # About one turn of each source fits for every ten kills that are left.
        self.cap = round(spent + spent / runs.count() * (2 + kills // 4 * SOURCES // 10), 2)
        set_site_cap(self.cap)
        self.kill_at_random(kills // 4)
        while not (self.due().exists() or any(map(is_held_by_cap, runs.all()))):
            self.play_a_round()

    def play_a_round(self):
        self.bring_turns_forward()
        self.wait_until(self.is_at_rest)

    def kill_at_random(self, count):
        answered = self.tables.Call.objects.filter(state="answered")
        for _ in range(count):
            before = self.progress()
            self.bring_turns_forward()
            self.wait_until(lambda before=before: self.progress() != before or self.is_at_rest())
            moment = time.monotonic() + self.dice.uniform(0, 3)
            self.wait_until(lambda moment=moment: time.monotonic() > moment)
            self.workers[victim := self.dice.randrange(2)].kill()
            self.workers[victim].wait()
            self.kills += 1
            self.stored = dict(answered.values_list("pk", "reply")) | self.stored
            self.workers[victim] = self.start_worker()
        self.wait_until(self.is_at_rest)

    def bring_turns_forward(self):
        schedules = self.tables.Schedule.objects
        idle = schedules.filter(next_at__gt=timezone.now()).select_related("source")
        for schedule in idle.exclude(run__status__in=self.tables.Run.UNFINISHED):
            turns = self.turns[schedule.source_id]
            turns.append(write_turn(Path(schedule.source.identity), len(turns) + 1))
            schedules.filter(pk=schedule.pk).update(next_at=timezone.now())

    def due(self):
        return self.tables.Schedule.objects.filter(next_at__lte=timezone.now())

    def active(self):
        return self.tables.Run.objects.filter(status__in=self.tables.Run.ACTIVE)

    def unsent(self):
        return self.tables.Delivery.objects.filter(done_at=None)

    def progress(self):
        return len(self.endpoint.billed), self.tables.Run.objects.count(), self.active().count()

    def is_at_rest(self):
        # In the order in which each leads to the next, so that none slips between two looks.
        work = (self.due().exclude(waits_for__contains="too little"), self.active(), self.unsent())
        return not any(rows.exists() for rows in work)

    def wait_until(self, condition):
        last, since = None, 0
        while not condition():
            if (now := self.progress()) != last:
                last, since = now, time.monotonic()
            elif time.monotonic() - since > STALL_SECONDS:
                self.report_hang()
            assert all(worker.poll() is None for worker in self.workers), "A worker ended."
            self.look_on()
            time.sleep(0.2)

    def look_on(self):
        """Do as an open page does, and hurry the deliveries of dead workers."""
        from runs import outbox

        watches, now = self.tables.Watch.objects, timezone.now()
        for run in self.active().exclude(pk__in=watches.values("run")):
            watches.create(run=run, until=now + timedelta(days=1))
        for calls in self.tables.LiveCalls.objects.values_list("by_agent", flat=True):
            self.glimpsed.update(glimpse["call"] for glimpse in calls.values())
        claimed_long_ago = now + outbox.LEASE - timedelta(seconds=DELIVERY_SECONDS)
        if (held := self.unsent().filter(lease_expires__range=(now, claimed_long_ago))).exists():
            held.update(lease_expires=now)

    def report_hang(self):
        for worker in self.workers:
            # It prints the stack of each of its threads.
            worker.send_signal(signal.SIGABRT)
            worker.wait()
        raise AssertionError(
            f"Nothing happened for {STALL_SECONDS} s.",
            list(self.active().values("pk", "status", "stage", "lease_epoch", "lease_expires")),
            list(self.due().values("pk", "waits_for", "failure")),
            list(self.unsent().values("key", "attempts", "error")),
        )


def check_calls(soak):
    calls, billed = soak.tables.Call.objects, soak.endpoint.billed
    answered, lost = calls.filter(state="answered"), calls.filter(state="lost").count()
    assert soak.stored.items() <= dict(answered.values_list("pk", "reply")).items()
    bought = set()
    for agent, turn, state in calls.order_by("number").values_list("agent", "turn", "state"):
        assert (agent, turn) not in bought, "A stored reply was asked for again."
        if state == "answered":
            bought.add((agent, turn))
    assert answered.count() <= len(billed) <= answered.count() + lost
    assert all(bill.prompt.body.get("stream") for bill in billed)
    assert soak.glimpsed
    assert not soak.tables.LiveCalls.objects.exists()
    return (
        f"{len(billed):,} requests billed: {answered.count():,} stored, {lost:,} recorded as in "
        f"flight at a kill, and {len(soak.glimpsed):,} seen streaming."
    )


def check_turns(soak):
    from runs.accounts.monthly_caps import is_held_by_cap

    runs = list(soak.tables.Run.objects.all())
    waiting = Counter(soak.due().values_list("source", flat=True))
    turns = Counter({source: len(turns) for source, turns in soak.turns.items()})
    assert Counter(run.source_id for run in runs) + waiting == turns
    assert len({run.snapshot_id for run in runs}) == len(runs)
    assert all(run.status == "complete" or is_held_by_cap(run) for run in runs)
    assert not soak.tables.Schedule.objects.exclude(failure="").exists()
    return (
        f"{turns.total()} turns: {len(runs)} runs, of which the cap paused "
        f"{sum(map(is_held_by_cap, runs))}, and {waiting.total()} waiting."
    )


def complete_turns(soak):
    for source in soak.tables.Source.objects.all():
        for turn, run in enumerate(source.runs.order_by("pk"), 1):
            if run.status == "complete":
                yield Path(source.identity), turn, run


def check_findings(soak):
    rechecks = 0
    for folder, turn, run in complete_turns(soak):
        found = run.findings.claimed().values_list("path", "line", "verification")
        assert sorted(found) == sorted(soak.turns[run.source_id][turn - 1]), run.pk
        assert run.lines_read == run.lines_total
        if turn > 1:
            mended = run.findings.get(resolution="fixed")
            assert mended.title.endswith(own_file(folder, turn - 1)), mended.title
            assert mended.votes
            rechecks += 1
    assert rechecks
    return f"Each complete run found what was planted, and {rechecks} rechecks proved a fix."


def check_notifications(soak):
    deliveries = soak.tables.Delivery.objects
    heard = Counter((each.body["title"], each.body["message"]) for each in soak.hook.requests)
    for folder, turn, _ in complete_turns(soak):
        name = Path(own_file(folder, turn)).stem
        assert sum(name in message for _, message in heard) == 1, name
    for run in soak.tables.Run.objects.filter(status="paused"):
        assert any(title.startswith(f"Run {run.pk} of") for title, _ in heard), run.pk
    assert not deliveries.exclude(error="").exists()
    # Only a worker that died while sending leaves one to be sent again.
    again = heard.total() - deliveries.count()
    assert 0 <= again <= min(soak.kills, sum(each.attempts - 1 for each in deliveries.all()))
    return f"{deliveries.count()} notifications, all heard, and {again} heard again."


def check_cap(soak):
    from runs.accounts.monthly_caps import total

    billed = Decimal(soak.endpoint.input_tokens * INPUT_PRICE) / 1_000_000
    spent = total(soak.tables.MonthlySpend.objects.all())
    assert billed <= spent <= soak.cap, (billed, spent, soak.cap)
    return f"Cap ${soak.cap}, counted ${spent:.2f}, billed ${billed:.2f}."


def main(kills):
    servers = {
        name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL") if name in os.environ
    }
    with (
        scratch(SWARMWEB_LEASE_SECONDS="4", **servers) as (folder, site),
        ScriptedEndpoint(streaming_model()) as endpoint,
        serving() as hook,
    ):
        set_up(folder, endpoint, hook)
        soak = Soak(site, endpoint, hook)
        try:
            soak.play(kills)
        finally:
            for worker in soak.workers:
                worker.kill()
        print(f"{soak.kills} kills.")
        for check in (check_calls, check_turns, check_findings, check_notifications, check_cap):
            print(check(soak))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
