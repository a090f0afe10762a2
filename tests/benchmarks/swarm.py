"""What the harness adds to a swarm's time and tokens: python -m tests.benchmarks.swarm [large]"""

import resource
import sys
import time
from statistics import median

from tests.benchmarks.scratch import make_source, scratch
from tests.support.endpoint import ScriptedEndpoint

# The source, the calls at once, and the number of seeds.
SIZES = {
    "small": ({"files": 512, "lines": 400, "flaws": 120}, 64, 3),
    "large": ({"files": 5120, "lines": 360, "flaws": 1200, "in_functions": True}, 256, 1),
}
PEAK = "peak memory in MB"
REPLY_SECONDS = 2.0
# Planning, reading, verifying and writing each wait for the one before.
STAGES = 4


def measure(folder, site, shape, concurrency, seed):
    from runs.models import Blob
    from tests.support.swarm import SwarmModel

    source = make_source(folder / f"source{seed}", seed=seed, **shape)
    source_tokens = sum(file.stat().st_size for file in source.rglob("*.py")) / 4
    model = SwarmModel()
    model.tasks, model.delay = [f"Read part{n}/" for n in range(16)], REPLY_SECONDS
    with ScriptedEndpoint(model) as endpoint:
        flags = ["--base-url", endpoint.url, "-m", "test-model", "--max-concurrent", concurrency]
        command = ["run", "audit", "--path", source, "-o", folder / "out", *flags]
        started = time.monotonic()
        site.command(*command, check=True)
        seconds = time.monotonic() - started
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
        bills, tokens = list(endpoint.billed), endpoint.input_tokens + endpoint.output_tokens
        stored, model.delay = Blob.objects.count(), 0
        site.command(*command, check=True)
    first, last = min(bill.started for bill in bills), max(bill.finished for bill in bills)
    floor = REPLY_SECONDS * max(STAGES, len(bills) / concurrency)
    return {
        "seconds from the command to the first request": first - started,
        "seconds for the whole command": seconds,
        "time over the floor": (last - first) / floor,
        PEAK: peak,
        "tokens over reading once": tokens / source_tokens,
        "files stored again by a second run": Blob.objects.count() - stored,
    }


if __name__ == "__main__":
    shape, concurrency, seeds = SIZES[sys.argv[1] if sys.argv[1:] else "small"]
    with scratch() as (folder, site):
        results = [measure(folder, site, shape, concurrency, seed) for seed in range(seeds)]
    figures = {name: median(result[name] for result in results) for name in results[0]}
    # A later command would be charged with this process's memory, which by then holds the prompts.
    figures[PEAK] = results[0][PEAK]
    for name, figure in figures.items():
        print(f"{figure:8.2f}  {name}")
