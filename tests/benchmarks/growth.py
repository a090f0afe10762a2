"""How cost grows with a source and its findings: python -m tests.benchmarks.growth [PART ...]

The parts are `incremental` and `twins`. Each figure is the processor time of the real command.
"""

import resource
import sqlite3
import sys
import threading
import time
from contextlib import closing, contextmanager

from tests.benchmarks.scratch import make_source, scratch
from tests.support.endpoint import ScriptedEndpoint
from tests.support.repos import write_files

FILES, FINDINGS, TWINS = 5000, 10_000, 1000


def processor_seconds(site, endpoint, source, *options):
    """Of an audit by the command, with the processes that it starts. No endpoint means offline."""
    model = ["--provider", "offline"]
    if endpoint:
        model = ["--base-url", endpoint.url, "-m", "test-model", "--max-concurrent", 64]
    command = ["run", "audit", "--path", source, "-o", source.parent / "out", *model, *options]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = site.command(*command)
    assert done.returncode == 0, done.stdout + done.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def connect(site):
    return closing(sqlite3.connect(site.home / "swarmweb.sqlite3", 60, isolation_level=None))


def megabytes(site):
    with connect(site) as database:
        [[size]] = database.execute("SELECT * FROM pragma_page_count()")
        return size * database.execute("PRAGMA page_size").fetchone()[0] / 1e6


@contextmanager
def waits_for_the_lock(site):
    """Another writer asks for the lock all the while. Its longest wait is the longest hold."""
    waits, stop = [], threading.Event()

    def ask():
        with connect(site) as database:
            while not stop.wait(0.02):
                asked = time.monotonic()
                database.execute("BEGIN IMMEDIATE")
                waits.append(time.monotonic() - asked)
                database.execute("COMMIT")

    (thread := threading.Thread(target=ask)).start()
    try:
        yield waits
    finally:
        stop.set()
        thread.join()


def large_source(folder):
    return make_source(folder / "large", files=FILES, lines=50, flaws=FINDINGS)


def incremental(folder, site, endpoint):
    source = large_source(folder)
    full = processor_seconds(site, endpoint, source)
    print(f"{full:7.1f} s  a full audit of {FILES:,} files with {FINDINGS:,} findings")
    [baseline] = (folder / "out").glob("*-large/baseline.json")
    baseline = baseline.rename(folder / "baseline.json")

    def again(what, *options):
        size = megabytes(site)
        with waits_for_the_lock(site) as waits:
            seconds = processor_seconds(site, endpoint, source, "--incremental", *options)
        print(
            f"{seconds:7.1f} s  {what}: {seconds / full:.2f} of it, "
            f"+{megabytes(site) - size:.1f} MB, longest wait for the lock {max(waits):.2f} s"
        )

    again("incremental, nothing changed")
    again("the same with --baseline", "--baseline", baseline)
    for file in sorted(source.rglob("*.py"))[::100]:
        file.write_text("import os\n" + file.read_text())
    again("incremental, 1% of the files changed")


def twins(folder, site):
    text = "".join(f"def handle_{n}(text):\n    eval(text)\n" for n in range(TWINS))
    source = write_files(folder / "twins", {"twins.py": text})
    first = processor_seconds(site, None, source)
    print(f"{first:7.1f} s  a first audit of a file with {TWINS:,} identical flagged lines")
    second = processor_seconds(site, None, source)
    print(f"{second:7.1f} s  a second: {second / first:.2f} of the first")
    write_files(source, {"twins.py": "def new(text):\n    eval(text)\n" + text})
    third = processor_seconds(site, None, source)
    print(f"{third:7.1f} s  another, with one more such line: {third / first:.2f} of the first")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    print(f"{peak:7.0f} MB at most")


if __name__ == "__main__":
    parts = sys.argv[1:] or ["twins", "incremental"]
    with scratch() as (folder, site):
        from tests.support.swarm import SwarmModel

        if "twins" in parts:
            twins(folder, site)
        if "incremental" in parts:
            (model := SwarmModel()).tasks = []
            with ScriptedEndpoint(model) as endpoint:
                incremental(folder, site, endpoint)
