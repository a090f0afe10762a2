"""A whole swarm, from the plan to the narrative."""

import pytest

from tests.support.endpoint import Say
from tests.support.repos import commit
from tests.support.swarm import prompts_of, shown_lines, submit


@pytest.mark.parametrize("api", ["responses", "chat"])
def test_an_audit_reads_everything_and_sorts_its_findings(audit, endpoint, api):
    run = audit(api=api)

    assert (run.status, run.lines_read, run.lines_total) == ("complete", 14, 14)
    assert set(run.findings.values_list("path", "line", "verification")) == {
        ("app/views.py", 5, "confirmed"),
        ("jobs/queue.py", 3, "confirmed"),
        ("app/maths.py", 2, "refuted"),
    }
    assert {prompt.api for prompt in endpoint.prompts} == {api}
    assert endpoint.rejected == []


def test_a_worker_gets_its_persona_and_only_its_own_slice(audit, endpoint):
    audit()

    workers = prompts_of("worker", endpoint)
    slices = [sorted({line[0] for line in shown_lines(prompt.user[0])}) for prompt in workers]
    assert sorted(slices) == [["README.md", "jobs/queue.py"], ["app/maths.py", "app/views.py"]]
    for prompt in workers:
        assert prompt.system.endswith("You hunt injection.")
        assert {*prompt.tools} == {
            "read_file",
            "grep",
            "find_definition",
            "run_sast",
            "submit_results",
        }


def test_the_orchestrator_hears_results_but_never_source(audit, endpoint):
    audit()

    heard = prompts_of("orchestrator", endpoint)[-1].text
    assert "Code injection in app/views.py (app/views.py:5, high, confirmed)" in heard
    assert "eval(request.query)" not in heard


def test_the_sweep_reads_what_the_plan_forgot(audit, model):
    model.tasks = ["Read app/ for injection."]

    run = audit()

    [sweeper] = run.agents.filter(sweep=True)
    assert {read.path for read in sweeper.reads.all()} == {"README.md", "jobs/queue.py"}
    assert (run.status, run.findings.count()) == ("complete", 3)


def test_a_task_for_an_agent_never_created_is_an_error_that_the_model_sees(audit, model, endpoint):
    task = ("assign_task", {"agent": "ghost", "prompt": "Read app/."})
    model.orchestrator = lambda prompt: Say("Done.") if prompt.used else Say(calls=[task])

    run = audit()

    assert "No agent is named 'ghost'" in prompts_of("orchestrator", endpoint)[-1].outputs[0]
    assert (run.status, run.lines_read) == ("complete", 14)


def test_a_large_file_is_split_by_lines_and_each_flaw_is_found_once(audit, repo):
    lines = [f"value_{n} = {f'eval(text_{n})' if n % 50 == 0 else n}" for n in range(1, 601)]
    commit(repo, {"app/big.py": "\n".join(lines)})

    run = audit(slice_tokens=600)

    assert run.reads.filter(path="app/big.py").count() > 4
    found = run.findings.filter(path="app/big.py").values_list("line", flat=True)
    assert sorted(found) == list(range(50, 601, 50))
    assert run.lines_read == run.lines_total == 614


def test_lines_that_a_worker_fetched_count_but_lines_that_it_searched_do_not(audit, model):
    model.tasks = ["Look around."]
    look = [("read_file", {"path": "app/views.py"}), ("grep", {"pattern": "eval"})]
    model.worker = lambda prompt: (
        Say(calls=look) if "Look around." in prompt.text and not prompt.used else submit()
    )

    run = audit()

    gatherer = run.agents.get(role="worker", sweep=False)
    assert [str(read) for read in gatherer.reads.all()] == ["app/views.py:1-5"]


def test_a_worker_that_never_submits_has_read_nothing(audit, model):
    model.worker = lambda prompt: Say("Looks fine to me.")

    run = audit()

    assert (run.status, run.lines_read) == ("incomplete", 0)
    assert "14 lines were not read" in run.reason
    assert "never made a valid call to submit_results" in run.reason


def test_a_worker_out_of_rounds_is_offered_only_its_finisher(audit, model, endpoint):
    search = Say(calls=[("grep", {"pattern": "eval"})])
    model.worker = lambda prompt: search if "grep" in prompt.tools else submit()

    run = audit(max_rounds=3)

    assert run.status == "complete"
    assert [len(prompt.used) for prompt in prompts_of("worker", endpoint)].count(2) == 2
    assert max(len(prompt.used) for prompt in prompts_of("worker", endpoint)) == 2


def test_the_limit_on_workers_leaves_lines_unread_and_says_so(audit):
    run = audit(max_agents=1)

    assert (run.status, run.lines_read) == ("incomplete", 7)
    assert "The limit of 1 workers was reached." in run.notices


def test_the_limit_on_waves_ends_the_orchestrator(audit, model):
    persona = ("create_subagent", {"name": "hunter", "system_prompt": "Hunt."})
    task = ("assign_task", {"agent": "hunter", "prompt": "Read app/ again."})
    model.orchestrator = lambda prompt: Say(calls=[persona, task])

    run = audit(max_waves=2)

    planned = run.agents.filter(role="worker", sweep=False)
    assert list(planned.values_list("wave", flat=True)) == [1, 2]


def test_calls_at_once_stay_within_the_limit(audit, model, endpoint, repo):
    commit(repo, {f"app/m{n}.py": f"eval(text_{n})\n" for n in range(12)})
    model.delay = 0.03

    audit(max_concurrent=3)

    assert endpoint.peak == 3


def test_the_synthesis_has_no_tools_and_no_refuted_claim(audit, endpoint):
    audit()

    [prompt] = prompts_of("synthesizer", endpoint)
    assert prompt.tools == {}
    assert "app/views.py" in prompt.text
    assert "app/maths.py" not in prompt.text


def test_focus_and_the_sources_notes_reach_every_role(queue_run, audit, endpoint):
    source = queue_run().source
    source.notes = "The admin pages are trusted."
    source.save()

    audit(focus="Mind the job queue.")

    for prompt in endpoint.prompts:
        assert "The admin pages are trusted." in prompt.system
        assert "Mind the job queue." in prompt.system


def test_the_offline_provider_runs_bandit_on_python_and_lists_the_rest(audit, endpoint):
    run = audit(provider="offline", base_url="", model="")

    assert (run.status, run.lines_total) == ("complete", 11)
    assert list(run.scope.left_out) == ["README.md"]
    assert set(run.findings.values_list("path", "line", "verification")) == {
        ("app/views.py", 5, "unverified"),
        ("jobs/queue.py", 3, "unverified"),
        ("app/maths.py", 2, "unverified"),
    }
    assert endpoint.prompts == []


def test_offline_a_call_of_mark_safe_is_one_finding(audit, repo):
    source = "from django.utils.safestring import mark_safe\n\nhtml = mark_safe(request.body)\n"
    commit(repo, {"page.py": source})
    run = audit(provider="offline", base_url="", model="")
    assert run.findings.filter(path="page.py").count() == 1


def test_a_wave_may_hold_more_tasks_than_a_turn_may_hold_other_calls(audit, model, monkeypatch):
    monkeypatch.setattr("runs.engine.agent.tool_calls.MAX_CALLS_IN_A_TURN", 1)
    run = audit()
    assert run.agents.filter(role="worker", sweep=False).count() == len(model.tasks)
