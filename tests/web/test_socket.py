"""An open page's socket lasts only as long as the right to see the page."""

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from channels.testing import WebsocketCommunicator
from django.conf import settings

from runs.models import Source, User
from runs.web import consumers
from swarmweb.asgi import application


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["deactivated", "signed out", "new password", "source hidden"])
def test_the_socket_closes_when_access_ends(ending, audit, viewer, as_viewer, monkeypatch):
    monkeypatch.setattr(consumers, "RECHECK_SECONDS", 0.02)
    run, name = audit(), settings.SESSION_COOKIE_NAME
    headers = [
        (b"host", b"localhost:8000"),
        (b"origin", b"http://localhost:8000"),
        (b"cookie", f"{name}={as_viewer.cookies[name].value}".encode()),
    ]
    run.source.groups.add(viewer.groups.create(name="security"))
    Source.objects.update(restricted=True)
    account = User.objects.filter(pk=viewer.pk)
    end_access = {
        "deactivated": lambda: account.update(is_active=False),
        "signed out": lambda: as_viewer.post("/sign-out/"),
        "new password": lambda: account.update(password="another hash"),
        "source hidden": lambda: viewer.groups.clear(),
    }[ending]

    @async_to_sync
    async def watch():
        socket = WebsocketCommunicator(application, f"/runs/{run.pk}/live/", headers)
        assert (await socket.connect(timeout=10))[0]
        await socket.send_json_to({"seq": 0, "driven": False, "shows_tree": True})
        assert "2 verified" in await socket.receive_from(timeout=10)
        assert await socket.receive_nothing(timeout=0.1)
        await sync_to_async(end_access)()
        last = await socket.receive_output(timeout=10)
        await socket.disconnect()
        return last

    assert watch() == {"type": "websocket.close", "code": consumers.NOT_ALLOWED}
