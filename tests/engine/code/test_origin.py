import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from runs.engine.code.origin import Origin, open_origin
from runs.engine.code.reading import read_folder
from runs.errors import InputError
from runs.remotes import parse_remote
from tests.support.repos import commit, git, make_repo, write_files


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    repo = make_repo(tmp_path_factory.mktemp("upstream"), {"sub/v": "1"}, name="shop.git")
    git(repo, "tag", "-a", "v1", "-m", "One")
    git(repo, "switch", "-c", "fix/login")
    commit(repo, {"sub/v": "2"})
    git(repo, "update-ref", "refs/pull/7/head", "HEAD")
    git(repo, "switch", "main")
    commit(repo, {"sub/v": "3", ".gitattributes": "v filter=mark\n"})
    return repo


@pytest.fixture
def github(upstream, tmp_path, monkeypatch):
    """The user's own git settings, which send github.com/acme to a local folder."""
    settings = tmp_path / "gitconfig"
    settings.write_text(
        f'[url "{upstream.as_uri()}"]\ninsteadOf = https://github.com/acme/shop\n'
        '[filter "mark"]\nsmudge = echo filtered\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))


@pytest.mark.parametrize(
    "repo",
    [
        " Acme/Shop/ ",
        "github.com/acme/shop",
        "https://me:token@github.com/acme/shop.git",
        "https://www.github.com/acme/shop/tree/main?tab=readme#top",
        "git@github.com:acme/shop.git",
        "ssh://git@github.com:22/acme/shop",
        "ssh://DOMAIN%5Cme@github.com/acme/shop",
    ],
)
def test_every_address_of_a_repository_has_one_identity(repo):
    assert parse_remote(repo).identity == "github.com/acme/shop"
    assert parse_remote(repo).host == "github.com"


def test_a_repository_on_this_machine_has_no_host():
    assert (
        parse_remote("/srv/shop").host
        == parse_remote("file:///srv/shop").host
        == parse_remote("./a/b").host
        == ""
    )


@pytest.mark.parametrize(
    "repo", ["shop", "--help", "ext::true", "ssh://-v/x", "ftp://u:token@h/x", "a/b\nc"]
)
def test_what_is_no_address_is_refused_without_repeating_it(repo):
    with pytest.raises(InputError, match="not a repository's address") as raised:
        parse_remote(repo)
    assert repo not in str(raised.value)


@pytest.mark.parametrize(
    ("ref", "text"), [("", b"3"), ("v1", b"1"), ("fix/login", b"2"), (40, b"1"), (8, b"1")]
)
def test_a_clone_holds_the_stored_bytes_of_its_ref_and_is_removed(github, upstream, ref, text):
    if isinstance(ref, int):
        ref = git(upstream, "rev-parse", "v1^{commit}")[:ref]
    with open_origin(Origin(repo="acme/shop", ref=ref)) as checkout:
        assert read_folder(checkout).files["sub/v"] == text
        assert git(checkout.root, "rev-list", "--count", "HEAD") == "1" or ref == "fix/login"
    assert checkout.commit == git(upstream, "rev-parse", f"{ref or 'main'}^{{commit}}")
    assert (checkout.name, checkout.web_url) == ("acme/shop", "https://github.com/acme/shop")
    assert not checkout.root.exists()


@pytest.mark.parametrize(
    ("page", "path"),
    [("tree/fix/login/sub", "v"), ("blob/fix/login/sub/v", "v"), ("pull/7", "sub/v")],
)
def test_a_pasted_page_names_its_branch_and_folder(github, page, path):
    with open_origin(Origin(repo=f"https://github.com/acme/shop/{page}")) as checkout:
        assert read_folder(checkout).files == {path: b"2"}


@pytest.mark.parametrize(
    ("origin", "words"),
    [
        (Origin(repo="acme/shop", ref="nope"), "no branch, tag or commit 'nope'"),
        (Origin(repo="acme/shop", ref="--all"), "not the name of a branch"),
        (Origin(repo="github.com/acme/shop/tree/main/../.."), "has no folder"),
        (Origin(path="no such folder"), "not a folder"),
        (Origin(path=".", ref="main"), "--ref goes with --repo"),
        (Origin(), "Name one source"),
    ],
)
def test_a_wrong_origin_is_explained(github, origin, words):
    with pytest.raises(InputError, match=words), open_origin(origin):
        pass


class AsksForPassword(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()


@pytest.mark.parametrize("login", ["", "s3cret@", "me:s3cret@"])
def test_a_refused_clone_neither_prompts_nor_shows_the_credentials(github, login, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("GIT_ASKPASS", raising=False)
    with HTTPServer(("127.0.0.1", 0), AsksForPassword) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        origin = Origin(repo=f"http://{login}127.0.0.1:{server.server_port}/a/b")
        with pytest.raises(InputError, match="Cannot clone") as raised, open_origin(origin):
            pass
        server.shutdown()
    assert "s3cret" not in str(raised.value)


def test_a_folder_takes_its_identity_from_its_remote(tmp_path, monkeypatch):
    repo = make_repo(tmp_path, {"my app/a": "x"})
    git(repo, "remote", "add", "origin", "https://me:token@github.com/acme/shop.git")
    monkeypatch.setenv("HOME", str(tmp_path))
    with open_origin(Origin(path=" ~/repo/my app/ ")) as checkout:
        assert (checkout.identity, checkout.prefix) == ("github.com/acme/shop/my app", "my app/")


def test_a_plain_folder_is_known_by_its_path(tmp_path):
    folder = write_files(tmp_path / "app", {})
    with open_origin(Origin(path=str(folder))) as checkout:
        assert (checkout.identity, checkout.name, checkout.commit) == (str(folder), "app", "")
