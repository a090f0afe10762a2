"""The run page with 1,000 agents, and triage with 10,000 cases: python -m tests.benchmarks.pages"""

import os
import random
import shutil
import time
from dataclasses import replace
from statistics import median, quantiles
from uuid import uuid4

import httpx
from playwright.sync_api import sync_playwright

from tests.benchmarks.scratch import make_source, queue, scratch, status_of
from tests.support.browser import BROWSERS
from tests.support.endpoint import ScriptedEndpoint

VIEWERS = 5
CASES = 10_000
# Notes, at the frame after it, when each agent's row first says that it is done.
WATCH = """
window.seen = {};
new MutationObserver((changes) => {
  const rows = changes.map((change) => change.target).filter((row) => row.matches("a.agent"));
  const done = rows.filter((row) => row.querySelector(".state.done"));
  requestAnimationFrame(() => done.forEach((row) => (seen[row.id.slice(5)] ??= Date.now())));
}).observe(document.getElementById("below-root"), { childList: true, subtree: true });
"""


def seconds(action):
    def once():
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return median(once() for _ in range(5))


def commit_times(run):
    """When each agent's end was committed, taken as the last look that did not show it."""
    times, last_look, seq = {}, time.time(), run.events.count()
    while True:
        this_look, status = time.time(), status_of(run)
        subjects = run.events.filter(
            seq__gt=seq, seq__lte=run.last_seq, subject__startswith="agent"
        )
        if run.last_seq > seq:
            ids = [subject[6:] for subject in subjects.values_list("subject", flat=True)]
            for pk in run.agents.filter(pk__in=ids, state="done").values_list("pk", flat=True):
                times.setdefault(str(pk), last_look)
        if status == "complete":
            return times
        seq, last_look = run.last_seq, this_look
        time.sleep(0.02)


def watch_a_run(folder, site, context):
    from tests.support.swarm import SwarmModel

    source = make_source(folder / "source", files=500, lines=20, flaws=520)
    model = SwarmModel()
    model.tasks, dice = [f"Read part{n}/" for n in range(16)], random.Random(0)
    with ScriptedEndpoint(
        lambda prompt: replace(model(prompt), delay=dice.uniform(1, 3))
    ) as endpoint:
        run = queue(source, endpoint, slice_tokens=450, max_concurrent=16)
        # A window each: a tab behind another is given a frame only once a second.
        signed_in = context.storage_state()
        pages = [context.browser.new_page(storage_state=signed_in) for _ in range(VIEWERS)]
        for page in pages:
            page.goto(site.url + run.get_absolute_url())
            page.evaluate(WATCH)
        ended = commit_times(run)
    delays = [
        at - 1000 * ended[agent]
        for page in pages
        for agent, at in page.evaluate("seen").items()
        if agent in ended
    ]
    print(f"{run.agents.count():8}  agents, {VIEWERS} viewers, {len(delays):,} endings seen")
    print(f"{quantiles(delays, n=20)[-1]:8.0f}  ms from commit to screen, p95")
    print(f"{1000 * seconds(pages[0].reload):8.0f}  ms to open the run page")
    for page in pages:
        page.close()
    return run


def filter_cases(run, client):
    from runs.models import Case, Finding, Result, Sighting

    cases = Case.objects.bulk_create(
        Case(
            source=run.source, brief="audit", fingerprint=n, title=f"Flaw {n}", kind=f"cwe-{n % 30}"
        )
        for n in range(CASES)
    )
    severities, rows = ["critical", "high", "medium", "low"], []
    for n, case in enumerate(cases):
        own = {"run": run, "number": n, "payload": {"description": "Some words. " * 30}}
        finding = Finding(id=uuid4(), key=n, case=case, severity=severities[n % 4], **own)
        finding.verification = "confirmed"
        place = {"path": f"part{n % 40}/module{n}.py", "line": n, "change": "new"}
        result = Result(id=uuid4(), finding=finding, finder=f"persona {n % 9}", **own)
        rows.append((finding, result, Sighting(run=run, case=case, finding=finding, **place)))
    for column in zip(*rows, strict=True):
        type(column[0]).objects.bulk_create(column)
    queries = ["", "severity=high", "q=flaw+12", "kind=CWE-7&state=open&group=folder&sort=path"]
    slowest = max(
        seconds(
            lambda query=query: client.get(f"/sources/{run.source_id}/?{query}").raise_for_status()
        )
        for query in queries
    )
    print(f"{1000 * slowest:8.0f}  ms for the slowest of {len(queries)} filters on {CASES:,} cases")


if __name__ == "__main__":
    # Playwright keeps an event loop in this thread, which the ORM would otherwise refuse.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    with scratch() as (folder, site), sync_playwright() as playwright:
        site.start()
        try:
            chromium = next(filter(None, map(shutil.which, BROWSERS)))
            context = playwright.chromium.launch(executable_path=chromium).new_context()
            context.add_cookies(
                [{"name": n, "value": v, "url": site.url} for n, v in site.sign_in().items()]
            )
            run = watch_a_run(folder, site, context)
            cookies = {cookie["name"]: cookie["value"] for cookie in context.cookies()}
            context.close()
            filter_cases(run, httpx.Client(base_url=site.url, cookies=cookies, trust_env=False))
        finally:
            site.stop()
