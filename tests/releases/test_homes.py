"""Each release leaves a dump of a home here. Every later release must open all of it.

In 1.0.0.sql.gz the paused run has made no call. In 1.0.0-midway.sql.gz, that release resumed it
against the scripted model with a cap of 7,000 tokens, so it holds four replies. The same home was
loaded into PostgreSQL by that release, and dumped. `make_home.py` makes a new release's home.
"""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
import tomli_w

from runs.cases.claims import LastClaim
from tests.support.homes import SECRET_KEY, dump_of, restore
from tests.support.repos import commit
from tests.support.swarm import prompts_of, repeats

HERE = Path(__file__).parent
FIRST_HOME = {
    "runs": ["complete", "complete", "paused", "complete", "waiting"],
    "findings": [2, 2, 0],
    "dismissed": "Only staff reach it.",
    "key": "a-stored-key",
    "model": "large",
    "memory": "The memory has finished.",
    "member": "a-member-token",
    **{name: [] for name in ("schedules", "hosts", "channels", "insiders")},
}
HOMES = {
    "1.0.0": FIRST_HOME,
    "1.0.0-midway": FIRST_HOME | {"findings": [2, 2, 1]},
    "1.1.0": FIRST_HOME
    | {
        # The first of the new runs is pruned, and the second shares its findings.
        "runs": [*FIRST_HOME["runs"], "complete", "complete", "paused"],
        "findings": [2, 2, 0, 3, 3, 0],
        "schedules": ["30 2 * * 1"],
        "hosts": ["a-token"],
        "channels": ["json://127.0.0.1:9"],
        "insiders": ["max"],
    },
}


def check_contents(terminal, expected):
    command = [sys.executable, "-m", "tests.releases.open_home"]
    done = subprocess.run(command, env=terminal.env, cwd=HERE.parents[1], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    found = json.loads(done.stdout)
    assert "+    return int(request.query)" in found.pop("patch")
    assert found == expected


@pytest.mark.parametrize(
    "name", ["1.0.0", *(pytest.param(name, marks=pytest.mark.slow) for name in list(HOMES)[1:])]
)
def test_a_released_home_opens_whole(name, terminal):
    restore(name, terminal).close()
    check_contents(terminal, HOMES[name])


@pytest.mark.skipif("DATABASE_URL" not in os.environ, reason="Run it with .ci/with-servers.")
def test_a_released_home_on_postgresql_opens_whole(terminal):
    server, name = os.environ["DATABASE_URL"], f"home_{uuid4().hex}"
    url = f"{server.rpartition('/')[0]}/{name}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            with psycopg.connect(url) as database:
                database.execute(dump_of("1.0.0-midway.postgresql.gz"))
            terminal.env |= {"DATABASE_URL": url, "SWARMWEB_SECRET_KEY": SECRET_KEY}
            check_contents(terminal, HOMES["1.0.0-midway"])
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "replies", "workers", "verifiers"), [("1.0.0", 0, 2, 3), ("1.0.0-midway", 4, 1, 1)]
)
def test_a_released_homes_paused_run_ends_and_buys_only_what_it_lacks(
    name, replies, workers, verifiers, terminal, endpoint, tmp_path
):
    answered = "SELECT id, reply FROM runs_call WHERE run_id = 3 AND state = 'answered'"
    with closing(restore(name, terminal)) as database:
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


@pytest.mark.slow
@pytest.mark.parametrize("keeps_its_brief", [True, False])
def test_an_incremental_run_goes_on_from_a_released_homes_last(
    keeps_its_brief, terminal, endpoint, flags, repo, tmp_path
):
    commit(repo, {"README.md": "# Shop\n"})
    brief = tmp_path / "audit.toml"
    with closing(restore("1.0.0", terminal)) as database:
        database.execute("UPDATE runs_source SET identity = ?", [str(repo)])
        [(frozen,)] = database.execute("SELECT frozen_brief FROM runs_run WHERE id = 2")
    brief.write_text(tomli_w.dumps(json.loads(frozen)))
    done = terminal.command("run", brief if keeps_its_brief else "audit", "--incremental", *flags)
    assert done.returncode == 0, done.stderr
    assert bool(prompts_of("worker", endpoint)) != keeps_its_brief
    found = json.loads(next(tmp_path.glob("out/*/findings.json")).read_text())
    assert {f["file"]: (f["carried"], f["change"], f["triage"]["state"]) for f in found} == {
        "app/views.py": (keeps_its_brief, "unchanged", "open"),
        "jobs/queue.py": (keeps_its_brief, "unchanged", "false_positive"),
    }


def test_there_is_a_home_and_the_migrations_are_up_to_date(terminal):
    assert {path.name.removesuffix(".sql.gz") for path in HERE.glob("*.sql.gz")} == set(HOMES)
    command = [sys.executable, "manage.py", "makemigrations", "--check", "--dry-run"]
    env = terminal.env | {"DJANGO_SETTINGS_MODULE": "swarmweb.settings"}
    assert subprocess.run(command, env=env, cwd=HERE.parents[1]).returncode == 0


@pytest.mark.slow
def test_a_released_homes_cases_get_their_last_claims(terminal):
    with closing(restore("1.0.0", terminal)) as database:
        assert terminal.command("runs").returncode == 0
        rows = database.execute("SELECT landmark, claim FROM runs_case").fetchall()
    claims = {json.loads(mark)[0]: LastClaim.model_validate_json(claim) for mark, claim in rows}
    assert {path: (c.text.strip(), c.verification) for path, c in claims.items()} == {
        "app/views.py": ("return eval(request.query)", "confirmed"),
        "app/maths.py": ("return eval('1 + 1')  # constant", "refuted"),
        "jobs/queue.py": ("result = eval(job.body)", "confirmed"),
    }
