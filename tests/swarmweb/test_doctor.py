import typer
from typer.testing import CliRunner

from runs.models import Provider
from swarmweb.cli.doctor import doctor
from tests.support.endpoint import ScriptedEndpoint, error

app = typer.Typer()
app.command()(doctor)


def test_providers_are_contacted_only_when_asked(db):
    with ScriptedEndpoint(lambda prompt: error(401, "No such key")) as server:
        Provider.objects.create(name="mine", base_url=server.url, api="chat", default_model="m")
        quiet = CliRunner().invoke(app)
        assert (quiet.exit_code, server.connections) == (0, [])
        asked = CliRunner().invoke(app, ["--providers"])
    subjects = {line.split()[1] for line in quiet.output.splitlines()}
    assert subjects == {"git", "sandbox", "home", "database", "broker", "providers"}
    assert asked.exit_code == 1
    assert "No such key" in asked.output


def test_missing_programs_come_with_their_remedies(db, tmp_path):
    result = CliRunner().invoke(app, env={"PATH": str(tmp_path)})
    assert result.exit_code == 1
    assert "git is not on PATH. Install it" in result.output
    assert "Install bubblewrap" in result.output
