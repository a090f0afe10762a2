"""One agent over HTTP, in the protocol of `replio serve`."""

import asyncio
import logging
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from uuid import uuid4
from weakref import WeakValueDictionary

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.db import Error, connections
from django.http import HttpRequest, JsonResponse
from django.http.request import split_domain_port
from django.utils.crypto import constant_time_compare
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from runs.engine.llm.messages import Json
from runs.engine.teams.context import MAX_DEPTH
from runs.engine.teams.remote import DEPTH_HEADER
from runs.errors import InputError
from runs.fleet.served_agent import ServedAgent
from runs.loopback import LOOPBACK
from runs.options import Prose
from runs.outages import outage_in
from swarmweb.agent_server import answers
from swarmweb.unavailable import RETRY_AFTER

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 1_000_000
MAX_TURNS_AT_ONCE = 16
MAX_TURNS_A_MINUTE = 120


class Chat(BaseModel, str_strip_whitespace=True):
    prompt: Prose = Field(min_length=1)
    session: str | None = Field(
        None,
        pattern=r"^[^\x00-\x1f]{0,200}$",
        validation_alias=AliasChoices("session", "session_id"),
    )


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.response = JsonResponse({"error": message}, status=status)


class AgentApp(ASGIHandler):
    """Django's handler, without the site's routes and middleware."""

    def __init__(self, agent: ServedAgent, token: str) -> None:
        self.agent, self.token = agent, token
        self._threads = ThreadPoolExecutor(MAX_TURNS_AT_ONCE)
        self._conversations: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._turns: set[asyncio.Task[Json]] = set()
        self._arrivals: deque[float] = deque(maxlen=MAX_TURNS_A_MINUTE)

    async def get_response_async(self, request: HttpRequest) -> JsonResponse:
        try:
            return JsonResponse(await self._route(request))
        except Refusal as refusal:
            logger.warning("Refused a request with %s. %s", refusal.response.status_code, refusal)
            return refusal.response
        except Error as error:
            if not (outage := outage_in(error)):
                raise
            await sync_to_async(connections.close_all)()
            return JsonResponse({"error": str(outage.kind)}, status=503, headers=RETRY_AFTER)

    async def _route(self, request: HttpRequest) -> Json:
        if (route := (request.method, request.path)) == ("GET", "/health"):
            return {"status": "ok"}
        self._authorise(request)
        match route:
            case ("GET", "/version"):
                return {"version": version("swarmweb")}
            case ("GET", "/sessions"):
                return {"sessions": await sync_to_async(self.agent.sessions)()}
            case ("POST", "/chat"):
                turn = asyncio.create_task(self._chat(*self._admit(request)))
                self._turns.add(turn)
                turn.add_done_callback(self._turns.discard)
                # A caller who hangs up must not let the conversation's next turn overtake this one.
                return await asyncio.shield(turn)
        raise Refusal(404, "Use POST /chat, or GET /health, /version or /sessions.")

    def _authorise(self, request: HttpRequest) -> None:
        if self.token:
            given = request.headers.get("Authorization", "")
            if not constant_time_compare(given, f"Bearer {self.token}"):
                raise Refusal(401, "Send the agent's token as Authorization: Bearer.")
            return
        host, _ = split_domain_port(request.headers.get("Host", ""))
        if "Origin" in request.headers or host.strip("[]") not in LOOPBACK:
            raise Refusal(403, "With no token, a web page may not call this agent.")

    def _admit(self, request: HttpRequest) -> tuple[Chat, int]:
        if len(body := request.read(MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
            raise Refusal(413, f"The request is over the limit of {MAX_BODY_BYTES:,} bytes.")
        try:
            chat = Chat.model_validate_json(body)
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            raise Refusal(
                400, f"{''.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}."
            ) from None
        given = request.headers.get(DEPTH_HEADER, "")
        depth = int(given[:3]) if given.isdecimal() else 0
        if depth >= MAX_DEPTH:
            raise Refusal(400, f"Delegation is at its limit of {MAX_DEPTH} agents deep.")
        if len(self._turns) >= MAX_TURNS_AT_ONCE:
            raise Refusal(429, f"This agent is at its limit of {MAX_TURNS_AT_ONCE} turns at once.")
        now = time.monotonic()
        if len(self._arrivals) == MAX_TURNS_A_MINUTE and now - self._arrivals[0] < 60:
            raise Refusal(
                429, f"This agent is at its limit of {MAX_TURNS_A_MINUTE} turns a minute."
            )
        self._arrivals.append(now)
        return chat, depth

    async def _chat(self, chat: Chat, depth: int) -> Json:
        session = chat.session or uuid4().hex
        async with self._conversations.setdefault(session, asyncio.Lock()):
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(
                self._threads, self._turn, session, chat.prompt, depth
            )

    def _turn(self, session: str, prompt: str, depth: int) -> Json:
        logger.info("A turn of session %r began.", session)
        try:
            answer = answers.answer(session, self.agent.take_turn(session, prompt, depth))
        except InputError as error:
            answer = answers.refusal(session, str(error))
        except Exception:
            logger.exception("A turn of session %r broke down.", session)
            raise
        finally:
            connections.close_all()
        level = logging.INFO if answer["status"] == "ok" else logging.WARNING
        logger.log(level, "A turn of session %r ended: %s", session, answers.outline(answer))
        return answer
