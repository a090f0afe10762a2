"""A user of each role, and a test client signed in as each. `client` is a stranger."""

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.db.models.signals import post_migrate
from django.test import Client

from runs.models import User

PASSWORD = "correct horse battery"


def pytest_configure():
    # Django would make them again after each test, and Swarmweb's roles do not use them.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)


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
