from runs.engine.llm.adapter import Adapter
from runs.engine.llm.anthropic import MessagesAdapter
from runs.engine.llm.chat import ChatAdapter
from runs.engine.llm.responses import ResponsesAdapter
from runs.options import Api

ADAPTERS: dict[Api, type[Adapter]] = {
    "responses": ResponsesAdapter,
    "chat": ChatAdapter,
    "messages": MessagesAdapter,
}
