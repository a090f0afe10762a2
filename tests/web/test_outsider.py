"""Every route in the URL table, tried by a member who is not let into a restricted source.

A new route is walked with no change here if its id is a run's or, under /sources/, a source's.
Otherwise add its id to `by_route` in `world`, or its prefix to SITE_WIDE. Give a form that would
change something to `bodies`, and put a marker in any new row that belongs to a source.
"""

import json
import re
from types import SimpleNamespace

import pytest
from asgiref.sync import async_to_sync
from django.apps import apps
from django.urls import reverse

from runs.accounts.access import set_access
from runs.accounts.launch_policy import allow
from runs.cases import triage
from runs.fleet import members
from runs.fleet.served_agent import served_options
from runs.models import CatalogEntry, Memory, Provider, Publication, Run, Source, UserRole
from runs.web.consumers import websocket_urlpatterns
from swarmweb.asgi import application
from tests.support.api import with_token
from tests.support.picked import hosted_at, waiting_review
from tests.support.teams import TeamModel, use
from tests.web.test_access import (
    API_ROLES,
    CLOSED,
    PAGE_ROLES,
    connects,
    cookie_of,
    walk,
)

# What gives away the source, its code, its findings, its teams' work or its fleet member.
MARKERS = re.compile(r"shop|views\.py|Code injection|test-model|Which colour|beehive")
# The ids and names under these are of things that belong to the whole site.
SITE_WIDE = (
    "/briefs/",
    "/fleet/",
    "/providers/",
    "/tokens/",
    "/users/",
    "/groups/",
    "/channels/",
    "/hosts/",
)
# These change with any request.
BOOKKEEPING = {"Submission", "ApiToken", "User"}


@pytest.fixture
def world(audit, endpoint, admin, member, run_options, repo):
    """A restricted source with one of everything that can belong to it."""
    swarm = audit(user=admin)
    source, finding = swarm.source, swarm.findings.get(path="app/views.py")
    decision = {"state": "confirmed", "assignee": member}
    batch = triage.decide(admin, {finding.case_id: 0}, decision, "A beehive, @max.")
    endpoint.script = TeamModel()
    endpoint.script.turns = {"lead": [use("ask", question="Which colour?", target="human")]}
    team = audit(user=admin, agent="lead", task="Ask.")
    Run.objects.filter(pk=team.pk).update(fixing=finding.case)
    memory = Memory.objects.create(team="writing", source=source, text="A beehive.")
    CatalogEntry.objects.create(
        kind="team", name="beehive", source=source, fields={"stages": ["planner"]}
    )
    members.add("beehive-keeper", served_options(run_options | {"agent": "planner"}))
    review = waiting_review(hosted_at(source), title="A beehive")
    Source.objects.update(notes="A beehive.", never_send="beehive/")
    Provider.objects.create(name="ours", base_url=endpoint.url, api="chat")
    allow(str(repo.parent))
    set_access(source, admin, restricted=True)

    by_route = {
        "memory": memory.pk,
        "review_decide": review.pk,
        "answer": team.questions.get().pk,
        "sighting": finding.sightings.get().pk,
        "verify_again": finding.sightings.first().pk,
        "case_recheck": finding.case_id,
        "run_changes": team.pk,
        "run_pull_request": team.pk,
        "publication": Publication.objects.create(case=finding.case, kind="issue").pk,
    }
    by_parameter = {
        "run_id": swarm.pk,
        "source_id": source.pk,
        "agent_id": swarm.agents.first().pk,
        "case_id": finding.case_id,
        "batch": batch,
        "name": "report.md",
        "node": "root",
    }
    bodies = {
        "triage": {"cases": json.dumps({finding.case_id: 1}), "state": "fixed", "comment": "Mine."},
        "memory": {"seen": "A beehive.", "clear": "1"},
        "answer": {"answer": "Blue."},
        "decide": {"version": 1, "state": "fixed"},
    }

    def address(url, route):
        by_prefix = {"runs": swarm.pk, "sources": source.pk, "cases": finding.case_id}
        ids = by_parameter | {"pk": by_route.get(route.name, by_prefix.get(url.split("/")[1]))}
        given = {key: ids.get(key) for key in route.pattern.converters}
        assert all(given.values()), f"Say which id {url} takes, or add it to SITE_WIDE."
        return reverse(f"api:{route.name}" if url.startswith("/api/") else route.name, kwargs=given)

    # Every page that names nothing in its path is also asked with each of these.
    queries = [
        f"source={source.pk}",
        f"again={swarm.pk}",
        f"fix={finding.pk}",
        f"case={finding.case_id}",
        f"run={team.pk}&a={swarm.pk}&b={swarm.pk}&q=injection",
    ]
    return SimpleNamespace(swarm=swarm, address=address, bodies=bodies, queries=queries)


def requests_of(world):
    """Each is (method, address, the route's name, whether its path names the source's own)."""
    for url, route in CLOSED:
        names_one = bool(route.pattern.converters)
        if route.name == "sign-out" or (names_one and url.startswith(SITE_WIDE)):
            continue
        address = world.address(url, route)
        # One API address may have several operations under one name.
        for method in ("GET", "POST", *(("PATCH", "DELETE") if route.name in API_ROLES else ())):
            yield method, address, route.name, names_one
        if not names_one:
            yield from (("GET", f"{address}?{q}", route.name, False) for q in world.queries)


def stored_state():
    tables = apps.get_app_config("runs").get_models(include_auto_created=True)
    return {t.__name__: list(t.objects.values()) for t in tables if t.__name__ not in BOOKKEEPING}


@pytest.mark.slow
def test_no_route_shows_or_changes_a_restricted_source(world, admin, member, as_member):
    api, requests = with_token(member), list(requests_of(world))

    def ask(method, url, name):
        body = world.bodies.get(name, {})
        if name in API_ROLES:
            return api.generic(method, url, json.dumps(body), "application/json")
        return as_member.get(url) if method == "GET" else as_member.post(url, body)

    before = stored_state()
    for method, url, name, names_one in requests:
        response = ask(method, url, name)
        assert response.status_code < 500, (method, url)
        assert not MARKERS.findall(f"{response.text} {response.headers}"), (method, url)
        if PAGE_ROLES.get(name) == UserRole.ADMIN:
            assert response.status_code == 403, (method, url)
        # Undoing a batch that cannot be seen undoes nothing, like one that never was.
        elif names_one and name != "triage_undo":
            assert response.status_code in (404, 405), (method, url)
    assert stored_state() == before

    # Once let in, the same user finds that the ids were real, and that the markers do show.
    set_access(world.swarm.source, admin, users=[member.username])
    for method, url, name, names_one in requests:
        if method == "GET" and names_one:
            assert ask(method, url, name).status_code != 404, url
    for method, url, name, _ in requests:
        if method == "POST" and name in ("case_issue", "run_pull_request", "review_decide"):
            assert ask(method, url, name).status_code == 302, url
    for name in ("runs", "sources", "costs", "catalog", "launch", "inbox", "compare", "fleet"):
        assert MARKERS.search(as_member.get(reverse(name), follow=True).text), name


def test_no_socket_opens_on_a_restricted_source(audit, admin, as_member):
    run = audit()

    def opened():
        urls = [url.replace("999999", str(run.pk)) for url, _ in walk(websocket_urlpatterns)]
        origin, cookie = "http://localhost:8000", cookie_of(as_member)
        return {async_to_sync(connects)(application, url, origin, cookie) for url in urls}

    assert opened() == {True}
    set_access(run.source, admin, restricted=True)
    assert opened() == {False}
