"""The source as agents see it, with a placeholder for each secret."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from runs.engine.code.line_endings import restyle
from runs.engine.code.lines import UTF16_MARKS, normalise
from runs.engine.code.secrets.records import CONTINUED, PLACEHOLDER, Secret
from runs.engine.code.secrets.values import is_distinctive
from runs.engine.code.workspace import Workspace
from runs.text import decode

# How much of its line must stand before a value such as "admin" for it to be the secret.
CONTEXT_BYTES = 16
# The fields that name a file, which a password may do too.
PATHS = ("file", "path", "landmark")


class Redacted(Workspace):
    hides_secrets = True

    def __init__(self, original: Workspace, secrets: Iterable[Secret]) -> None:
        self.secrets = [secret for secret in secrets if secret.path in original]
        by_path = defaultdict(list)
        for secret in self.secrets:
            by_path[secret.path].append(secret)
        files = {path: original.data(path) for path in original.paths}
        super().__init__(files | {p: _redact(original, p, own) for p, own in by_path.items()})
        self._original = original
        self._values = {s.placeholder: self._value(s).decode(errors="ignore") for s in self.secrets}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """The texts that give a secret away, each with what to put in its place."""
        spellings: dict[str, str] = {}
        names = "\n".join(self.paths)
        for secret in self.secrets:
            value, before, after = self._values[secret.placeholder], "", ""
            is_a_keys_end = secret.kind == CONTINUED and value.endswith("=")
            if not (is_a_keys_end or is_distinctive(value.encode())) or value in names:
                before, after = self._context(secret)
                if not re.search(r"[A-Za-z]{2}", before):
                    continue
            told, hidden = before + value + after, before + secret.placeholder + after
            spellings |= {told: hidden, _in_json(told): _in_json(hidden)}
        return spellings

    @cached_property
    def _any_spelling(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True))))

    def saved_data(self, path: str) -> bytes:
        is_written = path in self.written
        return self.restored(path, self.data(path)) if is_written else self._original.data(path)

    def saved_utf8(self, path: str) -> bytes:
        return (
            normalise(self.saved_data(path)) if path in self.written else self._original.utf8(path)
        )

    def restored(self, path: str, data: bytes) -> bytes:
        """A file that an agent wrote, with the real values and in its original's manner."""
        text = normalise(data).decode()
        if (real := self.reveal(text)) == text:
            return data
        if data.startswith(UTF16_MARKS):
            return self.reveal(decode(data)).encode("utf-16")
        return restyle(self._original.data(path) if path in self._original else data, real)

    def reveal(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self._values.get(found[0], found[0]), text)

    def conceal(self, text: str) -> str:
        """For text from elsewhere, such as a task or an old finding, that may quote a secret."""
        if not self._spellings:
            return text
        return self._any_spelling.sub(lambda found: self._spellings[found[0]], text)

    def conceal_about(self, text: str, path: str, lines: range) -> str:
        """For text about these lines, where even a plain word in quotes is their secret."""
        for secret in self.secrets:
            if secret.path == path and secret.line in lines:
                quoted = rf"(?<=[\"'`]){re.escape(self._values[secret.placeholder])}(?=[\"'`])"
                text = re.sub(quoted, secret.placeholder, text)
        return self.conceal(text)

    def _value(self, secret: Secret) -> bytes:
        return self._original.utf8(secret.path)[secret.start : secret.end]

    def _context(self, secret: Secret) -> tuple[str, str]:
        text = self._original.utf8(secret.path)
        before = text[max(0, secret.start - CONTEXT_BYTES) : secret.start].rpartition(b"\n")[2]
        after = text[secret.end : secret.end + 1].strip()
        return before.lstrip().decode(errors="ignore"), after.decode(errors="ignore")


def in_texts(value: Any, change: Callable[[str], str]) -> Any:
    """JSON data, with each of its texts changed."""
    if isinstance(value, dict):
        return {k: part if k in PATHS else in_texts(part, change) for k, part in value.items()}
    if isinstance(value, list):
        return [in_texts(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def _in_json(text: str) -> str:
    """As it stands in a tool call's arguments."""
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _redact(workspace: Workspace, path: str, secrets: Sequence[Secret]) -> bytes:
    """Every other line keeps its very bytes."""
    text, pieces, done = workspace.utf8(path), [], 0
    for secret in secrets:
        pieces += [text[done : secret.start], secret.placeholder.encode()]
        done = secret.end
    view = b"".join([*pieces, text[done:]])
    is_utf16 = (data := workspace.data(path)).startswith(UTF16_MARKS)
    saved = (decode(data).encode() if is_utf16 else data).splitlines(keepends=True)
    redacted = view.split(b"\n")
    for index in {secret.line - 1 for secret in secrets}:
        saved[index] = redacted[index] + saved[index][len(saved[index].rstrip(b"\r\n")) :]
    return decode(b"".join(saved)).encode("utf-16") if is_utf16 else b"".join(saved)
