"""Every route and socket that exists, tried by a stranger and by each role."""

import re
import uuid

import pytest
from channels.testing import WebsocketCommunicator
from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver

from runs.models import UserRole
from runs.web.consumers import websocket_urlpatterns
from swarmweb.asgi import application
from swarmweb.middleware import SocketAuthMiddleware
from tests.support.api import with_token
from tests.support.site import signed_in

OPEN = {"health", "sign-in", "sign-in-link", "openapi-json", "host_webhook"}
# The least role for every other route, by its name. The API's take a token in place of a session.
PAGE_NAMES = {
    UserRole.VIEWER: """
        sign-out password tokens token_revoke api-root
        overview
        runs run agent run_timeline run_costs run_report run_download run_changes run_coverage
        run_branches
        run_sent run_findings compare costs inbox sources source_findings sighting
        settings
        findings
        inbox_clear
        publication
        briefs brief_export catalog catalog_export fleet
    """,
    UserRole.MEMBER: """
        source_add source_settings source_remove
        launch_findings
        launch launch_plan run_pause run_resume run_cancel run_delete answer
        triage triage_undo verify_again case_recheck source_never_send
        catalog_undo
        case_issue run_pull_request
        source_schedule
        source_pull_requests review_decide
        catalog_change catalog_import catalog_type catalog_team memory run_save_team
    """,
    UserRole.ADMIN: """
        source_access groups group_edit group_delete
        due_dates storage
        hosts host host_add host_test host_secret host_delete host_pick host_unlink
        channels channel_add channel_edit channel_test channel_delete
        catalog_adopt
        limits source_limit
        brief_import brief_copy brief_edit brief_delete fleet_add fleet_change fleet_log
        fleet_edit
        providers provider provider-add provider-delete provider-test provider-models
        override-set override-remove users user-access user-link place-allow place-remove
    """,
}
PAGE_ROLES = {name: role for role, names in PAGE_NAMES.items() for name in names.split()}
API_ROLES = {
    "list_runs": ("GET", UserRole.VIEWER),
    "watch": ("GET", UserRole.VIEWER),
    "list_findings": ("GET", UserRole.VIEWER),
    "list_cases": ("GET", UserRole.VIEWER),
    "fetch_output": ("GET", UserRole.VIEWER),
    "start": ("POST", UserRole.MEMBER),
    "pause": ("POST", UserRole.MEMBER),
    "preview_resume": ("POST", UserRole.MEMBER),
    "resume": ("POST", UserRole.MEMBER),
    "cancel": ("POST", UserRole.MEMBER),
    "decide": ("PATCH", UserRole.MEMBER),
    "list_sources": ("GET", UserRole.VIEWER),
    "read_source": ("GET", UserRole.VIEWER),
    "create_source": ("POST", UserRole.MEMBER),
    "update_source": ("PATCH", UserRole.MEMBER),
    "read_limits": ("GET", UserRole.VIEWER),
    "change_limits": ("PATCH", UserRole.ADMIN),
}
RANKS = [UserRole.VIEWER, UserRole.MEMBER, UserRole.ADMIN]
# A viewer may post to these, since they change only the viewer's own account.
OWN_ACCOUNT = {"sign-out", "password", "tokens", "token_revoke", "inbox_clear"}
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


def sample(parameter):
    return str(uuid.UUID(int=1)) if parameter[0].startswith("<uuid:") else "999999"


def walk(patterns, prefix="/"):
    for entry in patterns:
        url = prefix + re.sub(r"<[^>]+>", sample, str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from walk(entry.url_patterns, url)
        else:
            yield url, entry


PAGES = list(walk(get_resolver().url_patterns))
CLOSED = [(url, route) for url, route in PAGES if route.name not in OPEN]


def test_every_route_is_listed_here_once():
    assert sorted(route.name for _, route in PAGES) == sorted([*OPEN, *PAGE_ROLES, *API_ROLES])


def test_a_stranger_is_turned_away_from_every_route(client, db):
    assert len(CLOSED) > 10
    for url, route in CLOSED:
        for method in METHODS:
            response = client.generic(method, url)
            if route.name not in API_ROLES:
                assert response.status_code == 302, (method, url)
                assert response.url.startswith("/sign-in/"), (method, url)
            else:
                assert response.status_code in (401, 405), (method, url)


@pytest.mark.slow
@pytest.mark.parametrize("role", UserRole.values)
def test_each_role_gets_into_the_routes_that_it_should_and_no_others(role, django_user_model):
    user = django_user_model.objects.create_user("someone", role=role)
    client = signed_in(user)
    for url, route in CLOSED:
        if route.name == "sign-out" or route.name in API_ROLES:
            continue
        allowed = RANKS.index(role) >= RANKS.index(PAGE_ROLES[route.name])
        for method in ("GET", "POST"):
            status = client.generic(method, url).status_code
            assert (status != 403) == allowed, (method, url, status)
            assert status < 500, (method, url)


@pytest.mark.parametrize("role", UserRole.values)
def test_each_roles_token_gets_into_the_operations_that_it_should(role, django_user_model):
    client = with_token(django_user_model.objects.create_user("someone", role=role))
    for url, route in CLOSED:
        if route.name in API_ROLES:
            method, least = API_ROLES[route.name]
            status = client.generic(method, url, "{}", "application/json").status_code
            allowed = RANKS.index(role) >= RANKS.index(least)
            assert status in ((200, 400, 404, 422) if allowed else (403,)), (method, url)


@pytest.mark.slow
def test_a_route_that_is_open_to_viewers_is_not_an_action(as_viewer):
    for url, route in CLOSED:
        if PAGE_ROLES.get(route.name) != UserRole.VIEWER or route.name in OWN_ACCOUNT:
            continue
        assert as_viewer.get(url).status_code != 405, f"{url} takes only POST: add @requires"
        with CaptureQueriesContext(connection) as queries:
            as_viewer.post(url)
        writes = [q["sql"] for q in queries if q["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
        assert writes == [], url


@pytest.mark.slow
def test_a_post_without_the_csrf_token_is_refused_everywhere(admin):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin)
    for url, _ in CLOSED:
        assert client.post(url).status_code in (401, 403, 405), url


@pytest.mark.parametrize("header", ["HX-Request", "Idempotency-Key"])
def test_a_script_is_told_that_the_session_has_ended(client, db, header):
    assert client.post("/providers/1/test/", headers={header: "true"}).status_code == 401


def test_health_is_open(client, db):
    assert client.get("/health").json() == {"status": "ok"}


def test_pages_allow_nothing_inline_or_remote(client, db):
    policy = client.get("/sign-in/").headers["Content-Security-Policy"]
    sources = {source for directive in policy.split("; ") for source in directive.split()[1:]}
    assert "default-src 'none'" in policy
    assert sources == {"'self'", "'none'"}


def test_an_unknown_host_is_refused(client, db):
    assert client.get("/sign-in/", headers={"Host": "elsewhere.example"}).status_code == 400


def test_refusals_are_explained_on_a_page(as_viewer):
    assert "needs the admin role" in as_viewer.get("/users/").text
    assert "no such page" in as_viewer.get("/nowhere/").text


def cookie_of(client):
    name = settings.SESSION_COOKIE_NAME
    return f"{name}={client.cookies[name].value}"


async def connects(app, url, origin, cookie=""):
    headers = [(b"host", b"localhost:8000"), (b"cookie", cookie.encode())]
    if origin is not None:
        headers.append((b"origin", origin.encode()))
    socket = WebsocketCommunicator(app, url, headers)
    connected, _ = await socket.connect(timeout=10)
    await socket.disconnect()
    return connected


@pytest.mark.django_db(transaction=True)
async def test_every_socket_refuses_a_stranger_and_other_origins(as_admin):
    cookie = cookie_of(as_admin)
    assert websocket_urlpatterns
    for url, _ in walk(websocket_urlpatterns):
        assert not await connects(application, url, "http://localhost:8000")
        for origin in ("http://localhost:3000", "https://elsewhere.example", "null", None):
            assert not await connects(application, url, origin, cookie), (url, origin)


@pytest.mark.parametrize("origin", ["http://localhost:8000", "https://swarm.example.com"])
async def test_a_socket_from_our_own_page_is_let_through(origin, django_user_model, settings):
    settings.SITE_URL = "https://swarm.example.com"

    async def accept(scope, receive, send):
        await receive()
        await send({"type": "websocket.accept"})

    async def as_a_viewer(scope, receive, send):
        await SocketAuthMiddleware(accept)(scope | {"user": django_user_model()}, receive, send)

    assert await connects(as_a_viewer, "/", origin)
