from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.db.models import F
from django.test import Client
from django.utils import timezone

from runs.accounts import users
from runs.models import ApiToken, SignInAttempt, User
from tests.support.site import PASSWORD

NEW = {"new_password1": "a new long phrase", "new_password2": "a new long phrase"}


def sign_in(client, password, name="max", **extra):
    return client.post("/sign-in/", {"username": name, "password": password, **extra})


def test_a_password_signs_in_and_signing_out_ends_it(client, member):
    assert sign_in(client, PASSWORD, next="/password/").url == "/password/"
    assert get_user(client) == member
    client.post("/sign-out/")
    assert get_user(client).is_anonymous


def test_signing_in_never_leads_to_another_site(client, member):
    assert sign_in(client, PASSWORD, next="https://elsewhere.example/").url == "/"


def test_wrong_passwords_stop_even_the_right_one_for_a_while(client, member, viewer):
    for _ in range(users.SIGN_IN_ATTEMPTS):
        sign_in(client, "wrong")
    assert "Too many wrong passwords" in sign_in(client, PASSWORD).text
    assert get_user(client).is_anonymous
    assert sign_in(Client(), PASSWORD, name="vera").status_code == 302

    SignInAttempt.objects.update(made_at=F("made_at") - users.SIGN_IN_WINDOW)
    sign_in(client, PASSWORD)
    assert get_user(client) == member


def test_right_passwords_are_not_counted(member):
    for _ in range(users.SIGN_IN_ATTEMPTS + 1):
        assert sign_in(Client(), PASSWORD).status_code == 302


def test_a_link_works_once(client, admin):
    link = users.sign_in_link(admin, "http://testserver")
    assert client.post(link).url == "/"
    assert get_user(client) == admin
    latecomer = Client()
    assert "used already" in latecomer.get(link, follow=True).text
    assert get_user(latecomer).is_anonymous


@pytest.mark.parametrize(
    "spoil",
    [
        lambda user: User.objects.update(link_expires_at=F("link_expires_at") - timedelta(hours=1)),
        lambda user: User.objects.update(is_active=False),
        lambda user: user.issue_link_token(),
    ],
    ids=["expired", "deactivated", "replaced"],
)
def test_a_spoiled_link_does_not_work(client, member, spoil):
    link = users.sign_in_link(member, "http://testserver")
    spoil(member)
    assert client.post(link).url == "/sign-in/"


def test_changing_a_password_needs_the_old_one(as_member, member):
    assert as_member.post("/password/", NEW).status_code == 200
    assert as_member.post("/password/", NEW | {"old_password": PASSWORD}).status_code == 302
    assert get_user(as_member).check_password(NEW["new_password1"])


def test_a_link_replaces_a_forgotten_password_and_ends_other_sessions(client, as_member, member):
    client.post(users.sign_in_link(member, "http://testserver"))
    assert client.post("/password/", NEW).status_code == 302
    assert get_user(client).check_password(NEW["new_password1"])
    assert get_user(as_member).is_anonymous


@pytest.mark.parametrize("is_late", [True, False], ids=["late", "a second time"])
def test_a_link_stands_in_for_the_old_password_briefly_and_once(
    is_late, client, member, monkeypatch
):
    client.post(users.sign_in_link(member, "http://testserver"))
    if is_late:
        later = timezone.now() + timedelta(minutes=16)
        monkeypatch.setattr(timezone, "now", lambda: later)
    else:
        assert client.post("/password/", NEW).status_code == 302
    assert "old_password" in client.post("/password/", NEW).text


def test_guesses_at_the_old_password_are_limited(as_member, member):
    for _ in range(users.SIGN_IN_ATTEMPTS):
        as_member.post("/password/", NEW | {"old_password": "wrong"})
    right = NEW | {"old_password": PASSWORD}
    assert "Too many wrong passwords" in as_member.post("/password/", right).text
    SignInAttempt.objects.update(made_at=F("made_at") - users.SIGN_IN_WINDOW)
    assert as_member.post("/password/", right).status_code == 302


def test_a_link_outlives_a_preview_and_a_change_of_role(client, member):
    link = users.sign_in_link(member, "http://testserver")
    preview = Client(enforce_csrf_checks=True)
    assert [preview.get(link).status_code, preview.head(link).status_code] == [200, 200]
    assert preview.post(link).status_code == 403
    assert get_user(preview).is_anonymous
    users.change_access(member, role="viewer", is_active=True)
    client.post(link)
    assert get_user(client) == member


@pytest.mark.parametrize("is_from_1_0", [False, True])
def test_reactivating_revives_nothing(is_from_1_0, client, as_member, member, as_viewer, viewer):
    token, others = (ApiToken.issue(user, "ci") for user in (member, viewer))
    link = users.sign_in_link(member, "http://testserver")
    if is_from_1_0:
        User.objects.filter(pk=member.pk).update(is_active=False)
    else:
        users.change_access(member, role="member", is_active=False)
    users.change_access(member, role="member", is_active=True)
    client.post(link)
    assert get_user(as_member).is_anonymous
    assert get_user(client).is_anonymous
    assert ApiToken.holder_of(token) is None
    assert get_user(as_viewer) == ApiToken.holder_of(others) == viewer


@pytest.mark.parametrize("way", ["command", "link", "old password"])
def test_a_reset_revokes_tokens_and_a_change_keeps_them(way, client, as_member, member):
    token = ApiToken.issue(member, "ci")
    link = users.sign_in_link(member, "http://testserver")
    if way == "command":
        users.set_password(member, NEW["new_password1"])
        assert client.post(link).url == "/sign-in/"
    elif way == "link":
        client.post(link)
        client.post("/password/", NEW)
    else:
        as_member.post("/password/", NEW | {"old_password": PASSWORD})
    assert User.objects.get().check_password(NEW["new_password1"])
    assert ApiToken.holder_of(token) == (member if way == "old password" else None)
