from dataclasses import replace
from datetime import UTC, datetime

import pytest

from runs.engine.code.git import ask_git
from runs.engine.code.patches import file_patch
from runs.errors import InputError
from runs.hosts import branches
from runs.hosts.branches import Branches, Change
from tests.support.repos import commit, git, make_repo, write_files

OLD, NEW = b"one \r\ntwo\r\n", b"one \r\nthree \r\n"


@pytest.fixture
def remote(tmp_path):
    return make_repo(tmp_path, {"a b.py": OLD})


@pytest.fixture
def change(remote):
    patch = file_patch("a b.py", OLD, NEW)
    parent = ask_git(remote, "rev-parse", "HEAD")
    return Change(parent, patch, {"a b.py": NEW}, "Fix", datetime(2026, 1, 1, tzinfo=UTC))


def add(remote, change, branch="fix", base=""):
    return Branches(remote.as_uri(), None).add(branch, change, base, "main")


def test_a_branch_is_cut_from_the_drafts_commit_once(remote, change, monkeypatch):
    monkeypatch.setattr(branches, "DEPTHS", (1, branches.DEPTHS[1]))
    commit(write_files(remote, {"b.py": "later\n"}), message="Later")
    git(remote, "branch", "release")
    assert add(remote, change) == "main"
    heads = ask_git(remote, "show-ref")
    assert add(remote, change, base="release") == "release"
    assert ask_git(remote, "show-ref") == heads
    assert ask_git(remote, "rev-parse", "fix^") == change.parent
    assert ask_git(remote, "show", "fix:a b.py") + "\n" == NEW.decode()


def test_nothing_is_pushed_over_a_branch_or_beyond_the_patch(remote, change):
    git(remote, "switch", "--quiet", "-c", "work")
    commit(write_files(remote, {"b.py": "unmerged\n"}), message="Work")
    heads = ask_git(remote, "show-ref")
    for branch, wrong, words in [
        ("main", change, "holds other work"),
        ("work", change, "holds other work"),
        ("fix", replace(change, parent=ask_git(remote, "rev-parse", "work")), "not on the host"),
        ("fix", replace(change, files={"a b.py": NEW + b"uncommitted"}), "files that differ"),
    ]:
        with pytest.raises(InputError, match=words):
            add(remote, wrong, branch)
    assert ask_git(remote, "show-ref") == heads
