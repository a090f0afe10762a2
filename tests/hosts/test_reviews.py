from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connections
from django.utils import timezone

from runs.accounts.monthly_caps import set_site_cap
from runs.engine.code.limits import MAX_FILE_BYTES
from runs.execution import control
from runs.execution.submit import submit_run
from runs.hosts.gitea import Gitea
from runs.models import Case, Delivery, HostedRepository, ProviderModel, Review, Run
from runs.options import RunOptions
from runs.watching.publishing.wording import details_of
from runs.watching.reviews.polling import poll_due
from tests.support.cases import dismiss, mark
from tests.support.repos import commit, git
from tests.support.reviews import FLAWED, MENDED, SAFE, poll, send, work
from tests.support.swarm import drive, finding, submit

VIEWS = "app/views.py"


def test_many_workers_start_one_capped_run_of_that_very_commit(stand_in, admin):
    def look(_):
        try:
            poll_due()
        finally:
            connections.close_all()

    head = stand_in.push({VIEWS: FLAWED, ".gitignore": "app/\n", ".gitattributes": "* -diff\n"})
    git(stand_in.repo, "tag", "main", head)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(look, range(4)))
    poll()
    git(stand_in.repo, "branch", "-f", "work-1", "refs/heads/main")

    run = drive(Run.objects.get())
    assert (run.status, run.commit, run.user, run.findings.count()) == ("complete", head, admin, 1)
    assert run.options.budget == run.proposed_budget > 0


def test_a_push_or_a_close_cancels_and_a_reopening_starts_again(stand_in):
    first = stand_in.push({VIEWS: FLAWED})
    poll()
    second = stand_in.push({VIEWS: MENDED})
    poll()
    send()
    assert stand_in.statuses == {first: "error", second: "pending"}
    assert second[:10] in stand_in.comment
    pull = stand_in.pulls.pop(1)
    poll()
    send()
    assert [run.status for run in Run.objects.all()] == ["cancelled"] * 2
    assert stand_in.statuses[second] == "error"

    stand_in.pulls[1] = pull
    poll()
    assert Review.objects.current().get().run.status == "queued"
    pull["base"]["ref"] = "release"
    poll()
    assert Run.objects.get(status="queued").options.diff == "refs/remotes/origin/release"
    HostedRepository.objects.update(reviews_pull_requests=False)
    poll()
    assert not Run.objects.exclude(status="cancelled")


def test_an_overtaken_poll_stores_nothing(stand_in, monkeypatch):
    def slowly(host, name):
        pulls = listed(host, name)
        monkeypatch.setattr(Gitea, "open_pull_requests", listed)
        stand_in.push({VIEWS: MENDED})
        poll()
        return pulls

    listed = Gitea.open_pull_requests
    stand_in.push({VIEWS: FLAWED})
    monkeypatch.setattr(Gitea, "open_pull_requests", slowly)
    poll()
    assert Review.objects.get().head == stand_in.pulls[1]["head"]["sha"]


@pytest.mark.parametrize("origin", [{"author": "eve"}, {"is_fork": True}])
def test_each_head_from_outside_waits_for_approval(stand_in, origin):
    first = stand_in.push({VIEWS: FLAWED}, **origin)
    work()
    assert (stand_in.statuses[first], Run.objects.count()) == ("pending", 0)
    Review.objects.update(state="approved")
    poll()
    second = stand_in.push({VIEWS: MENDED}, **origin)
    poll()
    assert Review.objects.current().get().state == "waiting"
    Review.objects.current().update(state="declined")
    work()
    assert (stand_in.statuses[second], Run.objects.get().options.ref) == ("error", first)


def test_what_cannot_be_polled_or_started_says_why_and_is_tried_again(stand_in):
    head = stand_in.push({VIEWS: FLAWED})
    stand_in.outage = 429, {"message": "Slow down"}, {"Retry-After": "600"}
    poll()
    hosted = HostedRepository.objects.get()
    assert "Slow down" in hosted.failure
    assert hosted.poll_at > timezone.now() + timedelta(minutes=9)

    stand_in.outage = None
    ProviderModel.objects.update(input_price=None, output_price=None)
    work()
    assert "no known price" in Review.objects.get().failure
    assert stand_in.statuses[head] == "error"
    ProviderModel.objects.update(input_price=1, output_price=2)
    poll()
    assert (Run.objects.count(), HostedRepository.objects.get().failure) == (1, "")


@pytest.mark.slow
def test_the_status_follows_a_cap_a_resume_and_triage(stand_in, admin):
    head = stand_in.push({VIEWS: FLAWED})
    set_site_cap(Decimal("0.0001"))
    work()
    assert (Run.objects.get().status, stand_in.statuses[head]) == ("paused", "error")
    set_site_cap(None)
    control.resume(Run.objects.get(), admin)
    send()
    assert stand_in.statuses[head] == "pending"
    work()
    assert stand_in.statuses[head] == "failure"

    sent = Delivery.objects.count()
    mark(Case.objects.get(), "confirmed")
    work()
    assert Delivery.objects.count() == sent
    dismiss(Case.objects.get())
    send()
    assert (stand_in.statuses[head], "No new findings" in stand_in.comment) == ("success", True)
    mark(Case.objects.get(), "open")
    send()
    assert stand_in.statuses[head] == "failure"
    HostedRepository.objects.update(fail_on="critical")
    send()
    assert stand_in.statuses[head] == "success"


def test_code_made_unreadable_is_never_green(stand_in):
    head = stand_in.push({VIEWS: FLAWED + "#" * MAX_FILE_BYTES})
    work()
    assert (stand_in.statuses[head], "incomplete" in stand_in.comment) == ("error", True)


@pytest.mark.slow
def test_a_second_pull_request_of_a_commit_does_not_clear_the_first(stand_in, endpoint):
    head = stand_in.push({VIEWS: FLAWED})
    work()
    calls = len(endpoint.prompts)
    stand_in.pulls[2] = stand_in.pulls[1] | {"number": 2, "base": {"ref": "work-1", "repo_id": 1}}
    work()
    assert (Review.objects.get(number=2).run.status, len(endpoint.prompts)) == ("complete", calls)
    assert stand_in.statuses[head] == "failure"


@pytest.mark.slow
def test_a_finding_is_commented_on_once_and_stands_until_its_code_changes(stand_in, model):
    stand_in.push({VIEWS: FLAWED})
    work()
    assert [(c["path"], c["new_position"]) for c in stand_in.line_comments] == [(VIEWS, 6)]
    stand_in.line_comments.clear()
    mark(Case.objects.get(), "confirmed")
    moved = stand_in.push({VIEWS: "import db\n\n" + FLAWED})
    work()
    assert (stand_in.statuses[moved], stand_in.line_comments) == ("failure", [])
    assert "app/views.py:8" in stand_in.comment

    model.worker = lambda prompt: submit(status="Read it all.")
    missed = stand_in.push({})
    work()
    assert (stand_in.statuses[missed], "earlier push" in stand_in.comment) == ("failure", True)


def test_only_what_the_change_removed_is_fixed_and_what_was_known_is_not_new(stand_in, admin):
    commit(stand_in.repo, {VIEWS: FLAWED, "jobs/old.py": "eval(job.body)\n"})
    head = stand_in.push({VIEWS: FLAWED + "\nLIMIT = 3\n", "jobs/old.py": None})
    commit(stand_in.repo, {"jobs/later.py": "print(eval(input()))\n"})
    drive(submit_run(RunOptions(repo=stand_in.hosted.clone_url, provider="lab"), admin))
    work()
    assert stand_in.statuses[head] == "success"
    assert "fixes 1 finding.\n\n- Code injection in jobs/old.py" in stand_in.comment
    assert "known before this change: 1" in stand_in.comment
    assert Case.objects.live().count() == 3


def test_a_full_run_of_the_branch_does_not_make_its_flaw_an_old_one(stand_in, admin):
    head = stand_in.push({VIEWS: FLAWED})
    drive(submit_run(RunOptions(repo=stand_in.hosted.clone_url, ref=head, provider="lab"), admin))
    work()
    assert (Case.objects.live().count(), stand_in.statuses[head]) == (1, "failure")


def test_a_branch_has_no_say_in_what_is_told_of_the_sources_case(stand_in, admin):
    commit(stand_in.repo, {VIEWS: FLAWED})
    drive(submit_run(RunOptions(repo=stand_in.hosted.clone_url, provider="lab"), admin))
    head = stand_in.push({VIEWS: "import db\n\n" + FLAWED})
    work()
    assert (Case.objects.get().findings.count(), stand_in.statuses[head]) == (2, "success")
    assert f"{VIEWS}:6" in details_of(Case.objects.get())


def test_the_tab_and_a_cases_link_show_what_only_a_review_found(stand_in, as_member):
    stand_in.push({VIEWS: FLAWED})
    work()
    case, source = Case.objects.get(), f"/sources/{stand_in.hosted.pk}/"
    assert "1 new finding (1 high)" in as_member.get(f"{source}pull-requests/").text
    assert as_member.get(f"{source}?case={case.pk}", follow=True).context["chosen"].case == case
    assert case.title not in as_member.get(source).text


@pytest.mark.parametrize("status", [404, 302])
def test_a_write_that_a_proxy_turns_away_is_shown_and_kept(stand_in, as_member, status):
    head = stand_in.push({VIEWS: FLAWED})
    poll()
    stand_in.outage = status, "No such service"
    send()
    assert "No such service" in as_member.get(f"/sources/{stand_in.hosted.pk}/pull-requests/").text
    stand_in.outage = None
    send()
    assert (stand_in.statuses, len(stand_in.comments)) == ({head: "pending"}, 1)


def test_an_outage_or_a_lost_answer_neither_loses_nor_doubles_a_comment(stand_in):
    stand_in.push({VIEWS: SAFE + "\n"})
    poll()
    stand_in.outage = 503, "Down"
    send()
    stand_in.outage, newer = None, stand_in.push({VIEWS: FLAWED})
    poll()
    drive(Run.objects.get(status="queued"))
    stand_in.lost_answers = {"comments": 502, "reviews": 502}
    for _ in range(3):
        send()
    assert not (stand_in.lost_answers or Delivery.objects.filter(done_at=None))

    # As if its worker had died before recording that the older head's write was done.
    Delivery.objects.filter(pk=Delivery.objects.first().pk).update(done_at=None)
    send()
    assert f"`{newer[:10]}`: 1 new finding" in stand_in.comment
    assert (stand_in.statuses[newer], len(stand_in.line_comments)) == ("failure", 1)


@pytest.mark.slow
def test_details_stay_off_a_public_repository_and_are_masked_and_inert(stand_in, model):
    secret, loud = "Zq8vT2mXw4Lp9RkY7bNc", "@ada ![x](http://x.example) <b>\n/close"
    said = dict.fromkeys(("title", "description"), f"Uses {secret} {loud}")
    model.worker = lambda prompt: submit(finding(VIEWS, 6, "return eval(request.formula)", **said))
    commit(stand_in.repo, {"settings.py": f'DB_PASSWORD = "{secret}"\n'})
    stand_in.push({VIEWS: FLAWED})
    poll()
    stand_in.is_private = False
    work()
    assert "1 new finding (1 high)" in stand_in.comment
    assert not ("Uses" in stand_in.comment or VIEWS in stand_in.comment or stand_in.line_comments)

    HostedRepository.objects.update(details_in_public=True)
    send()
    for text in (stand_in.comment, stand_in.line_comments[0]["body"]):
        assert "Uses" in text
        assert not [part for part in (secret, "@ada", "![", "<b>", "\n/", "://x") if part in text]


@pytest.mark.slow
def test_a_missed_finding_stands_while_its_quoted_lines_remain(stand_in, model):
    stand_in.push({VIEWS: FLAWED})
    work()
    model.worker = lambda prompt: submit(status="Read it all.")
    edited = stand_in.push({VIEWS: "# Views.\n" * 9 + FLAWED})
    work()
    assert (stand_in.statuses[edited], "app/views.py:15" in stand_in.comment) == ("failure", True)
    assert len(stand_in.line_comments) == 1
    mended = stand_in.push({VIEWS: MENDED})
    work()
    assert stand_in.statuses[mended] == "success"
