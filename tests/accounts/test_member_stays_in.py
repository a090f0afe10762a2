"""What is checked is what is opened. No address here is contacted, but for a loopback server."""

import json
from base64 import b64decode

import pytest

from runs.accounts.launch_policy import allow
from runs.errors import InputError
from runs.execution.lease import Lease
from runs.execution.prepare import prepare
from runs.execution.submit import submit_run
from runs.models import Run
from runs.options import RunOptions
from runs.planning import planner
from runs.planning.planner import plan_run, preview
from tests.accounts.test_launch_policy import reaches
from tests.support.repos import write_files

CODE = "print(1)\n"


def offline(**options):
    return RunOptions(provider="offline", **options)


def prepared(run):
    return prepare(run, Lease.claim(run.pk, False))


@pytest.fixture
def code(tmp_path, db):
    write_files(tmp_path, {"code/app/a.py": CODE, "private/b.py": CODE})
    allow(str(tmp_path / "code"))
    return tmp_path / "code"


@pytest.mark.parametrize("spelling", ["{}/..\x1f", "{}/..\x1c", "'{}/..'\x1f", "\x1f{}/.."])
def test_no_character_after_the_dots_opens_the_parent(member, code, spelling):
    with pytest.raises(InputError, match="not open to members"):
        plan_run(offline(path=spelling.format(code)), member)


@pytest.mark.parametrize("start", [plan_run, submit_run, lambda *given: preview(*given, "visit")])
def test_a_link_that_is_turned_after_the_first_check_is_not_followed(
    member, code, monkeypatch, start
):
    link, choose = code / "link", planner.choose_models
    link.symlink_to(code / "app")

    def turn_the_link_meanwhile(options):
        monkeypatch.setattr(planner, "choose_models", choose)
        link.unlink()
        link.symlink_to(code.parent / "private")
        return choose(options)

    monkeypatch.setattr(planner, "choose_models", turn_the_link_meanwhile)
    monkeypatch.setattr("runs.sources.ingest.read_folder", lambda *_: pytest.fail("It was read."))
    with pytest.raises(InputError, match="not open to members"):
        start(offline(path=str(link)), member)


def test_a_worker_checks_the_folder_as_it_is_by_then(member, code):
    run = submit_run(offline(path=f"{code}/app"), member)
    (code / "app").rename(code / "was")
    (code / "app").symlink_to(code.parent / "private")
    with pytest.raises(InputError, match="not open to members"):
        prepared(run)


def test_a_worker_opens_the_folder_that_was_submitted(member, code):
    write_files(code, {"app /spaced.py": CODE})
    assert list(prepared(submit_run(offline(path=f"{code}/app /"), member)).paths) == ["spaced.py"]


def test_the_home_is_no_source(admin, member, code, settings):
    settings.HOME = write_files(code / "home", {"secret": "s", "c.py": CODE, "fleet/d.py": CODE})
    (code / "link").symlink_to(settings.HOME)
    assert list(plan_run(offline(path=str(code)), member).loaded.workspace.paths) == ["app/a.py"]
    refused = [(member, "home"), (member, "home/fleet"), (member, "link"), (admin, "home")]
    for user, name in [*refused, (None, "link")]:
        with pytest.raises(InputError, match="its own data"):
            plan_run(offline(path=str(code / name)), user)
    with pytest.raises(InputError, match="its own data"):
        allow(str(code / "home/fleet"))


@pytest.mark.parametrize(
    "repo",
    [
        "git://other.example%2Fx@git.example/o/r",
        "git://other.example@git.example/o/r",
        "ssh://other.example%2fx@git.example/o/r",
        "ssh://[other.example]@git.example/o/r",
        "ssh://me@%5Bother.example%5D@git.example/o/r",
        "ssh://git.example/o@[other.example]/r",
        "ssh://git.example:2222/o/r",
        "git://git.example:6379/o/r",
        "https://git.example:80/o/r",
        "http://git.example:443/o/r",
        "ssh://ported.example/o/r",
    ],
)
def test_another_host_or_port_does_not_pass_for_an_allowed_one(member, repo):
    allow("git.example")
    allow("ported.example:2222")
    assert not reaches(member, repo=repo)


def test_a_usual_port_and_an_allowed_one_pass(member):
    allow("git.example")
    allow("ported.example:2222/o")
    for start in (
        "ssh://git@git.example:22",
        "ssh://me@mail.example@git.example",
        "https://me:a%2Fb@git.example:443",
        "git://git.example",
        "ssh://git@ported.example:2222",
    ):
        assert reaches(member, repo=f"{start}/o/r"), start


@pytest.mark.parametrize(
    "spelling",
    [
        "<http://me:hunter2@{}/o/r>",
        "'HTTP://hunter2@{}/o/r'",
        "\x1fhttp://me:x@hunter2@{}/o/r",
        "http://{}/o/r?private_token=hunter2",
        "http://me:hunter2@{}/o/r/-/tree/main#hunter2",
    ],
)
def test_no_spelling_stores_or_shows_a_token(admin, as_admin, service, spelling, caplog):
    service.answer = lambda request: (401, "", {"WWW-Authenticate": "Basic"})
    options = offline(repo=spelling.format(service.url.removeprefix("http://")))
    run = submit_run(options, admin)
    with pytest.raises(InputError, match="Cannot clone") as raised:
        prepared(run)
    assert service.requests
    assert run.options.repo.startswith(f"{service.url}/o/r")
    stored = json.dumps(list(Run.objects.values()), default=str)
    page = as_admin.get(run.get_absolute_url()).text
    assert "hunter2" not in f"{stored}{page}{options.as_command()}{raised.value}{caplog.text}"


def test_the_worker_still_signs_in_with_the_token(admin, service):
    service.answer = lambda request: (401, "", {"WWW-Authenticate": "Basic"})
    repo = service.url.replace("//", "//me:a@b%2Fc@") + "/o/r"
    with pytest.raises(InputError, match="Cannot clone"):
        prepared(submit_run(offline(repo=f"<{repo}>"), admin))
    sent = service.requests[-1].headers["Authorization"]
    assert b64decode(sent.removeprefix("Basic ")) == b"me:a@b/c"


@pytest.mark.parametrize(
    "source",
    [
        {"repo": "git://me:hunter2@127.0.0.1/r"},
        {"repo": "file://me:hunter2@127.0.0.1/r"},
        {"repo": "https://me:12/hunter2@127.0.0.1/r"},
        {"path": "https://me:hunter2@127.0.0.1/r"},
        {"url": ["https://me:hunter2@127.0.0.1/r"]},
    ],
)
def test_a_token_where_none_belongs_is_refused_and_not_repeated(admin, source):
    with pytest.raises(InputError) as raised:
        submit_run(offline(**source), admin)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("repo", ["<https://me:hunter2@h.example/r>", "ssh://me:hunter2@h/r"])
def test_a_token_that_an_earlier_release_stored_is_not_shown(admin, as_admin, repo):
    run = submit_run(offline(repo=repo), admin)
    assert "hunter2" not in run.frozen_options["repo"]
    Run.objects.update(frozen_options=run.frozen_options | {"repo": repo})
    for address in (run.get_absolute_url(), f"/launch/?again={run.pk}"):
        assert "hunter2" not in as_admin.get(address).text
