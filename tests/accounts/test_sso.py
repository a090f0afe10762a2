"""What the provider's claims do to accounts."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from runs.accounts import sso, users
from runs.errors import InputError
from runs.models import ApiToken, User

pytestmark = pytest.mark.django_db

ROLES = {"viewer": ["staff"], "member": ["dev"], "admin": ["security"]}
PASSWORD = "a long enough phrase"


def admit(*groups, issuer="https://id.test", claim="groups", roles=ROLES, **claims):
    usual = {"sub": "1", "preferred_username": "ada", "groups": list(groups)}
    return sso.admit(issuer, usual | claims, claim, roles)


def access(user):
    user.refresh_from_db()
    return user.role, sorted(group.name for group in user.groups.all())


def browser_of(user):
    client = Client()
    client.post(users.sign_in_link(user, site="http://testserver"))
    return client


def test_each_sign_in_sets_the_role_and_groups():
    users.first_admin()
    ada = admit("staff", "security", "chess")
    assert access(ada) == ("admin", ["chess", "security", "staff"])
    assert admit("dev", preferred_username="renamed") == ada
    assert access(ada) == ("member", ["dev"])


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("groups", {"groups": "dev"}),
        ("groups", {"groups": ["dev", "dev", 7, None, "", "a\0b", "x" * 151]}),
        ("realm.roles", {"realm": {"roles": ["dev"]}}),
        ("https://acme.test/groups", {"https://acme.test/groups": ["dev"]}),
    ],
)
def test_the_forms_of_a_claim(claim, claims):
    assert access(admit(claim=claim, **claims)) == ("member", ["dev"])


def test_no_group_means_no_account_unless_everyone_is_let_in():
    with pytest.raises(InputError, match="no group"):
        admit("chess", "*")
    assert not User.objects.exists()
    assert admit(groups=None, roles=ROLES | {"viewer": ["*"]}).role == "viewer"


def test_a_name_or_address_takes_no_account_over():
    local = User.objects.create_user("Ada", "ada@acme.test", PASSWORD, role="admin")
    assert admit("dev", email="ada@acme.test", email_verified=True).username == "ada-2"
    assert admit("dev", issuer="https://other.test").username == "ada-3"
    assert admit("dev", sub="2", preferred_username="<Bo Ek>").username == "Bo-Ek"
    assert admit("dev", sub="3", preferred_username=None).username == "user"
    assert access(local) == ("admin", [])
    assert local.check_password(PASSWORD) and not local.uses_sso


def test_a_deactivated_account_stays_out():
    users.change_access(admit("dev"), role="member", is_active=False)
    with pytest.raises(InputError, match="deactivated"):
        admit("security")
    assert not User.objects.get().is_active


def test_the_only_admin_stays_one_but_can_be_refused():
    ada = admit("security")
    assert admit("dev").is_admin
    with pytest.raises(InputError, match="no group"):
        admit()
    assert users.first_admin() == ada


def test_a_refusal_ends_sessions_and_tokens():
    ada = admit("dev")
    client, token = browser_of(ada), ApiToken.issue(ada, "ci")
    assert client.get("/password/").status_code == 200
    with pytest.raises(InputError):
        admit()
    assert client.get("/password/").url.startswith("/sign-in/")
    assert ApiToken.holder_of(token) is None
    assert access(ada) == ("viewer", [])


def test_tokens_rest_on_a_recent_sign_in():
    ada = admit("dev")
    token = ApiToken.issue(ada, "ci")
    User.objects.update(sso_confirmed_at=timezone.now() - timedelta(days=31))
    assert ApiToken.holder_of(token) is None
    admit("dev")
    assert ApiToken.holder_of(token) == ada


def test_a_link_gives_a_short_session_and_no_password():
    client = browser_of(admit("dev"))
    assert client.session.get_expiry_date() <= timezone.now() + timedelta(hours=12)
    answer = client.post("/password/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert answer.status_code == 403
    assert not User.objects.get().has_usable_password()


def test_the_command_sets_a_password_only_once_the_provider_is_gone(settings):
    ada = admit("dev")
    settings.OIDC = object()
    with pytest.raises(InputError, match="single sign-on"):
        users.set_password(ada, PASSWORD)
    settings.OIDC = None
    users.set_password(ada, PASSWORD)
    ada.refresh_from_db()
    assert ada.check_password(PASSWORD) and not ada.uses_sso
