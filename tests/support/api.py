"""Calling the API as a user."""

import re

from django.test import Client

from runs.models import ApiToken


def bearer(user):
    return {"Authorization": f"Bearer {ApiToken.issue(user, 'test')}"}


def secret_on(page):
    """What a page shows once, such as a new token."""
    return re.findall(r'id="secret-\d">([^<]+)', page)


def with_token(user):
    return Client(headers=bearer(user))
