import re

import pytest
from django.contrib.auth import get_user
from django.contrib.messages import get_messages
from typer.testing import CliRunner

from runs.errors import InputError
from runs.models import AllowedPlace, User
from swarmweb.cli import users


def test_a_new_user_gets_a_link_that_leads_to_choosing_a_password(as_admin, client):
    page = as_admin.post("/users/", {"username": " kim ", "role": "viewer"}, follow=True).text
    link = re.search(r"http://testserver/sign-in/[\w-]+/", page)[0]
    assert client.post(link).url == "/password/"
    assert (get_user(client).username, get_user(client).role) == ("kim", "viewer")


@pytest.mark.parametrize(("name", "cause"), [("ADA", "already a user"), ("a b", "valid username")])
def test_a_bad_name_is_refused(as_admin, name, cause):
    assert cause in as_admin.post("/users/", {"username": name, "role": "viewer"}).text
    assert User.objects.count() == 1


@pytest.mark.parametrize("change", [{"role": "member", "is_active": "on"}, {"role": "admin"}])
def test_the_last_admin_cannot_be_lost(as_admin, admin, member, change):
    url = f"/users/{admin.pk}/access/"
    assert "only admin" in as_admin.post(url, change, follow=True).text
    assert User.objects.get(pk=admin.pk).is_admin

    as_admin.post(f"/users/{member.pk}/access/", {"role": "admin", "is_active": "on"})
    as_admin.post(url, change)
    assert not User.objects.get(pk=admin.pk).is_admin


def test_a_deactivated_user_is_signed_out_at_once(as_admin, as_member, member):
    as_admin.post(f"/users/{member.pk}/access/", {"role": "member"})
    assert as_member.get("/password/").url.startswith("/sign-in/")


def test_places_are_added_and_removed(as_admin):
    as_admin.post("/users/places/", {"location": "https://GitHub.com/Acme/"})
    place = AllowedPlace.objects.get(kind="host", location="github.com/acme")
    assert "not a folder" in as_admin.post("/users/places/", {"location": "/no/such"}).text
    as_admin.post(f"/users/places/{place.pk}/remove/")
    assert not AllowedPlace.objects.exists()


def test_the_command_adds_a_user_sets_a_password_and_prints_links(client, db):
    command = CliRunner()
    added = command.invoke(users.app, ["add", "kim", "--role", "admin"])
    assert client.post(added.output.strip()).url == "/"

    weak = command.invoke(users.app, ["password", "kim"], input="abc\nabc\n")
    assert isinstance(weak.exception, InputError)
    command.invoke(users.app, ["password", "kim"], input="a long phrase\n" * 2)
    assert User.objects.get(username="kim").check_password("a long phrase")

    client.logout()
    client.post(command.invoke(users.app, ["link"]).output.strip())
    assert get_user(client).username == "kim"


def test_a_new_secret_is_not_readable_in_the_messages_cookie(as_admin):
    made = as_admin.post("/users/", {"username": "kim", "role": "viewer"})
    carried = " ".join(map(str, get_messages(made.wsgi_request)))
    link = re.search(r"http://testserver/sign-in/[\w-]+/", as_admin.get(made.url).text)[0]
    assert ("kim" in carried, link in carried) == (True, False)
