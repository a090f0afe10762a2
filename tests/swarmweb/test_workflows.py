"""The GitHub workflows that docs/automation.md gives."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.repos import commit, make_repo

PAGE = Path(__file__).parents[2] / "docs/automation.md"
PULL_REQUEST, WEEKLY = re.findall(r"(?s)```yaml\n(on: .*?)```", PAGE.read_text())


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("workflow", [PULL_REQUEST, WEEKLY], ids=["pull request", "weekly"])
def test_actionlint_finds_nothing(workflow):
    done = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def play(terminal, tmp_path):
    """Plays a pull request's named steps offline. Gives each one's status, and the SARIF file."""

    def play(repo, base):
        temp = tmp_path / f"runner {base}"
        temp.mkdir()
        files = {name: temp / name for name in ("GITHUB_ENV", "GITHUB_OUTPUT")}
        for file in files.values():
            file.touch()
        env = (
            terminal.env | files | {"BASE": base, "RUNNER_TEMP": temp, "SWARMWEB_HOME": temp / "h"}
        )
        command = shlex.quote(str(Path(sys.executable).with_name("swarmweb")))
        prelude = f'swarmweb() {{ {command} "$@" --provider offline; }}\n'
        statuses = []
        for step in yaml.safe_load(PULL_REQUEST)["jobs"]["audit"]["steps"]:
            if "name" in step:
                env |= exported(files["GITHUB_ENV"])
                done = subprocess.run(["bash", "-ec", prelude + step["run"]], cwd=repo, env=env)
                statuses.append(done.returncode)
        return statuses, exported(files["GITHUB_OUTPUT"]).get("file")

    return play


def exported(file):
    return dict(line.split("=", 1) for line in file.read_text().splitlines())


@pytest.mark.slow
def test_a_pull_request_is_audited_before_and_after_there_is_a_baseline(play, tmp_path):
    repo = make_repo(tmp_path, {"a.py": "import os\n"})
    base = commit(repo)
    flawed = {"a.py": "import os\nos.system(input())\n"}
    commit(repo, flawed)
    statuses, sarif = play(repo, base)
    assert statuses == [0, 4, 0]
    assert json.loads(Path(sarif).read_text())["runs"][0]["results"]

    baseline = Path(sarif).with_name("baseline.json").read_text()
    base = commit(repo, {".github/swarmweb-baseline.json": baseline, "a.py": "import os\n"})
    commit(repo, flawed)
    statuses, sarif = play(repo, base)
    assert statuses == [0, 0, 0]
    assert Path(sarif).exists()


@pytest.mark.slow
def test_a_run_that_is_refused_fails_its_own_step_and_uploads_nothing(play, tmp_path):
    assert play(make_repo(tmp_path, {"a.py": "x = 1\n"}), "no-such-commit") == ([0, 2, 0], None)
