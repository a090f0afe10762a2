"""Each release leaves a dump of a home here. Every later release must open all of it."""

import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

HOMES = sorted(Path(__file__).parent.glob("*.sql.gz"))
# Run in a process of its own, on that home.
OPEN_EVERYTHING = """
import json
from swarmweb import home
home.prepare()
from django.test import Client
from runs.reporting.outputs import outputs
from runs.models import *
from runs.execution import tables
from runs.library import catalog

client = Client(headers={"Host": "localhost"})
client.force_login(User.objects.get(username="ada"))
pages = ["/", "/costs/", "/inbox/", "/catalog/", "/briefs/mine/edit/"]
pages += [f"/sightings/{s.pk}/" for s in Sighting.objects.all()]
pages += [f"/runs/{a.run_id}/agents/{a.pk}/" for a in Agent.objects.all()]
for page in pages:
    assert client.get(page).status_code == 200, page
for run in Run.objects.all():
    assert list(tables.read_records(run))
    assert all(render(run) is not None for render in outputs(run).values())
print(json.dumps({
    "runs": [run.status for run in Run.objects.order_by("pk")],
    "dismissed": Case.objects.get(state="false_positive").reason,
    "patch": outputs(run := Run.objects.get(name="fix"))["changes.patch"](run).decode(),
    "key": Provider.objects.get().key,
    "model": catalog.catalog_for(None).types["editor"].model,
    "memory": Memory.objects.get().text,
    "member": FleetMember.objects.get().token,
}))
"""


@pytest.mark.parametrize("dump", HOMES, ids=lambda path: path.name)
def test_a_released_home_opens_whole(dump, terminal):
    terminal.home.mkdir()
    with closing(sqlite3.connect(terminal.home / "swarmweb.sqlite3")) as database:
        database.executescript(gzip.decompress(dump.read_bytes()).decode())
    env = terminal.env | {"SWARMWEB_SECRET_KEY": "the-secret-of-the-test-homes"}
    done = subprocess.run([sys.executable, "-c", OPEN_EVERYTHING], env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    found = json.loads(done.stdout)
    assert "+    return int(request.query)" in found.pop("patch")
    assert found == {
        "runs": ["complete", "complete", "paused", "complete", "waiting"],
        "dismissed": "Only staff reach it.",
        "key": "a-stored-key",
        "model": "large",
        "memory": "The memory has finished.",
        "member": "a-member-token",
    }


def test_there_is_a_home_and_the_migrations_are_up_to_date(terminal):
    assert HOMES
    command = [sys.executable, "manage.py", "makemigrations", "--check", "--dry-run"]
    env = terminal.env | {"DJANGO_SETTINGS_MODULE": "swarmweb.settings"}
    assert subprocess.run(command, env=env, cwd=Path(__file__).parents[2]).returncode == 0
