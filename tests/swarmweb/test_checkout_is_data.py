"""A checkout runs nothing, hides nothing and steers no write."""

import json
import subprocess

import pytest

from runs.engine.code import limits
from runs.errors import InputError
from runs.models import Run
from runs.options import RunOptions
from runs.reporting.outputs import OUTPUTS, report_of, write_outputs
from runs.sources.ingest import load_source
from swarmweb.terminal import foreground
from tests.support.repos import commit, git, write_files
from tests.support.server import SWARMWEB, wait_until

NOISE = "\x01" * 200


def load(**options):
    return load_source(RunOptions.parse({"brief": "audit", "path": ".", **options}))


@pytest.mark.parametrize("flag", ["-P", "-s"], ids=["as the script", "as a module"])
@pytest.mark.slow
def test_no_module_is_imported_from_the_current_folder(flag, terminal, tmp_path, monkeypatch):
    planted = f"open({str(tmp_path / 'ran')!r}, 'a').write(__name__)"
    names = ["typer", "brotli", "fcntl", "amqp", "tomli_w", "re2", "jsonschema", "cryptography"]
    monkeypatch.chdir(write_files(tmp_path / "checkout", {f"{n}.py": planted for n in names}))
    command = [SWARMWEB[0], flag, *SWARMWEB[1:], "doctor"]
    done = subprocess.run(command, env=terminal.env, capture_output=True)
    assert (done.returncode, (tmp_path / "ran").exists()) == (0, False)


@pytest.mark.slow
def test_nor_by_the_server_or_its_worker(terminal, repo, tmp_path, monkeypatch):
    planted = f"open({str(tmp_path / 'ran')!r}, 'a').write(__name__)"
    monkeypatch.chdir(write_files(repo, {f"{n}.py": planted for n in ("yaml", "brotli", "re2")}))
    terminal.start()
    try:
        wait_until(lambda: (tmp_path / "ran").exists() or any(terminal.home.rglob("*.exchange")))
    finally:
        terminal.stop()
    assert not (tmp_path / "ran").exists()


def test_a_link_named_as_the_output_folder_hides_nothing(repo, monkeypatch):
    monkeypatch.chdir(repo)
    (repo / "results").symlink_to("app")
    assert "app/views.py" in load().workspace


@pytest.mark.parametrize(("output", "folder"), [("results", "results/a-shop"), (".", "a-shop")])
def test_only_outputs_are_left_out_as_outputs(output, folder, repo, monkeypatch):
    monkeypatch.chdir(repo)
    names = {f"{folder}/{name}" for files in OUTPUTS.values() for name in files}
    commit(repo, dict.fromkeys([*names, f"{folder}/auth.py", "results/views.py"], "x\n"))
    loaded = load(output=output)
    assert {f"{folder}/auth.py", "results/views.py"} <= set(loaded.workspace.paths)
    assert loaded.omitted == dict.fromkeys(names, "earlier output")


@pytest.mark.slow
@pytest.mark.parametrize("link", ["out", "out/deep", "out/deep/audit-shop"])
def test_outputs_are_never_written_through_a_checkouts_link(link, audit, repo, tmp_path):
    run, elsewhere = audit(), write_files(tmp_path / "elsewhere", {"report.md": "mine"})
    (repo / link).parent.mkdir(parents=True, exist_ok=True)
    (repo / link).symlink_to(elsewhere)
    with pytest.raises(InputError, match="symbolic link"):
        write_outputs(run, str(repo / "out/deep"))
    assert [file.read_text() for file in elsewhere.iterdir()] == ["mine"]


def test_a_link_is_refused_before_anything_is_spent(transactional_db, run_options, repo, tmp_path):
    (write_files(repo / "out", {}) / "audit-shop").symlink_to(tmp_path)
    options = RunOptions.parse({"brief": "audit", **run_options, "output": str(repo / "out")})
    with pytest.raises(InputError, match="symbolic link"):
        foreground.start(options, dry_run=False)
    assert not Run.objects.exists()


def test_a_link_of_the_users_own_is_followed(audit, tmp_path, monkeypatch):
    # Many people keep their dotfiles in git.
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".git").mkdir()
    (tmp_path / "mine").symlink_to(write_files(tmp_path / "disk", {}))
    write_outputs(run := audit(), str(tmp_path / "mine"))
    assert (
        json.loads((tmp_path / "disk/audit-shop/summary.json").read_text())["status"] == run.status
    )


def test_a_script_cannot_pass_for_binary(repo, monkeypatch):
    monkeypatch.chdir(repo)
    scripts = {
        "a.py": f"x = '{NOISE}'\nrun()\n",
        "deploy": f"#!/bin/sh\n: '{NOISE}'\nrun\n",
        "hook": f"true # {NOISE}\nrun\n",
        "page.php": "%PDF-1.4\n<?php run();\n",
    }
    write_files(repo, scripts | {"a.pdf": "%PDF-1.4\n", "film.ts": (b"G" + bytes(187)) * 9})
    loaded = load(diff="HEAD")
    assert {span.path for span in loaded.changes.lines} == set(scripts)
    assert loaded.omitted == {"a.pdf": "binary", "film.ts": "binary"}


@pytest.mark.slow
def test_code_that_cannot_be_opened_is_named_and_fails_a_review(audit, repo, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    commit(repo, {"old.sh": "#" * 2000, "results/audit-shop/report.md": "x"})
    git(repo, "switch", "-c", "topic")
    (repo / "alias.py").symlink_to("app/views.py")
    commit(repo, {"logo.png": bytes(99)})
    run = audit(diff="main", output=str(repo / "results"))
    assert (run.status, run.reason) == ("complete", "")
    (repo / "linked.py").symlink_to("logo.png")
    commit(repo, {"new.sh": "#" * 2000})
    run = audit(diff="main", output=str(repo / "results"))
    hidden = {path for path, why in run.scope.left_out.items() if "by the change" in why}
    assert (run.status, hidden) == ("incomplete", {"new.sh", "linked.py"})
    assert "- old.sh: over the size limit" in report_of(audit())
