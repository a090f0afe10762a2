"""What a provider said was wrong, out of the many shapes that error bodies take."""

import html
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

from runs.engine.llm.decoding import as_count, as_object, as_objects, as_text, parse, storable
from runs.engine.llm.messages import Json, Usage

# Some servers echo the whole prompt after their error.
MAX_READ = 20_000
MARKUP = re.compile(r"<(style|script)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.DOTALL | re.IGNORECASE)


@dataclass(eq=False)
class ParsedError(Exception):
    words: str
    # The HTTP status that the error stands for. One inside a 200 may give none.
    status: int | None = None
    # Its `code` and `type`, in lower case.
    labels: frozenset[str] = frozenset()
    param: str = ""
    window: int | None = None
    usage: Usage | None = None


def filtered(words: str, usage: Usage | None) -> ParsedError:
    words = words or "The reply was withheld by a content filter."
    return ParsedError(words, labels=frozenset({"content_filter"}), usage=usage)


def from_text(text: str, status: int | None) -> ParsedError:
    body = parse(text)
    # Gemini wraps its error in a list.
    error = next(iter(as_objects(body)), as_object(body))
    parsed = from_json(error)
    parsed.status = status or parsed.status
    if not parsed.words:
        text = storable(text[:MAX_READ])
        is_page = text.lstrip().startswith("<")
        parsed.words = html.unescape(MARKUP.sub(" ", text)) if is_page else text
    return parsed


def from_json(body: Json, usage: Usage | None = None) -> ParsedError:
    error = as_object(body.get("error")) or body
    # OpenRouter passes on the error of the provider behind it as text.
    metadata = as_object(error.get("metadata"))
    raw = as_text(metadata.get("raw"))
    cause = as_object(as_object(parse(raw)).get("error"))
    said = [error.get("message"), error.get("error"), cause.get("message") or raw]
    words = [*map(as_text, said), _detail(error.get("detail"))]
    labels = [part.get(name) for part in (error, cause) for name in ("code", "type")]
    labels.append(metadata.get("reason"))
    code = as_count(error.get("code")) or 0
    return ParsedError(
        words=": ".join(filter(None, words))[:MAX_READ],
        status=code if 400 <= code <= 599 else None,
        labels=frozenset(label.lower() for label in labels if isinstance(label, str)),
        param=as_text(error.get("param") or cause.get("param")),
        window=as_count(error.get("n_ctx")),
        usage=usage,
    )


def _detail(detail: object) -> str:
    """FastAPI's errors: a sentence, or a list of places and what is wrong at each."""
    if isinstance(detail, str):
        return detail
    return "; ".join(f"{fault.get('loc')} {fault.get('msg')}" for fault in as_objects(detail))


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        date = parsedate_tz(headers.get("retry-after", ""))
        return max(0.0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None
