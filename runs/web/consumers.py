"""The run page's socket. `swarmweb.asgi` has checked the origin, and that a user is signed in."""

import asyncio
from contextlib import suppress
from importlib import import_module
from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.db import DatabaseError
from django.http import HttpRequest
from django.urls import path
from pydantic import BaseModel, Field, ValidationError

from runs.models import Run
from runs.web.presenters import tail
from runs.web.presenters.live_calls import NO_AGENT, NO_CALLS
from runs.web.presenters.live_state import Fragments

DELETED = '<div id="main" hx-swap-oob="innerHTML"><h1>This run has been deleted</h1></div>'
NOT_UNDERSTOOD = 4400

NOT_ALLOWED = 4403
FOR_MEMBERS = ("controls", "caps", "command")
RECHECK_SECONDS = 2


class Greeting(BaseModel):
    """What a page says first, each time it connects."""

    seq: int = Field(ge=0, lt=2**63)
    driven: bool
    shows_tree: bool


class Choice(BaseModel):
    """What a page with the tree says next, and whenever another agent is chosen."""

    inspects: UUID | None


class RunConsumer(AsyncWebsocketConsumer):
    greeting: Greeting | None = None
    guard: asyncio.Task[None] | None = None
    inspects: str | None = None
    cursor_sent = ""
    calls_sent = NO_CALLS

    @property
    def run_id(self) -> int:
        return int(self.scope["url_route"]["kwargs"]["pk"])

    async def connect(self) -> None:
        if await self._may_watch():
            await self.accept()
            self.guard = asyncio.create_task(self._close_when_access_ends())
        else:
            await self.close()

    async def _close_when_access_ends(self) -> None:
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            with suppress(DatabaseError):
                if not await self._may_watch():
                    break
        tail.unwatch(self.run_id, self)
        await self.close(NOT_ALLOWED)

    @database_sync_to_async
    def _may_watch(self) -> bool:
        """By the session and the account as they are now, not as they were at the handshake."""
        request, sessions = HttpRequest(), import_module(settings.SESSION_ENGINE)
        request.session = sessions.SessionStore(self.scope["session"].session_key)
        user: Any = get_user(request)
        self.scope["user"] = user
        run = Run.objects.filter(pk=self.run_id)
        # A page whose run is gone is told so, and learns nothing by it.
        return bool(user.is_authenticated and (run.visible_to(user).exists() or not run.exists()))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if not self.guard or self.guard.done():
            return
        try:
            if self.greeting:
                agent = Choice.model_validate_json(text_data or "").inspects
                self.inspects = str(agent) if agent else NO_AGENT
            else:
                self.greeting = said = Greeting.model_validate_json(text_data or "")
                tail.watch(self.run_id, self, tail.Cursor(said.seq, said.driven))
        except ValidationError:
            tail.unwatch(self.run_id, self)
            await self.close(NOT_UNDERSTOOD)

    async def disconnect(self, code: int) -> None:
        tail.unwatch(self.run_id, self)
        if self.guard:
            self.guard.cancel()

    async def show(self, changes: Fragments, cursor: str) -> None:
        user: Any = self.scope["user"]
        html = [
            part
            for name, part in changes.parts.items()
            if name not in FOR_MEMBERS or user.is_member
        ]
        if self.greeting and self.greeting.shows_tree:
            html += changes.tree
        if cursor != self.cursor_sent:
            self.cursor_sent = cursor
            html.append(cursor)
        if html:
            await self.send("".join(html))

    async def show_calls(self, fragment: str) -> None:
        if fragment != self.calls_sent:
            self.calls_sent = fragment
            await self.send(fragment)

    async def show_deleted(self) -> None:
        await self.send(DELETED, close=True)


websocket_urlpatterns = [path("runs/<int:pk>/live/", RunConsumer.as_asgi())]  # type: ignore[arg-type]
