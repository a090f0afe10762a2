"""The run page's socket. `swarmweb.asgi` has checked the user and the origin."""

from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.urls import path
from pydantic import BaseModel, Field, ValidationError

from runs.web.presenters import tail
from runs.web.presenters.live_state import Fragments

DELETED = '<div id="main" hx-swap-oob="innerHTML"><h1>This run has been deleted</h1></div>'
NOT_UNDERSTOOD = 4400


class Greeting(BaseModel):
    """The one thing that a page says, each time it connects."""

    seq: int = Field(ge=0, lt=2**63)
    driven: bool
    shows_tree: bool


class RunConsumer(AsyncWebsocketConsumer):
    greeting: Greeting | None = None
    cursor_sent = ""

    @property
    def run_id(self) -> int:
        return int(self.scope["url_route"]["kwargs"]["pk"])

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self.greeting:
            return
        try:
            self.greeting = Greeting.model_validate_json(text_data or "")
        except ValidationError:
            await self.close(NOT_UNDERSTOOD)
        else:
            tail.watch(self.run_id, self, tail.Cursor(self.greeting.seq, self.greeting.driven))

    async def disconnect(self, code: int) -> None:
        tail.unwatch(self.run_id, self)

    async def show(self, changes: Fragments, cursor: str) -> None:
        user: Any = self.scope["user"]
        html = [
            part for name, part in changes.parts.items() if name != "controls" or user.is_member
        ]
        if self.greeting and self.greeting.shows_tree:
            html += changes.tree
        if cursor != self.cursor_sent:
            self.cursor_sent = cursor
            html.append(cursor)
        if html:
            await self.send("".join(html))

    async def show_deleted(self) -> None:
        await self.send(DELETED, close=True)


websocket_urlpatterns = [path("runs/<int:pk>/live/", RunConsumer.as_asgi())]  # type: ignore[arg-type]
