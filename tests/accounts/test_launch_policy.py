import pytest

from runs.accounts.launch_policy import allow, check_launch
from runs.errors import InputError
from runs.options import RunOptions


@pytest.fixture
def allowed(tmp_path, db):
    for name in ("code/app", "code-private", "secret"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "code/shortcut").symlink_to(tmp_path / "secret")
    allow(str(tmp_path / "code"))
    allow("github.com/acme")
    allow("git.example.com")
    return tmp_path / "code"


def reaches(user, **options):
    try:
        check_launch(user, RunOptions(**{"provider": "offline", **options}))
    except InputError:
        return False
    return True


def test_a_member_reaches_an_allowed_folder_and_what_is_in_it(member, allowed):
    assert reaches(member, path=str(allowed))
    assert reaches(member, path=f"{allowed}/app/")
    assert not reaches(member, repo=f"file://{allowed}/app")


def test_no_spelling_leads_a_member_out_of_a_folder(member, allowed, monkeypatch):
    monkeypatch.chdir(allowed)
    outside = [f"{allowed}{tail}" for tail in ("/..", "/../secret", "/shortcut", "-private")]
    for path in [*outside, f"'{allowed.parent}/secret'", "../secret", "~"]:
        assert not reaches(member, path=path), path
        assert not reaches(member, repo=path), path
    assert not reaches(member, repo=f"file://{allowed}/%2e%2e/secret")


def test_a_member_reaches_allowed_hosts_and_owners_only(member, allowed):
    for repo in ("acme/app", "git@github.com:Acme/app.git", "https://git.example.com/any/thing"):
        assert reaches(member, repo=repo), repo
    for repo in (
        "other/app",
        "acme-corp/app",
        "https://git.example.com.elsewhere.example/a/b",
        "https://git.example.com@elsewhere.example/a/b",
        "https://git.example.com:8443/a/b",
        "git@github.com:acme/../other/app",
        "ssh://github.com/acme/%2e%2e/other/app",
    ):
        assert not reaches(member, repo=repo), repo


@pytest.mark.parametrize(
    "option",
    [
        {"base_url": "https://elsewhere.example/v1"},
        {"input_price": 0, "output_price": 0},
        {"brief": "/srv/brief.toml"},
        {"provider": "openai"},
        {"provider": ""},
    ],
)
def test_only_an_admin_names_urls_files_prices_and_environment_keys(admin, member, allowed, option):
    assert not reaches(member, path=str(allowed), **option)
    assert reaches(admin, path=str(allowed.parent), **option)


def test_with_no_source_named_the_servers_own_folder_is_not_reached(member, allowed):
    assert not reaches(member)
