"""Calling the API as a user."""

from django.test import Client

from runs.models import ApiToken


def bearer(user):
    return {"Authorization": f"Bearer {ApiToken.issue(user, 'test')}"}


def with_token(user):
    return Client(headers=bearer(user))
