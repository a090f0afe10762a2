"""The handler of each kind of row in the outbox."""

from runs import outbox
from runs.execution import notifications
from runs.watching import channels
from runs.watching.publishing import asking, sending
from runs.watching.reviews import updates, writing

HANDLERS: outbox.Handlers = {
    notifications.KIND: channels.deliver,
    asking.KIND: sending.deliver,
    updates.KIND: writing.deliver,
}
