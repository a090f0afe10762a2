"""Offline, each Python file is analysed or counted as unread."""

import pytest

from runs.reporting.coverage import file_coverage
from tests.support.cases import OFFLINE

FLAW = "value = eval(input())\n"


def test_python_is_analysed_however_it_is_saved_or_named(audit, repo):
    files = {
        "japanese.py": f"# coding: shift_jis\n名前 = '表'\n{FLAW}".encode("shift_jis"),
        "french.py": f"# coding: latin-1\ncafé = 1\n{FLAW}".encode("latin-1"),
        "window.pyw": f"'''\n# A window.'''\n{FLAW}".encode(),
        "tool": f"#!/usr/bin/env python3\n\n{FLAW}".encode(),
    }
    for path, data in files.items():
        (repo / path).write_bytes(data)

    run = audit(**OFFLINE)

    assert run.status == "complete"
    assert set(run.findings.values_list("path", "line")) >= {(path, 3) for path in files}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "why"),
    [
        (f"a ?= 1\n{FLAW}", "does not parse"),
        (f"# coding: utf-7\n# +AAo-{FLAW}", "hides line breaks"),
        (f"a = {'b + ' * 1500}1\n{FLAW}", "bandit could not analyse app/odd.py"),
    ],
    ids=["syntax", "encoding", "skipped"],
)
def test_a_file_that_is_not_analysed_is_unread_and_the_rest_are_read(audit, repo, source, why):
    (repo / "app/odd.py").write_text(source)

    run = audit(**OFFLINE)

    assert (run.status, run.lines_read, run.lines_total) == ("incomplete", 11, 13)
    assert why in run.reason
    assert run.findings.count() == 3
    [odd] = [file for file in file_coverage(run) if file.path == "app/odd.py"]
    assert (odd.state, why in odd.reason) == ("unread", True)


@pytest.mark.slow
def test_a_source_with_only_unparsable_python_exits_3(terminal, repo, tmp_path):
    (repo / "odd.py").write_text("a ?= 1\n")
    flags = ["--path", str(repo), "--include", "odd.py", "--output", str(tmp_path / "out")]

    done = terminal.command("run", "audit", "--provider", "offline", *flags)

    assert (done.returncode, "0 of 1 lines" in done.stdout) == (3, True)
