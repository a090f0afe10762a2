import subprocess
import sys

import pytest

from runs.errors import InputError
from swarmweb import environment, home
from tests.support.server import Site

PREPARE = """
import sys
from django.conf import settings
from swarmweb import home
home.prepare()
print(settings.SECRET_KEY, *{"celery", "daphne", "ninja", "twisted", "runs.web"} & {*sys.modules})
"""


@pytest.mark.slow
def test_commands_that_race_on_a_new_home_agree_and_load_no_server(tmp_path):
    command, env = [sys.executable, "-c", PREPARE], Site(tmp_path).env
    racers = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for _ in "ab"]
    outputs = [racer.communicate()[0].strip() for racer in racers]
    assert [racer.returncode for racer in racers] == [0, 0]
    assert outputs == [(tmp_path / "home/secret").read_text()] * 2


def test_a_home_that_cannot_be_made_is_explained(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SWARMWEB_HOME", str(tmp_path / "file"))
    with pytest.raises(InputError, match="Set SWARMWEB_HOME"):
        home.create()


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (environment.origin, "swarm.example.com"),
        (environment.origin, "https://example.com/swarm"),
        (environment.postgresql, "mysql://user:hunter2@db/other"),
        (lambda name: environment.seconds(name, 30), "soon"),
        (lambda name: environment.seconds(name, 30), "0"),
    ],
)
def test_a_bad_variable_is_named_and_not_repeated(monkeypatch, read, value):
    monkeypatch.setenv("SETTING", value)
    with pytest.raises(InputError, match=r"^SETTING must") as refusal:
        read("SETTING")
    assert "hunter2" not in str(refusal.value)


def test_the_sites_address_is_written_as_a_browser_sends_it(monkeypatch):
    monkeypatch.setenv("SETTING", " https://Swarm.Example.com:443/ ")
    assert environment.origin("SETTING") == "https://swarm.example.com"
