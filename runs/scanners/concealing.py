"""A scanner's words without the secrets that they may quote."""

import re
from collections.abc import Iterable

from runs.engine.code.secrets.view import Redacted
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.scanners.alerts import Alert
from runs.sources.ingest import LoadedSource
from runs.sources.secrets import scan

SECRET_KINDS = ("CWE-259", "CWE-321", "CWE-798")
# Bandit also calls a query, a folder and an address hardcoded.
SECRET_RULE = re.compile(
    r"secret|hard.?coded(?!.(?:sql|tmp|bind))|credential|(?:api|private).?key", re.IGNORECASE
)


class Concealer:
    def __init__(self, loaded: LoadedSource) -> None:
        # A message may quote a file that is never sent.
        whole = loaded.whole or loaded
        self._view = Redacted(whole.workspace, whole.scan.secrets)
        self._lines = {(secret.path, secret.line) for secret in whole.scan.secrets}

    def message_of(self, alert: Alert, place: Span) -> str:
        """None of it where it is about a secret: it may hold a part of one, or an earlier one."""
        lines = range(place.start, place.end + 1)
        is_about_one = (
            alert.cwe in SECRET_KINDS
            or SECRET_RULE.search(f"{alert.rule} {alert.summary}")
            or any((place.path, line) in self._lines for line in lines)
        )
        return "" if is_about_one else alert.message

    def concealed(self, texts: Iterable[str]) -> dict[str, str]:
        """By text. Each is searched as a file would be, for secrets that the source lacks."""
        names = {text: f"{number}.txt" for number, text in enumerate(set(texts))}
        files = Workspace({name: self._view.conceal(text).encode() for text, name in names.items()})
        view = Redacted(files, scan(files).secrets)
        return {text: view.text(name) for text, name in names.items()}
