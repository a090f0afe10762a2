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
from tests.support.site import signed_in

OPEN = {"health", "sign-in", "sign-in-link", "openapi-json"}
LEAST_ROLE = {"/users/": UserRole.ADMIN, "/providers/": UserRole.ADMIN, "/launch/": UserRole.MEMBER}
# A viewer may post to these, since they change only the viewer's own account.
OWN_ACCOUNT = {"sign-out", "password", "tokens", "token_revoke"}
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


def role_of(route):
    return getattr(route.callback, "required_role", None)


def test_a_stranger_is_turned_away_from_every_route(client, db):
    assert len(CLOSED) > 10
    for url, route in CLOSED:
        for method in METHODS:
            response = client.generic(method, url)
            if getattr(route.callback, "login_required", True):
                assert response.status_code == 302, (method, url)
                assert response.url.startswith("/sign-in/"), (method, url)
            else:
                assert response.status_code in (401, 405), (method, url)


@pytest.mark.parametrize("role", UserRole.values)
def test_each_role_gets_into_the_routes_that_it_should_and_no_others(role, django_user_model):
    user = django_user_model.objects.create_user("someone", role=role)
    client = signed_in(user)
    for url, route in CLOSED:
        if route.name == "sign-out":
            continue
        allowed = user.has_role(role_of(route) or UserRole.VIEWER)
        for method in ("GET", "POST"):
            status = client.generic(method, url).status_code
            assert (status != 403) == allowed, (method, url, status)
            assert status < 500, (method, url)


def test_the_privileged_areas_ask_for_their_role():
    for prefix, role in LEAST_ROLE.items():
        assert {role_of(route) for url, route in PAGES if url.startswith(prefix)} == {role}


def test_a_route_that_names_no_role_is_not_an_action(as_viewer):
    for url, route in CLOSED:
        has_own_gate = not getattr(route.callback, "login_required", True)
        if role_of(route) or route.name in OWN_ACCOUNT or has_own_gate:
            continue
        assert as_viewer.get(url).status_code != 405, f"{url} takes only POST: add @requires"
        with CaptureQueriesContext(connection) as queries:
            as_viewer.post(url)
        writes = [q["sql"] for q in queries if q["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
        assert writes == [], url


def test_a_post_without_the_csrf_token_is_refused_everywhere(admin):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin)
    for url, _ in CLOSED:
        assert client.post(url).status_code in (401, 403, 405), url


def test_htmx_is_sent_to_sign_in_and_then_back_to_the_whole_page(client, db):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/providers/"}
    response = client.post("/providers/1/test/", headers=headers)
    assert response.headers["HX-Redirect"] == "/sign-in/?next=/providers/"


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
    name = settings.SESSION_COOKIE_NAME
    cookie = f"{name}={as_admin.cookies[name].value}"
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
