"""A user of each role, and a test client signed in as each. `client` is a stranger."""

import pytest
from django.test import Client

import swarmweb.celery  # noqa: F401  (wake-ups go to the scratch home's broker)
from runs.models import User

PASSWORD = "correct horse battery"


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def user_named(name):
    return User.objects.get_or_create(username=name, defaults={"role": "admin"})[0]


@pytest.fixture
def admin(django_user_model):
    return django_user_model.objects.create_user("ada", password=PASSWORD, role="admin")


@pytest.fixture
def member(django_user_model):
    return django_user_model.objects.create_user("max", password=PASSWORD, role="member")


@pytest.fixture
def viewer(django_user_model):
    return django_user_model.objects.create_user("vera", password=PASSWORD, role="viewer")


@pytest.fixture
def as_admin(admin):
    return signed_in(admin)


@pytest.fixture
def as_member(member):
    return signed_in(member)


@pytest.fixture
def as_viewer(viewer):
    return signed_in(viewer)
