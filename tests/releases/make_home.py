"""Dumps this release's home: python -m tests.releases.make_home

It is the first release's home, upgraded, with a second source that uses what came later.
"""

import gzip
import os
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.endpoint import ScriptedEndpoint
from tests.support.homes import HOMES_FOLDER, restore
from tests.support.repos import commit, make_repo
from tests.support.server import Site


def add_source(folder, endpoint):
    from runs import models
    from runs.accounts.access import set_access
    from runs.execution.submit import submit_run
    from runs.options import RunOptions
    from runs.planning.planner import plan_run
    from runs.storage.pruning import prune
    from runs.watching import schedules, sources
    from tests.support.swarm import PROJECT, drive

    ada = models.User.objects.get(username="ada")
    repo = make_repo(
        folder, PROJECT | {"app/config.py": 'DB_PASSWORD = "tR7-mq2Zp-x9Lw"\n'}, "depot"
    )
    model = {"base_url": endpoint.url, "model": "test-model", "input_price": 1, "output_price": 2}

    def audit(**options):
        return drive(submit_run(plan_run(RunOptions(path=str(repo), **model, **options), ada), ada))

    source = sources.add_source(ada, {"path": str(repo), "provider": "local", "model": "small"})
    audit()
    commit(repo, {"README.md": "# Depot\n"})
    audit(incremental=True)
    models.Run.objects.exclude(source=source).update(status_since="2100-01-01T00:00Z")
    assert list(prune(0).runs) == [source]
    models.Run.objects.exclude(source=source).update(
        status_since=models.Run.objects.last().created_at
    )
    audit(max_tokens=7000, max_output_tokens=500, max_concurrent=1)

    models.User.objects.create_user("max", role="member")
    set_access(source, ada, restricted=True, users=["max"])
    provider = models.Provider.objects.get()
    models.ProviderModel.objects.create(
        provider=provider, name="small", input_price=1, output_price=2
    )
    schedules.set_schedule(source, ada, "30 2 * * 1", "Europe/Paris")
    host = models.GitHost.objects.create(kind="gitea", url="http://127.0.0.1:9", token="a-token")
    hosted = models.HostedRepository.objects.create(source=source, host=host, name="acme/depot")
    hosted.reviews.create(number=1, head="a" * 40, title="Add totals", state="waiting")
    models.Channel.objects.create(name="chat", address="json://127.0.0.1:9", events=["stop"])


def main(folder):
    site = Site(folder)
    restore("1.0.0", site).close()
    os.environ.update(site.env)
    from swarmweb import home

    home.prepare()
    from tests.support.swarm import SwarmModel

    with ScriptedEndpoint(SwarmModel()) as endpoint:
        add_source(folder, endpoint)
    with closing(sqlite3.connect(site.home / "swarmweb.sqlite3")) as database:
        dump = "\n".join(database.iterdump()).replace(str(folder), "/srv")
    file = HOMES_FOLDER / f"{version('swarmweb')}.sql.gz"
    file.write_bytes(gzip.compress(dump.encode(), mtime=0))


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name).resolve())
