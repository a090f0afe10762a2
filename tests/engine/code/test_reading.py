import os
import shutil
import sys

import pytest

from runs.engine.code import limits
from runs.engine.code.origin import Origin, open_origin
from runs.engine.code.reading import TOO_LARGE, read_folder
from runs.errors import InputError
from tests.support.repos import commit, git, make_repo, write_files


def read(folder, skip=()):
    with open_origin(Origin(path=str(folder))) as checkout:
        return read_folder(checkout, skip)


@pytest.fixture(params=["folder", "repository"])
def root(request, tmp_path):
    return (
        make_repo(tmp_path, {})
        if request.param == "repository"
        else write_files(tmp_path / "f", {})
    )


def test_text_is_kept_as_saved_and_the_rest_is_listed(root):
    texts = {
        "wide.txt": "é\r\n".encode("utf-16"),
        "latin.py": "# café\n".encode("latin-1"),
        "nul.js": b"run('\0')\n",
    }
    write_files(root, {**texts, "a.png": bytes(range(256))})
    (root / "big.sql").write_bytes(b"x" * (limits.MAX_FILE_BYTES + 1))
    assert read(root) == (texts, {"a.png": "binary", "big.sql": TOO_LARGE})


def test_what_is_ignored_or_skipped_is_absent(root):
    kept = {".gitignore": "*.env\nbuild/\n!\n", "a/.gitignore": "!ok.env\n/b\n", "a/ok.env": "x"}
    hidden = dict.fromkeys([".env", "a/no.env", "a/b", "a/build/x", "results/r.md"], "x")
    files, omitted = read(write_files(root, kept | hidden), skip=[root / "results", root.parent])
    assert (sorted(files), omitted) == (sorted(kept), {})


def test_links_are_listed_and_never_followed(root, tmp_path):
    outside = write_files(tmp_path / "outside", {"secret": "x"})
    (root / "file").symlink_to(outside / "secret")
    (root / "folder").symlink_to(outside)
    assert read(root) == ({}, {"file": "symbolic link", "folder": "symbolic link"})


def test_a_tracked_path_is_not_read_through_what_replaced_it(tmp_path):
    repo = make_repo(tmp_path, dict.fromkeys(["d/secret", "pipe", "gone", "moved"], "x"))
    shutil.rmtree(repo / "d")
    (repo / "d").symlink_to(write_files(tmp_path / "outside", {"secret": "x"}))
    write_files(repo, {"pipe": None, "gone": None, "moved": None, "moved/a": "x"})
    os.mkfifo(repo / "pipe")
    assert read(repo) == ({"moved/a": b"x"}, {"d": "symbolic link", "pipe": "special file"})


def test_a_tracked_file_is_read_though_ignored_and_a_submodule_is_listed(tmp_path):
    repo = make_repo(tmp_path, {"a.env": "x"})
    make_repo(repo, {"inner.py": "x"}, name="lib")
    commit(repo, {".gitignore": "*.env\n"})
    files, omitted = read(repo)
    assert (sorted(files), omitted) == ([".gitignore", "a.env"], {"lib": "submodule"})


@pytest.mark.parametrize("rule", ["data/", "data/*", "*"])
@pytest.mark.parametrize("folder", ["data", "data/app"])
def test_a_named_folder_is_read_though_its_repository_ignores_it(tmp_path, rule, folder):
    repo = make_repo(tmp_path, {".gitignore": rule})
    assert read(write_files(repo / folder, {"a.py": "x"})).files == {"a.py": b"x"}


def test_a_folder_of_repositories_is_read_by_the_rules_of_each(tmp_path):
    repo = make_repo(tmp_path, {"a.py": "x"})
    write_files(repo, {".git/info/exclude": "*.env", "local.env": "x"})
    assert list(read(tmp_path).files) == ["repo/a.py"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS refuses names that are not UTF-8")
def test_odd_names_are_escaped_and_hide_no_other_file(root):
    write_files(root, {".gitignore": "x", "a\nb": "1", "a%0Ab": "2", os.fsdecode(b"\xe9.py"): "3"})
    assert read(root).files == {".gitignore": b"x", "a%0Ab~": b"1", "a%0Ab": b"2", "%E9.py": b"3"}


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read anything")
def test_what_cannot_be_opened_is_listed(root):
    write_files(root, {"app/a": "x", "app/d/b": "x"})
    (root / "app/a").chmod(0)
    (root / "app/d").chmod(0)
    omitted = read(root / "app").omitted
    (root / "app/d").chmod(0o700)
    assert omitted == {"a": "unreadable", "d": "unreadable"}


@pytest.mark.parametrize(("limit", "words"), [("MAX_FILES", "1 files"), ("MAX_SOURCE_BYTES", "MB")])
def test_a_source_past_a_limit_is_refused(root, monkeypatch, limit, words):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=f"over the limit of.* {words}"):
        read(write_files(root, {"a": "x", "b": "x"}))


def test_git_variables_of_a_calling_hook_do_not_redirect_the_reading(tmp_path, monkeypatch):
    repo, other = make_repo(tmp_path, {"a": "x"}), make_repo(tmp_path, {"b": "x"}, name="other")
    monkeypatch.setenv("GIT_DIR", git(other, "rev-parse", "--absolute-git-dir"))
    monkeypatch.setenv("GIT_WORK_TREE", str(other))
    with open_origin(Origin(path=str(repo))) as checkout:
        assert checkout.commit == git(repo, "rev-parse", "HEAD")
