import pytest

from runs.errors import InputError
from runs.execution import control
from runs.execution.obstacles import can_resume_help
from runs.models import Case, Memory, Run, Source
from tests.support.api import with_token
from tests.support.endpoint import Say, error
from tests.support.swarm import drive
from tests.support.teams import TeamModel, define, use

PATCH = "diff --git a/x b/x\nnew file mode 100644\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+far\n"


def rounds(run):
    return run.agents.filter(name="programmer").count()


@pytest.mark.parametrize("fault", [error(400, "Malformed"), Say("It is fine, I suppose.")])
def test_a_missing_verdict_stops_the_run_and_a_resume_asks_again(fault, audit, team_model):
    team_model.verdicts = [fault] * 20
    run = audit(team="fix", task="Mend it.")
    assert (run.status, rounds(run), can_resume_help(run)) == ("incomplete", 1, True)
    assert "verdict on round 1 failed" in run.reason
    with pytest.raises(InputError, match="not out of rounds"):
        control.resume(run, None, more_rounds=1)
    team_model.verdicts = []
    control.resume(run, None)
    assert (drive(run).status, rounds(run)) == ("complete", 1)


@pytest.mark.slow
def test_a_run_that_is_out_of_rounds_is_given_more(audit, team_model, as_admin):
    team_model.verdicts = [False] * 4
    run = audit(team="fix", task="Mend it.")
    page, resume = as_admin.get(f"/runs/{run.pk}/").text, f"/runs/{run.pk}/resume/"
    assert ("Give more rounds" in page, page.count("mark rejected")) == (True, 3)
    assert "at least one more" in as_admin.post(resume).text
    assert as_admin.post(resume, {"more_rounds": 21}).status_code == 200
    assert as_admin.post(resume, {"more_rounds": 1}).status_code == 302
    assert (drive(run).status, rounds(run)) == ("incomplete", 4)
    team_model.turns = {"memory": [Say("It passed in the end.")]}
    [change] = control.resume(run, None, more_rounds=3).changes
    assert (change.before, change.after) == ("4", "7")
    assert (drive(run).status, rounds(run)) == ("complete", 5)
    assert Memory.objects.get().text == "It passed in the end."


def test_a_remote_patch_is_a_diff_with_a_link_to_its_run(audit, team_model, service, as_admin):
    theirs = audit(agent="programmer", task="Go.")
    answer = {"status": "ok", "content": "Done.", "patch": PATCH, "run": theirs.pk}
    service.answer = lambda request: (200, answer)
    define(far={"url": service.url})
    run = audit(agent="far", task="Go.")
    agent, link = run.agents.get(), f"/runs/{theirs.pk}/changes/"
    page = as_admin.get(f"/runs/{run.pk}/changes/").text
    assert all(text in page for text in ('line added">+far', "New file"))
    assert ("No file has been" in page, link in page) == (False, False)
    Run.objects.filter(pk=theirs.pk).update(created_at=agent.created_at)
    assert link in as_admin.get(f"/runs/{run.pk}/changes/").text
    assert "```diff\ndiff --git" in agent.answer


def test_changes_labels_new_and_deleted_files(audit, team_model, as_admin):
    team_model.turns = {"programmer": [use("run_command", command="mv app/views.py moved.py")]}
    run = audit(agent="programmer", task="Move.", allow=["bash"], unsafe_commands=True)
    page = as_admin.get(f"/runs/{run.pk}/changes/").text
    assert page.index("Deleted file") < page.index("moved.py") < page.index("New file")


def test_a_fix_links_to_its_case_and_so_does_its_repeat(audit, endpoint, as_admin):
    audit()
    endpoint.script, case = TeamModel(), Case.objects.first()
    run = audit(team="fix", task="Mend it.")
    Run.objects.filter(pk=run.pk).update(fixing=case)
    assert f'?case={case.pk}">For case' in as_admin.get(f"/runs/{run.pk}/").text
    assert f'name="fixing" value="{case.pk}"' in as_admin.get(f"/launch/?again={run.pk}").text


def test_a_cancelled_run_waits_for_nobody(audit, team_model, as_admin):
    team_model.turns = {"lead": [use("ask", question="Which?")]}
    run = audit(agent="lead", task="Ask.")
    assert as_admin.get(f"/runs/{run.pk}/").text.count('title="Waiting for a person"') == 2
    control.cancel(run, None)
    assert "Waiting for a person" not in as_admin.get(f"/runs/{run.pk}/").text


def test_the_api_gives_more_rounds(audit, team_model, admin):
    team_model.verdicts = [False] * 3
    run = audit(team="fix", task="Mend it.")
    api = with_token(admin)
    url = f"/api/v1/runs/{run.pk}/resume"
    assert "out of rounds" in api.post(f"{url}/preview", {}, "application/json").text
    assert api.post(url, {"more_rounds": 0}, "application/json").status_code >= 400
    assert api.post(url, {"more_rounds": 1}, "application/json").status_code == 200
    assert (drive(run).status, rounds(run)) == ("complete", 4)


def test_a_remote_patch_is_masked_for_a_reader_who_cannot_see_its_run(
    audit, team_model, service, repo, as_member
):
    (repo / "app/conf.py").write_text('PASSWORD = "hunter22"\n')
    theirs = audit(agent="programmer", task="Go.")
    Source.objects.update(restricted=True)
    # Only its run knows the first for a secret, and only the patch shows the second.
    patch = PATCH.replace("/x", "/x.py") + '+use("hunter22")\n+DB_PASSWORD = "tulip"\n'
    answer = {"status": "ok", "content": "Done.", "patch": patch, "run": theirs.pk}
    service.answer = lambda request: (200, answer)
    define(far={"url": service.url})
    run = audit(agent="far", task="Go.", path="", empty=True)
    agent = run.agents.get()
    Run.objects.filter(pk=theirs.pk).update(created_at=agent.created_at)
    page = as_member.get(f"/runs/{run.pk}/changes/").text
    assert (page.count("[masked]"), f"/runs/{theirs.pk}/changes/" in page) == (2, False)
    assert ("hunter22" in page, "tulip" in page + agent.answer) == (False, False)
