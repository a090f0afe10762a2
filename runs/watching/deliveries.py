"""The handler of each kind of row in the outbox."""

from runs import outbox
from runs.execution import news
from runs.watching import channels

HANDLERS: outbox.Handlers = {news.KIND: channels.deliver}
