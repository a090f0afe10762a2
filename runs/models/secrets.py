"""Encryption at rest, under a key that derives from the site's secret."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from runs.errors import InputError


def encrypt(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    try:
        return _cipher().decrypt(token).decode()
    except InvalidToken as error:
        raise InputError(
            "A stored key was encrypted under another secret. Give every machine the same "
            "SWARMWEB_SECRET_KEY, or enter the key again."
        ) from error


def _cipher() -> Fernet:
    key = salted_hmac("swarmweb.secrets", "encryption at rest", algorithm="sha256").digest()
    return Fernet(urlsafe_b64encode(key))
