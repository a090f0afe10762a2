"""What a value looks like, apart from where it stands."""

import re

# Filled in at run time. Hiding it would hide code.
TEMPLATE = re.compile(
    rb"\$\{|\$\([\w ]|#\{|\{\{|\{%|<%|<\?|%\(\w+\)s|\{[\w.\[\]]*\}"
    rb"|^(?:\$[A-Za-z_][A-Za-z_]*\d?|\$\d|%\w+%|%s|<[\w -]+>|!\w+ .*|@\w+/\w+)$"
    rb"|^(?:\$[A-Z_][A-Z\d_]*+|\$[a-z_]++(?:->\w++)*+)++$|^`.*`$"
)
# A generated key, such as Django's or WordPress's, can hold a template's opening by chance.
NOISE = frozenset(b"!@#%^&*+~")
LEAST_NOISY_BYTES = 40
NO_VALUE = re.compile(
    rb"(?i)(?:true|false|yes|no|on|off|null|nil|none|undefined|required|optional|string|str"
    rb"|\W*|x+|\[masked\]|__SECRET_\w+)"
)
# Such as admin, Summer2024! or dev-secret-key.
GUESSABLE = re.compile(rb"(?:[A-Z]?[a-z]{2,14}+[ _.-]?|[A-Z]{2,12}+[ _.-]?){0,5}+\d{0,10}[!?]{0,2}")
# Such as user_id_v2, X-Csrf-Token, sha256Digest or static/app.js.
NAME = re.compile(
    rb"\d?(?:[_./:~ -]*+"
    rb"(?:[A-Z]?[a-z]{2,16}+|[A-Z]{2,16}+|To|I[dfns]|By|O[fnr]|A[st]|Up|(?<![^\W_])v)\d{0,4}+)++[_./:-]*"
)
LEAST_RANDOM_BYTES = 12
LEAST_DISTINCTIVE_BYTES = 8


def is_literal(value: bytes) -> bool:
    is_template = TEMPLATE.match(value) if is_noise(value) else TEMPLATE.search(value)
    return len(value) > 2 and not (is_template or NO_VALUE.fullmatch(value))


def is_noise(value: bytes) -> bool:
    return len(value) >= LEAST_NOISY_BYTES and len(NOISE.intersection(value)) > 2


def is_guessable(value: bytes) -> bool:
    return len(value) < 6 or bool(GUESSABLE.fullmatch(value))


def looks_random(value: bytes) -> bool:
    """Enough to take it for a secret under a name such as `key`, which is mostly innocent."""
    if len(value) < LEAST_RANDOM_BYTES or re.search(rb"\s|://|^[./~]|[^!-~]", value):
        return False
    has_digits = re.search(rb"\d[A-Za-z]|[A-Za-z]\d", value)
    humps = len(re.findall(rb"[a-z][A-Z]", value))
    return bool(has_digits or humps > len(value) / 8) and not NAME.fullmatch(value)


def is_distinctive(value: bytes) -> bool:
    """Whether the same text elsewhere can only be the same secret, as "admin" need not be.

    Nothing that reads as code is, or naming it a password would hide it from a review.
    """
    if len(value) < LEAST_DISTINCTIVE_BYTES or re.search(rb"\s|\(.*\)", value):
        return False
    return looks_random(value) or bool(re.search(rb"\d", value) and re.search(rb"[A-Za-z]", value))
