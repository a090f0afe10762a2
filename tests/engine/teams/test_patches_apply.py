import subprocess

from runs.engine.code.unseen import MAX_ENTRIES
from runs.reporting.team_outputs import changed_files, patch
from tests.support.endpoint import Say
from tests.support.repos import commit, write_files
from tests.support.teams import use


def play(audit, team_model, repo, turn, **options):
    team_model.turns = {"programmer": [turn]}
    run = audit(agent="programmer", task="Edit.", **options)
    subprocess.run(["git", "apply"], input=patch(run), cwd=repo, check=True)
    return run


def test_no_write_collides_with_what_the_copy_lacks(audit, team_model, repo):
    ignored = ".env\nbuild/\nmany/\n*.log\n"
    commit(repo, {".gitignore": ignored, "img/a.png": b"\0\1\2" * 99, "own": "x", "a\tb": "x"})
    write_files(repo, {".env": "x", "build/out": "x", "app/x.log": "x"})
    write_files(repo, {f"many/{n}": "x" for n in range(MAX_ENTRIES)})
    for link, target in {"link": "own", "linked": "app", "dangling": "nowhere"}.items():
        (repo / link).symlink_to(target)
    (repo / "hollow").mkdir()
    refused = [
        *(".env", ".env/x", "build", "build/out", "app/x.log", "many/1", "img", "img/a.png"),
        *("own", "link", "linked", "linked/new", "dangling", "hollow", "app", "a%09b"),
        *("git~1/x", ".git./x", "n" * 256),
    ]
    allowed = ["app/new.log", "build/new", "hollow/new", "img/new.txt"]
    calls = [("write_file", {"path": path, "content": "y\n"}) for path in refused + allowed]
    run = play(audit, team_model, repo, Say(calls=calls), never_send=["own"])
    assert list(changed_files(run)) == allowed
    assert sum("Cannot write" in told for told in team_model.told("programmer")) == len(refused)


def test_edits_keep_encodings_line_ends_and_modes(audit, team_model, repo):
    key = b"ghp_" + b"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    saved = {
        "west": b"caf\xe9 = OLD\r\ncaf\xe8\r\n",
        "russian": "привет OLD\n".encode("cp1251"),
        "secret.py": b'token = "%s"  # caf\xe9 OLD\n' % key,
        "mac": b"a\rOLD\r",
        "dos.bat": b"a\r\nOLD\r\n",
        "run.sh": b"#!/bin/sh\nOLD",
    }
    commit(
        repo, saved | {".gitattributes": "*.bat text eol=crlf\n", "wide": "OLD".encode("utf-16")}
    )
    (repo / "run.sh").chmod(0o755)
    edits = [("west", "naïve"), ("wide", "NEW"), *((path, "NEW") for path in saved)]
    calls = [("edit_file", {"path": p, "old_text": "OLD", "new_text": new}) for p, new in edits]
    play(audit, team_model, repo, Say(calls=calls))
    for path, data in saved.items():
        assert (repo / path).read_bytes() == data.replace(b"OLD", b"NEW")
    assert (repo / "run.sh").stat().st_mode & 0o100
    foreign, wide, *_ = team_model.told("programmer")
    assert ("not UTF-8" in foreign, "UTF-16" in wide) == (True, True)


def test_a_commands_changes_apply_too(audit, team_model, repo):
    commit(repo, {".gitignore": "*.log\n", "a": "x", "b/c": "x", "d/e": "x", "run.sh": "x"})
    write_files(repo, {"d/kept.log": "x"})
    (repo / "run.sh").chmod(0o755)
    command = "rm -r a b d run.sh; mkdir a; echo y | tee a/f b d"
    turn = use("run_command", command=command)
    play(audit, team_model, repo, turn, allow=["bash"], unsafe_commands=True)
    assert [(repo / path).read_text() for path in ("a/f", "b", "d/kept.log")] == ["y\n", "y\n", "x"]
    assert not (repo / "run.sh").exists()
    assert "Cannot write 'd'" in team_model.told("programmer")[0]
