"""What the benchmarks share: a made-up source, and a home that this process can read too."""

import os
import random
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.repos import write_files
from tests.support.server import Site


@contextmanager
def scratch(**variables):
    """A folder, and a site whose database is this process's too."""
    with TemporaryDirectory(prefix="swarmweb-benchmark-") as name:
        site = Site(Path(name), **variables)
        os.environ.update(site.env)
        from swarmweb import home

        home.prepare()
        yield Path(name), site


def make_source(folder, files, lines, flaws, seed=0, in_functions=False):
    """Python files in sixteen folders. Half of the flaws are ones that a verifier refutes."""
    dice, texts, indent = random.Random(seed), {}, "    " * in_functions
    for number in range(files):
        texts[f"part{number % 16}/module{number}.py"] = [
            f"def step_{number}_{line}(request, limit={dice.getrandbits(32)}):"
            if in_functions and line % 5 == 0
            else f"{indent}value_{line} = compute({dice.getrandbits(48)}, 'some words')"
            for line in range(dice.randint(lines // 2, lines * 3 // 2))
        ]
    for number, text in enumerate(dice.choices(list(texts.values()), k=flaws)):
        flaw = f"{indent}eval(text_{number})" + "  # constant" * (number % 2)
        text.insert(dice.randrange(len(text)), flaw)
    return write_files(folder, {path: "\n".join(text) + "\n" for path, text in texts.items()})


def queue(source, endpoint, **options):
    from runs.execution.submit import submit_run
    from runs.options import RunOptions
    from runs.planning.planner import plan_run

    given = RunOptions(path=str(source), base_url=endpoint.url, model="test-model", **options)
    return submit_run(plan_run(given, None), None)


def status_of(run):
    run.refresh_from_db(fields=["status", "last_seq"])
    return run.status
