"""Masks a text that is still being written, where either end may fall inside a secret."""

import json
import re
from bisect import bisect_left

from runs.execution.live_calls import whole_characters
from runs.reporting.masking import Mask

# Room for the words before a value that show it to be a secret, however they are escaped.
CONTEXT_CHARS = 100
ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/nrt]|(?P<unfinished>(?:u[0-9a-fA-F]{0,3})?\Z))')


class UnfinishedMask:
    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        secrets = mask.hidden_texts()
        self._spellings = sorted({*secrets, *(json.dumps(text)[1:-1] for text in secrets)})
        self._longest = max(map(len, self._spellings), default=0)

    def __call__(self, text: str, is_cut: bool) -> str:
        # Twice, because a tool call's arguments spell a secret as JSON does.
        text = self._masked(whole_characters(ESCAPE.sub(_unescaped, self._masked(text))))
        if is_cut and self._spellings:
            text = text[self._longest + CONTEXT_CHARS :]
        return f"…{text}" if is_cut else text

    def _masked(self, text: str) -> str:
        """What may yet turn out to be a secret is held back until more has come."""
        start = end = len(text)
        while start > max(0, end - self._longest):
            start -= 1
            if self._begins_a_secret(text[start:end]):
                end = start
        return str(self._mask(text[:end]))

    def _begins_a_secret(self, text: str) -> bool:
        place = bisect_left(self._spellings, text)
        return place < len(self._spellings) and self._spellings[place].startswith(text)


def _unescaped(escape: re.Match[str]) -> str:
    return "" if escape["unfinished"] is not None else str(json.loads(f'"{escape[0]}"'))
