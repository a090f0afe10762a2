"""Requests to the services that tools rely on. A failure is never passed off as an empty answer."""

import re
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from runs.engine.tools.base import ToolError

Answer = TypeVar("Answer", bound=BaseModel)

TIMEOUT_SECONDS = 60


class Refused(ToolError):
    def __init__(self, service: str, response: httpx.Response) -> None:
        super().__init__(f"{service} answered {response.status_code}: {response.text[:200]}")
        self.status = response.status_code


def bare_address(url: str) -> str:
    """Without the parts that can hold a credential: user name, password, query and fragment."""
    return re.sub(r"(?<=//)[^/]*@", "", re.split(r"[?#]", url)[0], count=1).rstrip("/")


async def ask(
    client: httpx.AsyncClient, service: str, shape: type[Answer], url: str, **request: Any
) -> Answer:
    method = "POST" if "json" in request else "GET"
    try:
        response = await client.request(method, url, timeout=TIMEOUT_SECONDS, **request)
        if not response.is_success:
            raise Refused(service, response)
        return shape.model_validate_json(response.content)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ToolError(f"Cannot reach {service}: {type(error).__name__}.") from None
    except ValidationError:
        raise ToolError(f"{service} gave an answer that cannot be read.") from None
