"""The handler of each kind of row in the outbox."""

from runs import outbox
from runs.execution import news
from runs.watching import channels
from runs.watching.reviews import telling, writing

HANDLERS: outbox.Handlers = {news.KIND: channels.deliver, telling.KIND: writing.deliver}
