"""What the harness adds to a swarm's time and tokens: python -m tests.benchmarks.swarm"""

import time
from statistics import median

from tests.benchmarks.scratch import make_source, scratch
from tests.support.endpoint import ScriptedEndpoint

CONCURRENCY = 64
REPLY_SECONDS = 2.0
# Planning, reading, verifying and writing each wait for the one before.
STAGES = 4


def measure(folder, site, seed):
    from runs.models import Blob
    from tests.support.swarm import SwarmModel

    source = make_source(folder / f"source{seed}", files=512, lines=400, flaws=120, seed=seed)
    source_tokens = sum(file.stat().st_size for file in source.rglob("*.py")) / 4
    model = SwarmModel()
    model.tasks, model.delay = [f"Read part{n}/" for n in range(16)], REPLY_SECONDS
    with ScriptedEndpoint(model) as endpoint:
        flags = ["--base-url", endpoint.url, "-m", "test-model", "--max-concurrent", CONCURRENCY]
        command = ["run", "audit", "--path", source, "-o", folder / "out", *flags]
        started = time.monotonic()
        site.command(*command, check=True)
        bills, tokens = list(endpoint.billed), endpoint.input_tokens + endpoint.output_tokens
        stored, model.delay = Blob.objects.count(), 0
        site.command(*command, check=True)
    first, last = min(bill.started for bill in bills), max(bill.finished for bill in bills)
    floor = REPLY_SECONDS * max(STAGES, len(bills) / CONCURRENCY)
    return {
        "seconds from the command to the first request": first - started,
        "time over the floor": (last - first) / floor,
        "tokens over reading once": tokens / source_tokens,
        "files stored again by a second run": Blob.objects.count() - stored,
    }


if __name__ == "__main__":
    with scratch() as (folder, site):
        results = [measure(folder, site, seed) for seed in range(3)]
    for name in results[0]:
        print(f"{median(result[name] for result in results):8.2f}  {name}")
