from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest

from runs.models.secrets import encrypt


def show_once(request: HttpRequest, explanation: str, secret: str) -> None:
    """Put a new secret on the next page, with a button to copy it. A reload does not show it."""
    messages.success(request, explanation)
    # Messages travel in a cookie that is only signed.
    messages.add_message(request, settings.SECRET_MESSAGE_LEVEL, encrypt(secret))
