"""Changes to accounts, shared by the pages and the command."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from runs.errors import InputError
from runs.models import SignInAttempt, User, UserRole
from runs.site_address import site_address

SIGN_IN_ATTEMPTS = 5
SIGN_IN_WINDOW = timedelta(minutes=10)


def add_user(name: str, role: str) -> User:
    """A new user has no password. They sign in by a link, and choose one."""
    user = User(username=name.strip(), role=role)
    user.set_unusable_password()
    if User.objects.filter(username__iexact=user.username).exists():
        raise InputError(f"There is already a user named {user}. Choose another name.", "username")
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages), "username") from error
    user.save()
    return user


def find_user(name: str) -> User:
    user = User.objects.filter(username__iexact=name.strip()).first()
    if user is None:
        raise InputError(f"There is no user named {name!r}. `swarmweb users add` makes one.")
    return user


def first_admin() -> User:
    """The oldest admin. Whoever can run the command owns the site, so make one if there is none."""
    admin = User.objects.filter(role=UserRole.ADMIN, is_active=True).order_by("pk").first()
    if admin:
        return admin
    if User.objects.filter(username__iexact="admin").exists():
        raise InputError("No user is an admin. Run `swarmweb users add NAME --role admin`.")
    return add_user("admin", UserRole.ADMIN)


@transaction.atomic
def change_access(user: User, *, role: str, is_active: bool) -> None:
    # Locked, so that two admins cannot each remove the other.
    admins = list(User.objects.select_for_update().filter(role=UserRole.ADMIN, is_active=True))
    if admins == [user] and not (role == UserRole.ADMIN and is_active):
        raise InputError(f"{user} is the only admin. Make someone else an admin first.")
    account = User.objects.filter(pk=user.pk)
    # On the way back in too: release 1.0.0 deactivated users and left these in place.
    if not (is_active and account.filter(is_active=True).exists()):
        sign_out_everywhere(user)
    account.update(role=role, is_active=is_active)


def revoke_tokens(user: User) -> None:
    """Those for the API, and that of a sign-in link which is still unused."""
    user.api_tokens.all().delete()
    User.objects.filter(pk=user.pk).update(link_digest="")


def sign_out_everywhere(user: User) -> None:
    revoke_tokens(user)
    live = Session.objects.filter(expire_date__gt=timezone.now())
    theirs = [s.pk for s in live if s.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()


@transaction.atomic
def set_password(user: User, password: str) -> None:
    """A reset by whoever owns the site. Django ends the sessions of the old password."""
    if user.uses_sso and settings.OIDC:
        raise InputError(
            f"{user} uses single sign-on, and has no password here. "
            "`swarmweb users link` lets them in once."
        )
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
    user.set_password(password)
    user.sso_identity = None  # a site that has left its provider takes the account over
    user.save(update_fields=["password", "sso_identity"])
    revoke_tokens(user)
    forget_attempts(user.username)


def sign_in_link(user: User, site: str = "") -> str:
    if not user.is_active:
        raise InputError(f"{user} is deactivated. Activate them on the Users page first.")
    site = site or site_address()
    # Not reverse(): that would load every view into a command.
    return f"{site}/sign-in/{user.issue_link_token()}/"


def admit_attempt(username: str) -> bool:
    """Count a try at a password before it is checked, so that tries in parallel count too."""
    SignInAttempt.objects.filter(made_at__lt=timezone.now() - SIGN_IN_WINDOW).delete()
    digest = _digest(username)
    attempt = SignInAttempt.objects.create(username_digest=digest)
    if SignInAttempt.objects.filter(username_digest=digest).count() <= SIGN_IN_ATTEMPTS:
        return True
    attempt.delete()  # a refused try must not make the wait longer
    return False


def forget_attempts(username: str) -> None:
    SignInAttempt.objects.filter(username_digest=_digest(username)).delete()


def _digest(username: str) -> str:
    return salted_hmac("swarmweb.sign-in", username.casefold(), algorithm="sha256").hexdigest()
