"""A provider over HTTP. Each method makes one attempt; retrying is the caller's business."""

import re
from contextlib import suppress
from urllib.parse import quote

from runs.engine.llm import chat, error_parsing, responses
from runs.engine.llm.decoding import as_object, as_objects, as_text, parse
from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.error_classification import classify
from runs.engine.llm.error_parsing import ParsedError
from runs.engine.llm.errors import BadRequest, FieldRefused, ModelError, RetryableError
from runs.engine.llm.fields import OUTPUT_CAPS, adjusted
from runs.engine.llm.messages import Json, ModelRequest, Pending, Reply
from runs.engine.llm.presets import preset_for
from runs.engine.llm.transport import Answer, Transport

# A provider holds a foreground flex request for up to an hour before it gives up itself.
FLEX_SECONDS = 3660
POLL_SECONDS = 60
QUICK_SECONDS = 10
MAX_QUOTED = 600
# Gateways give these when they stop waiting for a model that may well have carried on.
GATEWAY_TIMEOUTS = (504, 524)


class HttpClient:
    """Serves any number of concurrent calls on one event loop. `key` may be empty."""

    def __init__(self, endpoint: Endpoint, key: str, timeout: float = 600) -> None:
        self._adapter = responses if endpoint.api == "responses" else chat
        self._preset = preset_for(endpoint)
        self._key = key.strip()
        self._timeout = timeout
        self._transport = Transport(endpoint.base_url, self._key)

    async def send(self, request: ModelRequest) -> Reply | Pending:
        body = self._write(request)
        held = body.get("service_tier") == "flex" and not body.get("background")
        seconds = max(self._timeout, FLEX_SECONDS) if held else self._timeout
        answer = await self._transport.exchange("POST", self._adapter.PATH, body, seconds)
        try:
            if answer.succeeded:
                return self._read(answer, body, request)
            raise self._rejection(answer, body)
        except FieldRefused as refusal:
            if refusal.rename_to in request.adjustments:
                refusal.rename_to = None  # It has been refused under both names.
            raise

    async def poll(self, request: ModelRequest, remote_id: str) -> Reply | Pending:
        """Unless an error says `job_ended`, the request lives on and can be polled again."""
        seconds = min(self._timeout, POLL_SECONDS)
        try:
            answer = await self._transport.exchange("GET", _job_path(remote_id), None, seconds)
        except BadRequest as too_large:
            too_large.job_ended = True
            raise
        if answer.succeeded:
            return self._read(answer, self._write(request), request)
        if answer.status in (400, 404, 405, 410):
            words = self._quote(error_parsing.from_text(answer.text, answer.status), answer)
            message = f"The background request is gone. {words}"
            raise RetryableError(message=message, job_ended=True, maybe_billed=True)
        raise self._rejection(answer, {})

    async def cancel(self, remote_id: str) -> None:
        if self._preset.cancels:
            path = f"{_job_path(remote_id)}/cancel"
            with suppress(ModelError):
                await self._transport.exchange("POST", path, None, QUICK_SECONDS)

    async def list_models(self) -> list[str]:
        seconds = min(self._timeout, QUICK_SECONDS)
        answer = await self._transport.exchange("GET", "/models", None, seconds)
        if not answer.succeeded:
            raise self._rejection(answer, {})
        listing = parse(answer.text)
        models = as_object(listing).get("data", listing)
        if not isinstance(models, list):
            host = self._transport.host
            raise BadRequest(message=f"{host} gave no list of models. Check the base URL.")
        return sorted({as_text(model.get("id")) for model in as_objects(models)} - {""})

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _write(self, request: ModelRequest) -> Json:
        is_chat = self._adapter is chat
        body = chat.write(request, self._preset) if is_chat else responses.write(request)
        return adjusted(body, request.adjustments)

    def _read(self, answer: Answer, sent: Json, request: ModelRequest) -> Reply | Pending:
        body = as_object(parse(answer.text))
        try:
            reply: Reply | Pending | None = self._adapter.read(body, request)
        except ParsedError as parsed:
            error = classify(parsed, self._quote(parsed, answer), answer.headers, sent)
            error.usage = parsed.usage
            error.maybe_billed = parsed.usage is None
            error.job_ended = body.get("status") in ("failed", "cancelled") or "output" in body
            raise error from None
        if reply is None:
            words = self._quote(error_parsing.from_text(answer.text, None), answer)
            raise RetryableError(message=f"The reply could not be read. {words}", maybe_billed=True)
        if isinstance(reply, Reply) and reply.usage and OUTPUT_CAPS & sent.keys():
            # llama.cpp calls a reply completed even when the cap ended it.
            reply.cut_off |= reply.usage.output_tokens >= request.max_output_tokens
        return reply

    def _rejection(self, answer: Answer, sent: Json) -> ModelError:
        parsed = error_parsing.from_text(answer.text, answer.status)
        if location := answer.headers.get("location"):
            parsed.words = f"Moved to {location}"
        error = classify(parsed, self._quote(parsed, answer), answer.headers, sent)
        error.maybe_billed = answer.status in GATEWAY_TIMEOUTS
        return error

    def _quote(self, parsed: ParsedError, answer: Answer) -> str:
        """The provider's words as one short, printable line without the key."""
        words = self._printable(parsed.words or ", ".join(sorted(parsed.labels)))
        if len(words) > MAX_QUOTED:
            words = f"{words[:MAX_QUOTED]}..."
        if not words.endswith((".", "!", "?")):
            words = f"{words or 'no reason given'}."
        request_id = self._printable(answer.headers.get("x-request-id", ""))[:100]
        source = f"HTTP {answer.status}" + (f", request {request_id}" if request_id else "")
        return f"{self._transport.host} said ({source}): {words}"

    def _printable(self, text: str) -> str:
        if self._key:
            # A placeholder such as "x" is also a part of ordinary words.
            edge = r"\b" if len(self._key) < 8 and self._key.isalnum() else ""
            text = re.sub(edge + re.escape(self._key) + edge, "[key]", text)
        return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _job_path(remote_id: str) -> str:
    return f"{responses.PATH}/{quote(remote_id, safe='')}"
