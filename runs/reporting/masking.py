"""Keeps a leaked secret out of everything that leaves: reports, exports and the API."""

import re
from collections.abc import Iterator
from typing import Any

from runs.models import Run
from runs.reporting.wording import plain

MASK = "[masked]"
SECRET_CWES = re.compile(r"\b(798|259|260|321|256|312|540|547|615)\b")
SECRET_WORDS = re.compile(
    r"(hard.?coded|leak|expos|commit|embed|plain.?text|checked.in).*"
    r"(secret|passw|credential|token|key)"
    r"|(secret|passw|credential|token|key).*(hard.?coded|leak|expos|commit|in.*(source|code))",
    re.IGNORECASE,
)
VALUES = re.compile(
    r"""
    ://[^\s:/@]*:(?P<in_url>[^\s@]+)@
    # A string, unless it is the name that a value is kept under.
    | (?P<quote>["'`])(?P<quoted>(?:(?!(?P=quote))[^\n])*)(?P=quote)(?P<is_name>\s*(?:[:\]]|=>))?
    | [=:>]\s*(?P<bare>[^\s"'`(){}\[\],;<=]+)\s*(?:$|[;,<]|\s\#)
    | (?P<random>\b(?=[\w+/-]*\d)[\w+/-]{20,}=*)
    """,
    re.VERBOSE | re.MULTILINE,
)
SHORTEST_SECRET = 4
# These say where and what a finding is. A secret such as "admin" must not garble them.
STRUCTURAL = {
    *("file", "path", "slice", "severity", "finder_severity", "adjusted_severity", "fingerprint"),
    *("verification", "state", "change", "role", "outcome", "id", "parent", "landmark", "brief"),
    "tier",
}


class Mask:
    def __init__(self, run: Run) -> None:
        secrets = set()
        for claim, quote in run.results.values_list("payload", "finding__quote"):
            if is_about_a_secret(claim):
                secrets |= {*_values(str(claim.get("evidence", ""))), *_values(quote or "")}
        spellings = sorted(secrets | set(map(plain, secrets)), key=len, reverse=True)
        either = "|".join(map(re.escape, spellings))
        self._pattern = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])") if secrets else None

    def __call__(self, value: Any) -> Any:
        """A text, or JSON data, without the secrets."""
        if not self._pattern:
            return value
        if isinstance(value, str):
            return self._pattern.sub(MASK, value)
        if isinstance(value, dict):
            return {key: part if key in STRUCTURAL else self(part) for key, part in value.items()}
        return [self(part) for part in value] if isinstance(value, list) else value


def is_about_a_secret(claim: dict[str, Any]) -> bool:
    title = str(claim.get("title", ""))[:300]
    return bool(SECRET_CWES.search(str(claim.get("cwe", ""))) or SECRET_WORDS.search(title))


def without_values(code: str) -> str:
    """For a line on the way to a secret, whose values are too ordinary to mask everywhere."""
    for value in sorted(set(_values(code)), key=len, reverse=True):
        code = code.replace(value, MASK)
    return code


def _values(code: str) -> Iterator[str]:
    for found in VALUES.finditer(code):
        value = found["in_url"] or found["quoted"] or found["bare"] or found["random"] or ""
        if len(value) >= SHORTEST_SECRET and not found["is_name"]:
            yield value
            # A model may repeat only the password of a URL, or the token of a header.
            if found["quoted"] or found["bare"]:
                yield from _values(value)
