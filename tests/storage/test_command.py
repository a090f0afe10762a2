"""`swarmweb prune` on real homes."""

import random
import re
from contextlib import closing

import pytest

from tests.support.homes import restore
from tests.support.repos import commit

pytestmark = pytest.mark.slow


def size_of(terminal):
    return sum(file.stat().st_size for file in terminal.home.glob("swarmweb.sqlite3*"))


@pytest.mark.parametrize("is_released", [False, True], ids=["new home", "home of 1.0.0"])
def test_the_disk_gets_the_space_back_while_a_server_runs(is_released, terminal, repo, flags):
    if is_released:
        restore("1.0.0", terminal).close()
    for seed in range(2):
        noise = random.Random(seed).randbytes(400_000).hex("\n", 40)
        commit(repo, {f"data/{n}.txt": f"{n}\n{noise}" for n in range(4)})
        assert terminal.command("run", "audit", *flags, "--exclude", "data/**").returncode == 0
    terminal.start()
    try:
        assert "Pruned 0 runs" in terminal.command("prune", "--older-than", 36500).stdout
        before = size_of(terminal)
        dry = terminal.command("prune", "--older-than", 0, "--dry-run").stdout
        assert float(re.search(r"free about ([\d.]+) MB", dry)[1]) > 1.5
        done = terminal.command("prune", "--older-than", 0)
        assert (done.returncode, done.stderr) == (0, "")
        said = int(re.search(r"\(([\d,]+) bytes\)", done.stdout)[1].replace(",", ""))
        assert min(said, before - size_of(terminal)) > 1_500_000
        assert re.findall(r"#\d+", done.stdout) == re.findall(r"#\d+", dry) != []
    finally:
        terminal.stop()


def test_a_released_homes_pruned_runs_still_report(terminal):
    with closing(restore("1.0.0", terminal)) as database:
        report = terminal.command("report", 1).stdout
        assert "#1" in terminal.command("prune", "--older-than", 0).stdout
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
    assert "Code injection" in report
    assert terminal.command("report", 1).stdout == report
    assert "Run 1 was pruned" in terminal.command("resume", 1).stderr
    for days in ([], ["--older-than", -1], ["--older-than", "soon"], ["--older-than", 10**12]):
        assert terminal.command("prune", *days).returncode == 2
