"""A defect keeps its identity and its triage from run to run."""

import random

import pytest

from runs.cases import triage
from runs.execution import control
from runs.execution.delete import delete_run
from runs.models import Case
from runs.reporting.findings import failing, standing
from runs.reporting.outputs import outputs, report_of
from runs.web.presenters.triage_list import listing, of_run
from tests.support.cases import VIEWS, case_in, change_of, dismiss, gate
from tests.support.repos import commit, git, write_files
from tests.support.site import user_named
from tests.support.swarm import PROJECT, drive, prompts_of, submit, verdict


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_edits_that_leave_a_flaw_standing_keep_its_case(seed, audit, repo, model):
    dice = random.Random(seed)
    # Each line, and the name under which the test follows it. The flaws are identical text.
    lines = [(f"value_{n} = {n}", None) for n in range(40)]
    for name in "abc":
        lines.insert(dice.randrange(len(lines)), ("eval(text)", name))
    path = "app/edited.py"

    def run_on(lines, **options):
        write_files(repo, {path: "".join(f"{text}\n" for text, _ in lines)})
        run = audit(**options)
        return run, {lines[f.line - 1][1]: f.case_id for f in run.findings.filter(path=path)}

    _, cases = run_on(lines)
    assert len(set(cases.values())) == 3
    dismiss(Case.objects.get(pk=cases["b"]))
    for step in range(3):
        for n in range(dice.randrange(1, 6)):
            lines.insert(dice.randrange(len(lines)), (dice.choice(["", f"new_{step}_{n}()"]), None))
        indent = dice.choice(["", "  ", "\t"])
        lines = [(indent + text.strip(), name) for text, name in lines]
        if dice.random() < 0.5:
            write_files(repo, {path: None})
            path = f"app/moved_{step}.py"
        if dice.random() < 0.5:
            lines += [(f"padding_{step}_{n}()", None) for n in range(3)]
            lines.append(("eval(text)", f"copy {step}"))
        _, found = run_on(lines)
        assert {name: found[name] for name in cases} == cases
        assert len(set(found.values())) == len(found)
        cases = found

    model.worker = lambda prompt: submit()
    silent, _ = run_on([("import os", None), *lines])
    still_open = [case for name, case in cases.items() if name != "b"]
    assert {s.change for s in silent.sightings.filter(case__in=still_open)} == {"not_seen_again"}
    assert [file for file, _ in gate(silent)].count(path) == len(still_open)
    assert Case.objects.get(pk=cases["b"]).state == "false_positive"


@pytest.mark.slow
def test_a_case_is_fixed_when_its_code_is_gone_and_regresses_when_it_returns(audit, repo):
    case = case_in(audit(), VIEWS)
    commit(repo, {VIEWS: PROJECT[VIEWS].replace("eval", "int")})
    assert change_of(case, audit()) == "fixed"
    assert Case.objects.get(pk=case.pk).state == "fixed"
    commit(repo, {VIEWS: PROJECT[VIEWS]})
    assert change_of(case, audit()) == "regressed"
    assert Case.objects.get(pk=case.pk).state == "open"


def test_code_that_was_not_read_again_is_not_fixed(audit, repo, monkeypatch):
    case = case_in(audit(), VIEWS)
    monkeypatch.setattr("runs.engine.code.limits.MAX_FILE_BYTES", 1000)
    commit(repo, {VIEWS: "x = 1\n" * 1000})
    run = audit()
    assert change_of(case, run) == "changed"
    assert (VIEWS, 5) in gate(run)


def test_triage_outlives_its_run_and_reaches_later_verifiers(audit, endpoint):
    first = audit()
    dismiss(case_in(first, VIEWS))
    delete_run(first, None)
    [item] = [item for item in standing(audit()) if item["file"] == VIEWS]
    assert (item["triage"]["state"], item["change"]) == ("false_positive", "unchanged")
    assert "Only staff reach it." in prompts_of("verifier", endpoint)[-1].text


def test_the_second_of_two_people_is_told_and_a_decision_can_be_undone(audit):
    case = case_in(audit(), VIEWS)
    batch = dismiss(case)
    with pytest.raises(triage.Conflict, match="ada changed"):
        triage.decide(user_named("max"), {case.pk: case.version}, {"state": "confirmed"})
    triage.undo(user_named("ada"), batch)
    case.refresh_from_db()
    assert (case.state, case.reason, case.log.count()) == ("open", "", 2)


def test_a_refutation_can_be_overruled_or_put_to_more_verifiers(audit, model):
    run = audit()
    refuted = run.findings.refuted().get()
    batch = triage.decide(user_named("ada"), {refuted.case_id: 0}, {"state": "confirmed"})
    assert "Overruled findings (1)" in outputs(run)["report.md"](run)
    triage.undo(user_named("ada"), batch)

    model.verifier = lambda prompt: verdict(True)
    control.ask_for_another_verdict(refuted.run, refuted, None)
    assert drive(run).status == "complete"
    refuted.refresh_from_db()
    assert (refuted.verification, refuted.verdicts.count()) == ("confirmed", 3)


@pytest.mark.slow
def test_an_incremental_run_reads_only_the_change_and_describes_the_whole(audit, repo, endpoint):
    assert "no previous run" in audit(incremental=True).notices[0]
    commit(repo, {"jobs/queue.py": "import os\n" + PROJECT["jobs/queue.py"]})
    endpoint.prompts.clear()
    run = audit(incremental=True)
    assert (run.status, run.lines_read) == ("complete", 15)
    assert "request.query" not in "".join(p.text for p in prompts_of("worker", endpoint))
    assert len(prompts_of("verifier", endpoint)) == 1
    assert {(f["file"], f["line"], f["carried"]) for f in standing(run)} == {
        (VIEWS, 5, True),
        ("jobs/queue.py", 4, False),
    }
    assert "focus has changed" in audit(incremental=True, focus="Secrets").notices[0]


def test_a_verdict_is_carried_only_while_the_files_that_it_rests_on_stand(audit, repo, endpoint):
    audit().verdicts.filter(is_real=False).update(files=["app/maths.py", "README.md"])
    commit(repo, {"README.md": "# Changed\n"})
    endpoint.prompts.clear()
    audit(incremental=True)
    [prompt] = prompts_of("verifier", endpoint)
    assert "app/maths.py" in prompt.text


@pytest.mark.slow
def test_a_review_marks_changed_lines_and_is_never_a_previous_run(audit, repo):
    full = audit()
    git(repo, "switch", "-c", "feature")
    commit(repo, {VIEWS: PROJECT[VIEWS] + "    eval(more)\n"})
    review = audit(diff="main")
    assert {(f["line"], f["on_changed_lines"]) for f in standing(review)} == {(5, False), (6, True)}
    assert audit().previous == full


def test_a_baseline_gives_an_empty_home_the_teams_decisions(audit, repo, tmp_path):
    first = audit()
    dismiss(case_in(first, VIEWS))
    baseline = tmp_path / "baseline.json"
    baseline.write_text(outputs(first)["baseline.json"](first))
    delete_run(first, None)
    Case.objects.all().delete()

    commit(repo, {VIEWS: "\n\n" + PROJECT[VIEWS], "app/new.py": "eval(fresh)\n"})
    run = audit(baseline=str(baseline), fail_on="high")
    assert [item["file"] for item in failing(run)] == ["app/new.py"]
    assert case_in(run, VIEWS).state == "false_positive"


def test_a_line_that_moved_to_another_file_is_not_fixed(audit, repo, model):
    case = case_in(audit(), "jobs/queue.py")
    moved = "def other():\n    result = eval(job.body)\n    log()\n    job.end()\n"
    commit(repo, {"jobs/queue.py": "pass\n", "jobs/other.py": moved})
    model.worker = lambda prompt: submit()
    run = audit()
    assert change_of(case, run) == "unchanged"
    assert ("jobs/other.py", 2) in gate(run)


def test_the_reports_opening_tells_what_changed_and_what_was_dismissed(audit, repo):
    first = audit()
    dismiss(case_in(first, "jobs/queue.py"))
    write_files(repo, {VIEWS: PROJECT[VIEWS].replace("eval", "int")})
    opening, _, rest = report_of(audit()).partition("\n## ")
    assert f"Since run {first.pk}:** 0 new, 1 unchanged, 0 regressed, 1 fixed" in opening
    assert "| To act on | Dismissed |" in rest
    assert "as on disk" in opening


def test_an_old_runs_list_keeps_its_own_titles(audit, repo):
    first = audit()
    git(repo, "mv", VIEWS, "app/pages.py")
    audit()
    titles = {row.title for _, row in listing(of_run(first), {})["rows"]}
    assert f"Code injection in {VIEWS}" in titles
