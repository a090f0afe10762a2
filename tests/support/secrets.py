"""Made-up secrets. They are built as a test runs, so that no scanner finds one in this source."""

import base64
import string
import textwrap
import zlib

ALPHABET = string.digits + string.ascii_uppercase + string.ascii_lowercase


def letters(rng, length):
    """Random, and surely not a word."""
    return "q7" + "".join(rng.choices(ALPHABET, k=length - 4)) + "3Z"


def token(rng, is_github):
    if not is_github:
        return "sk_" + "live_" + letters(rng, 24)
    body = letters(rng, 30)
    checksum = zlib.crc32(body.encode())
    return "gh" + "p_" + body + "".join(ALPHABET[checksum // 62**n % 62] for n in range(5, -1, -1))


def private_key(rng):
    body = textwrap.wrap(base64.b64encode(rng.randbytes(241)).decode(), 64)
    return "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----", ""])
