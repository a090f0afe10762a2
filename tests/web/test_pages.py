import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.models import Blob, Case, Run
from tests.support.repos import commit


@pytest.mark.slow
def test_the_run_pages_queries_do_not_grow_with_its_agents(audit, repo, as_viewer):
    def queries(run):
        with CaptureQueriesContext(connection) as made:
            assert as_viewer.get(run.get_absolute_url()).status_code == 200
        return len(made)

    few = queries(audit())
    commit(repo, {"app/many.py": "".join(f"eval(value_{n})\n" for n in range(20))})
    assert queries(audit()) == few


def test_the_launcher_keeps_what_was_typed_and_puts_the_error_by_its_field(as_admin):
    typed = {"path": "/no/such/folder", "provider": "offline", "focus": "The login"}
    form = as_admin.post("/launch/", typed).context["form"]
    assert "is not a folder" in form.errors["path"][0]
    assert form["focus"].value() == "The login"


def test_run_again_refills_the_form(audit, as_admin, repo):
    form = as_admin.get(f"/launch/?again={audit(exclude=['jobs/']).pk}").context["form"]
    assert (form["path"].value(), form["exclude"].value()) == (str(repo), "jobs/")


def test_only_a_click_on_this_site_plans_as_the_launcher_loads(audit, as_admin):
    def plans(query, site):
        page = as_admin.get(f"/launch/?{query}", headers={"Sec-Fetch-Site": site})
        return 'hx-trigger="load' in page.text

    again = f"again={audit().pk}"
    assert plans(again, "same-origin")
    assert not plans(again, "cross-site")
    for query in ("path=/srv", "repo=a/b", "url=https://a.example", f"{again}&diff=main"):
        assert not plans(query, "same-origin"), query


def test_filters_count_what_choosing_them_would_leave(audit, as_viewer):
    run = audit()
    for url in (f"/runs/{run.pk}/findings/", f"/sources/{run.source_id}/"):
        context = as_viewer.get(url, {"folder": "jobs/", "group": "persona"}).context
        facets = {facet.name: facet.counts for facet in context["facets"]}
        assert [row.path for _, row in context["rows"]] == ["jobs/queue.py"]
        assert (facets["folder"], facets["severity"]) == (
            [("app/", 1), ("jobs/", 1)],
            [("high", 1)],
        )
        assert len(as_viewer.get(url, {"q": "job.body"}).context["rows"]) == 1


def test_the_costs_page_agrees_with_the_endpoints_bill(audit, endpoint, as_viewer):
    audit()
    for table in as_viewer.get("/costs/").context["tables"]:
        [(_, spent)] = table["rows"]
        assert round(spent.cost * 10**6) == endpoint.input_tokens + 2 * endpoint.output_tokens


def test_deleting_a_run_frees_only_what_it_alone_used(audit, as_member):
    first, second = audit(), audit()
    as_member.post(f"/runs/{first.pk}/delete/")
    assert (Run.objects.get(), Blob.objects.count()) == (second, 4)
    as_member.post(f"/runs/{second.pk}/delete/")
    assert (Blob.objects.count(), Case.objects.count()) == (0, 3)


@pytest.mark.slow
def test_two_runs_are_compared_by_their_cases(audit, repo, as_viewer):
    first = audit()
    commit(repo, {"jobs/queue.py": None, "app/new.py": "eval(fresh)\n"})
    groups = as_viewer.get("/runs/compare/", {"a": first.pk, "b": audit().pk}).context["groups"]
    files = [[row.item["file"] for row in rows] for rows in groups.values()]
    assert files == [["jobs/queue.py"], ["app/new.py"], [], ["app/views.py"], ["app/maths.py"]]
