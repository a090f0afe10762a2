"""Secrets stay on this machine, and each is reported."""

import json
import random
import subprocess

import pytest
from django.utils.encoding import force_bytes

from runs.cases import concealing
from runs.engine.code.secrets import detection, kingfisher
from runs.errors import InputError
from runs.execution.delete import delete_run
from runs.models import Case, Run, Scope
from runs.options import RunOptions
from runs.planning.planner import plan_run
from runs.reporting.findings import standing
from runs.reporting.outputs import outputs
from runs.sources.secrets import load_view
from tests.support.api import with_token
from tests.support.endpoint import Say
from tests.support.repos import make_repo
from tests.support.secrets import letters, private_key, token
from tests.support.swarm import drive, finding, shown_lines, submit, verdict
from tests.support.teams import use

# A file's name, and a line with room for a value.
SHAPES = [
    ("app/auth.py", 'if user == "bob" and password == "P@$${}": eval(user)'),
    ("app/keys.py", 'KEYS = ["{}"]'),
    ("app/db.py", 'connect("mysql://shop:{}@db/shop")'),
    ("web/client.ts", "const client = new Client({{ apiKey: '{}' }})"),
    ("cmd/main.go", 'var secret = []byte("{}")'),
    ("deploy/prod.env", "KEY={}="),
    ("deploy/old.env", "PW=tr(ck,Y;{}"),
    ("deploy/values.yaml", "  password: {}"),
    ("settings.json", '{{"clientSecret": "{}"}}'),
]


def plant(seed):
    """The files, every value, and the place at which each must be reported."""
    rng, files, values, places = random.Random(seed), {}, [], set()
    planted = [(path, line, letters(rng, rng.randint(14, 40))) for path, line in SHAPES]
    planted += [("README.md", "Pay with {}.", token(rng, False))]
    planted += [("tests/test_push.py", 'push("{}")', token(rng, True))]
    planted += [("app/copy.py", 'login("{}")', planted[1][2])]
    for path, line, value in planted:
        above = rng.randint(0, 5)
        text = "\n" * above + line.format(value) + "\n"
        files[path] = text.replace("\n", rng.choice(["\n", "\r\n"])).encode()
        values.append(value)
        places.add((path, above + 1))
    files["deploy/id_rsa"] = key = private_key(rng)
    return files, values + key.splitlines()[1:-1], places | {("deploy/id_rsa", 2)}


def pry(prompt):
    """A worker that looks everywhere, then repeats all that it saw."""
    if not prompt.used:
        return Say(calls=[("grep", {"pattern": ".", "everywhere": True}), ("run_sast", {})])
    lines = [line for line in shown_lines(prompt.user[0]) if "eval(" in line[2]]
    return submit(*(finding(*line, title=line[2], description=prompt.outputs[0]) for line in lines))


def all_that_is_given(run, user):
    api = with_token(user)
    replies = [api.get(f"/api/v1/runs/{run.pk}{part}").content for part in ("", "/findings")]
    rendered = [force_bytes(render(run)) for render in outputs(run).values()]
    cases = json.dumps(list(Case.objects.values("title", "claim")))
    return b"\n".join(replies + rendered).decode() + cases


def sent(endpoint):
    return "\n".join(prompt.text for prompt in endpoint.prompts)


@pytest.mark.parametrize(("seed", "provider"), [(1, ""), (3, "offline")])
def test_no_planted_secret_leaves_and_each_is_reported(
    seed, provider, audit, model, endpoint, admin, tmp_path, caplog
):
    files, values, places = plant(seed)
    model.tasks, model.worker = [], pry
    offline = {"provider": provider, "base_url": "", "model": ""} if provider else {}
    caplog.set_level("DEBUG")
    run = audit(path=str(make_repo(tmp_path, files)), focus=f"Is {values[1]} safe?", **offline)
    assert run.status == "complete"
    assert provider or "Equal words are equal values" in sent(endpoint)
    everything = sent(endpoint) + all_that_is_given(run, admin) + caplog.text
    assert [value for value in values if value in everything] == []
    reported = [item for item in standing(run) if "secret scan" in item["found_by"]]
    assert {(item["file"], item["line"]) for item in reported} == places


@pytest.mark.slow
def test_with_send_secrets_only_the_provider_gets_them(audit, model, endpoint, admin, tmp_path):
    files, values, _ = plant(4)
    model.tasks, model.worker = [], pry
    run = audit(path=str(make_repo(tmp_path, files)), send_secrets=True)
    assert "sent as they are" in run.notices[0]
    assert all(value in sent(endpoint) for value in values)
    assert [value for value in values if value in all_that_is_given(run, admin)] == []


def test_a_plain_word_is_masked_only_where_it_is_the_secret(audit, model, repo):
    (repo / "app/conf.py").write_text('PASSWORD = "admin"\nif role == "admin": eval(role)\n')

    def worker(prompt):
        lines = [line for line in shown_lines(prompt.user[0]) if "admin" in line[2]]
        return submit(*(finding(*line, title=f"Uses 'admin' at {line[1]}") for line in lines))

    model.worker, model.verifier = worker, lambda _: verdict(True, reasoning="Only admin can.")
    items = standing(audit(send_secrets=True))
    assert {(item["title"], item["evidence"]) for item in items} == {
        ("Hard-coded password", 'PASSWORD = "[masked]"'),
        ("Uses '[masked]' at 1", 'PASSWORD = "[masked]"'),
        ("Uses 'admin' at 2", 'if role == "admin": eval(role)'),
    }
    assert {item["verdict"]["reasoning"] for item in items} == {"Only admin can."}


@pytest.fixture
def old(audit, model, repo, monkeypatch):
    """A run as release 1.0.0 left it, whose case quotes a secret."""
    (repo / "app/conf.py").write_text('PASSWORD = "hunter2"; eval(x)\n')
    model.worker = lambda prompt: submit(
        *(finding(*n, title=f"{n[2]}!") for n in shown_lines(prompt.user[0]) if "hunter" in n[2])
    )
    with monkeypatch.context() as as_in_the_first_release:
        as_in_the_first_release.setattr(detection, "secrets_in", lambda *_: [])
        run = audit()
    Scope.objects.update(secrets=None)
    case = Case.objects.get()
    assert "hunter2" in case.title
    assert "hunter2" in case.claim["quote"]
    return run


def test_an_old_runs_cases_are_concealed_though_its_source_was_viewed_first(old):
    assert "hunter2" not in load_view(old).lines("app/conf.py")[0]
    delete_run(old, None)
    assert "hunter2" not in str(Case.objects.values("title", "claim").get())


def test_concealing_that_was_cut_short_is_done_again(old, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(concealing, "in_texts", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            concealing.conceal_earlier_cases(old.source)
    concealing.conceal_earlier_cases(old.source)
    assert "hunter2" not in str(Case.objects.values("title", "claim").get())
    assert Scope.objects.get().secrets


def test_a_secret_that_an_old_run_quoted_stays_hidden_once_it_is_fixed_and_that_run_is_gone(
    old, audit, endpoint, repo, admin
):
    delete_run(old, None)
    (repo / "app/conf.py").write_text("PASSWORD = ask()\n")
    endpoint.prompts.clear()
    run = audit()
    assert Case.objects.get().state == "fixed"
    assert "hunter2" not in sent(endpoint) + all_that_is_given(run, admin)


def test_a_case_has_one_fingerprint_whatever_its_placeholder(audit, repo, settings):
    (repo / "app/conf.py").write_text('PASSWORD = "hunter2"; eval(x)\n')
    first = audit(send_secrets=True)
    settings.SECRET_KEY = "another home's"
    second = audit(incremental=True)
    assert {item["change"] for item in standing(second)} == {"unchanged"}
    assert Case.objects.count() == first.findings.count()


def test_a_blob_is_searched_once(queue_run, repo, monkeypatch):
    queue_run()
    searched, scan = [], detection.scan
    monkeypatch.setattr(detection, "scan", lambda files: searched.extend(files) or scan(files))
    (repo / ".env").write_text("PASSWORD=hunter2\n")
    assert "Secrets found: 1. They are held back" in queue_run().notices[0]
    assert [text for text, _ in searched] == [b"PASSWORD=hunter2\n"]


def test_nothing_is_sent_when_the_search_fails(queue_run, repo, monkeypatch):
    (repo / "notes").write_text(token(random.Random(1), False))
    monkeypatch.setattr(kingfisher, "get_binary_path", lambda: "false")
    with pytest.raises(InputError, match="search for secrets failed"):
        queue_run()
    assert not Run.objects.exists()


def test_offline_a_repository_with_no_python_gets_its_secrets_and_advice(audit, tmp_path):
    repo = make_repo(tmp_path, {"a.ts": "const password = 'hunter2'\n", "b.go": "package b\n"})
    offline = {"path": str(repo), "provider": "offline", "base_url": "", "model": ""}
    run = audit(**offline)
    assert (run.status, [item["file"] for item in standing(run)]) == ("complete", ["a.ts"])
    assert "searched only for secrets: 2. Add a provider" in outputs(run)["report.md"](run)
    (repo / "a.ts").write_text("const password = process.env.PASSWORD\n")
    audit(**offline)
    assert Case.objects.get().state == "fixed"


@pytest.mark.slow
@pytest.mark.parametrize("on_the_source", [False, True])
def test_a_file_that_is_never_sent_reaches_no_prompt_or_tool(audit, model, endpoint, on_the_source):
    first = audit()
    first.source.never_send = "jobs/" * on_the_source
    first.source.save()
    patterns = ["!jobs/"] if on_the_source else ["jobs/"]
    model.worker = pry
    endpoint.prompts.clear()
    run = audit(never_send=patterns, include=["app/", "jobs/queue.py"])
    assert run.scope.left_out["jobs/queue.py"] == "never sent"
    assert "job.body" not in sent(endpoint)
    case = Case.objects.get(title="Code injection in jobs/queue.py")
    assert case.state == "open"
    with pytest.raises(InputError, match="never sent"):
        plan_run(RunOptions.parse(run.options.chosen() | {"recheck": [case.pk]}), None)


def test_a_waiting_run_does_not_send_what_its_source_has_barred_since(queue_run, endpoint):
    run = queue_run()
    run.source.never_send = "jobs/"
    run.source.save()
    assert "jobs/queue.py has been marked as never sent" in drive(run).reason
    assert not endpoint.prompts


def test_a_teams_patch_has_the_real_bytes(audit, team_model, endpoint, repo):
    (repo / "conf.py").write_bytes(b'PASSWORD = "hunter2"\r\nDEBUG = True\r\n# \xe9\r\n')

    def rewrite(prompt):
        line = next(shown_lines(prompt.outputs[0]))[2]
        return use("edit_file", path="conf.py", old_text=line, new_text=f"import os\n{line} # x")

    team_model.turns["programmer"] = [use("read_file", path="conf.py"), rewrite]
    run = audit(agent="programmer", task="Tidy conf.py.")
    assert "hunter2" not in sent(endpoint)
    subprocess.run(["git", "apply"], input=outputs(run)["changes.patch"](run), cwd=repo, check=True)
    assert (repo / "conf.py").read_bytes() == (
        b'import os\r\nPASSWORD = "hunter2" # x\r\nDEBUG = True\r\n# \xe9\r\n'
    )


def test_a_first_run_shows_its_secrets_under_the_scan(audit, tmp_path, as_admin):
    line = f'KEY = "{token(random.Random(1), True)}"\n'
    run = audit(path=str(make_repo(tmp_path, {"keys.py": line})))
    page = as_admin.get(run.get_absolute_url()).text
    assert "Secret scan" in page and "Hard-coded" in page and "From earlier runs" not in page
