"""Requests to the services that tools rely on. A failure is never passed off as an empty answer."""

import asyncio
import re
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from runs.engine.http_body import ACCEPT_GZIP, TooLarge, read_body
from runs.engine.tools.base import ToolError

Answer = TypeVar("Answer", bound=BaseModel)

TIMEOUT_SECONDS = 60
MAX_ANSWER_BYTES = 16_000_000


class Refused(ToolError):
    def __init__(self, service: str, status: int, body: bytes) -> None:
        super().__init__(f"{service} answered {status}: {body[:200].decode(errors='replace')}")
        self.status = status


def bare_address(url: str) -> str:
    """Without the parts that can hold a credential: user name, password, query and fragment."""
    return re.sub(r"(?<=//)[^/]*@", "", re.split(r"[?#]", url)[0], count=1).rstrip("/")


async def ask(
    client: httpx.AsyncClient, service: str, shape: type[Answer], url: str, **request: Any
) -> Answer:
    method = "POST" if "json" in request else "GET"
    request["headers"] = ACCEPT_GZIP | request.get("headers", {})
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            client.stream(method, url, timeout=None, **request) as response,
        ):
            body = await read_body(response, MAX_ANSWER_BYTES)
        if not response.is_success:
            raise Refused(service, response.status_code, body)
        return shape.model_validate_json(body)
    except TooLarge:
        limit = f"{MAX_ANSWER_BYTES:,} bytes"
        raise ToolError(f"{service}'s answer is over the limit of {limit}.") from None
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise ToolError(f"Cannot reach {service}: {type(error).__name__}.") from None
    except ValidationError:
        raise ToolError(f"{service} gave an answer that cannot be read.") from None
