import pytest

from runs.engine.llm.client import HttpClient
from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.errors import ModelError
from tests.engine.llm.exchanges import KEY, request
from tests.support.endpoint import Fail, Say, ScriptedEndpoint


@pytest.fixture
def server():
    with ScriptedEndpoint(lambda prompt: Say("Hello")) as server:
        yield server


@pytest.fixture(params=["responses", "chat", "messages"])
def api(request):
    return request.param


@pytest.fixture
async def connect(server, api):
    clients = []

    def connect(provider="custom", key=KEY, url=server.url, **options):
        endpoint = Endpoint(provider=provider, base_url=url, api=api)
        clients.append(HttpClient(endpoint, key, **options))
        return clients[-1]

    yield connect
    for client in clients:
        await client.aclose()


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def reply_to(server, client):
    """Send a request that the server answers with `answer`, or with a 200 of that body."""

    async def reply_to(answer, *history, **options):
        server.script = lambda prompt: Fail(200, answer) if isinstance(answer, dict) else answer
        return await client.send(request(*history, **options))

    return reply_to


@pytest.fixture
def failure_of(reply_to):
    async def failure_of(answer, **options):
        with pytest.raises(ModelError) as caught:
            await reply_to(answer, **options)
        return caught.value

    return failure_of


@pytest.fixture
def replay_of(server, reply_to):
    """The wire items that a reply becomes on the next turn, once it has been stored and read."""

    async def replay_of(reply):
        message = reply.message.model_validate_json(reply.message.model_dump_json())
        await reply_to(Say("Done"), message)
        body = server.prompts[-1].body
        items = body.get("input") or body["messages"]
        if server.prompts[-1].api == "messages":
            return items[1]["content"]
        return items[2 : len(items) - len(message.tool_uses)]

    return replay_of
