"""Each release leaves a dump of a home here. Every later release must open all of it.

In 1.0.0.sql.gz the paused run has made no call. In 1.0.0-midway.sql.gz, that release resumed it
against the scripted model with a cap of 7,000 tokens, so it holds four replies.
"""

import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from runs.cases.claims import LastClaim
from tests.support.swarm import prompts_of, repeats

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

from runs.watching.read_shares import recount_changed
recount_changed()
assert any(share.lines_read for share in ReadShare.objects.all())

client = Client(headers={"Host": "localhost"})
client.force_login(User.objects.get(username="ada"))
pages = ["/", "/runs/", "/costs/", "/inbox/", "/catalog/", "/briefs/mine/edit/"]
pages += [f"/sightings/{s.pk}/" for s in Sighting.objects.all()]
pages += [f"/runs/{a.run_id}/agents/{a.pk}/" for a in Agent.objects.all()]
pages += [f"/runs/{run.pk}/sent/" for run in Run.objects.all()]
for page in pages:
    assert client.get(page).status_code == 200, page
for run in Run.objects.all():
    assert list(tables.read_records(run))
    assert all(render(run) is not None for render in outputs(run).values())
from runs.accounts.monthly_caps import total
from runs.reporting.spend import spend
assert total(MonthlySpend.objects.all()) == spend(Call.objects.all()).committed.dollars > 0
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


def restore(dump, terminal):
    """Returns a connection to the home's database."""
    terminal.home.mkdir()
    terminal.env["SWARMWEB_SECRET_KEY"] = "the-secret-of-the-test-homes"
    database = sqlite3.connect(terminal.home / "swarmweb.sqlite3", isolation_level=None)
    database.executescript(gzip.decompress(dump.read_bytes()).decode())
    return database


@pytest.mark.parametrize("dump", HOMES, ids=lambda path: path.name)
def test_a_released_home_opens_whole(dump, terminal):
    restore(dump, terminal).close()
    env = terminal.env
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


@pytest.mark.parametrize(
    ("name", "replies", "workers", "verifiers"), [("1.0.0", 0, 2, 3), ("1.0.0-midway", 4, 1, 1)]
)
def test_a_released_homes_paused_run_ends_and_buys_only_what_it_lacks(
    name, replies, workers, verifiers, terminal, endpoint, tmp_path
):
    answered = "SELECT id, reply FROM runs_call WHERE run_id = 3 AND state = 'answered'"
    with closing(restore(Path(__file__).with_name(f"{name}.sql.gz"), terminal)) as database:
        database.execute(
            """UPDATE runs_run SET frozen_options = json_set(frozen_options, '$.base_url', :url),
            frozen_cards = json_set(frozen_cards, '$.main.endpoint.base_url', :url)""",
            {"url": endpoint.url},
        )
        before = set(database.execute(answered))
        done = terminal.command("resume", 3, "--max-tokens", 10**6, cwd=tmp_path)
        after = set(database.execute(answered))
    assert done.returncode == 0, done.stderr
    summary = json.loads(next(tmp_path.glob("results/*/summary.json")).read_text())
    assert summary["status"] == "complete"
    assert summary["findings"] == {"confirmed": 2, "refuted": 1, "unverified": 0}
    assert (len(before), repeats(endpoint)) == (replies, 0)
    assert before < after
    assert len(after - before) == len(endpoint.billed)
    bought = [len(prompts_of(role, endpoint)) for role in ("worker", "verifier")]
    assert bought == [workers, verifiers]
    opening = [prompt for prompt in prompts_of("orchestrator", endpoint) if not prompt.used]
    assert len(opening) == (0 if replies else 1)


def test_there_is_a_home_and_the_migrations_are_up_to_date(terminal):
    assert HOMES
    command = [sys.executable, "manage.py", "makemigrations", "--check", "--dry-run"]
    env = terminal.env | {"DJANGO_SETTINGS_MODULE": "swarmweb.settings"}
    assert subprocess.run(command, env=env, cwd=Path(__file__).parents[2]).returncode == 0


def test_a_released_homes_cases_get_their_last_claims(terminal):
    with closing(restore(Path(__file__).with_name("1.0.0.sql.gz"), terminal)) as database:
        assert terminal.command("runs").returncode == 0
        rows = database.execute("SELECT landmark, claim FROM runs_case").fetchall()
    claims = {json.loads(mark)[0]: LastClaim.model_validate_json(claim) for mark, claim in rows}
    assert {path: (c.text.strip(), c.verification) for path, c in claims.items()} == {
        "app/views.py": ("return eval(request.query)", "confirmed"),
        "app/maths.py": ("return eval('1 + 1')  # constant", "refuted"),
        "jobs/queue.py": ("result = eval(job.body)", "confirmed"),
    }
