import pytest
from twisted.internet.testing import StringTransport
from twisted.web.http import Request

from swarmweb.body_limit import MAX_REQUEST_BYTES, LimitedChannel


class Answered(Request):
    def process(self):
        self.finish()


@pytest.mark.parametrize(
    "framing", [b"Content-Length: %d\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n%x\r\n"]
)
def test_each_body_is_limited_as_it_arrives(framing):
    channel, wire = LimitedChannel(), StringTransport()
    channel.requestFactory = Answered
    channel.makeConnection(wire)
    start, body = b"POST / HTTP/1.1\r\n", bytes(MAX_REQUEST_BYTES)
    for _ in range(2):
        channel.dataReceived(start + b"Content-Length: %d\r\n\r\n" % len(body) + body)
    assert (wire.value().count(b" 200 "), wire.disconnecting) == (2, False)
    channel.dataReceived(start + framing % (len(body) * 100) + body)
    channel.dataReceived(b"x")
    assert (b" 413 " in wire.value(), wire.disconnecting) == (True, True)


@pytest.mark.parametrize(("size", "status"), [(50_000_000, b" 100 "), (52_000_000, b" 413 ")])
def test_findings_may_be_larger_and_too_much_is_not_waited_for(size, status):
    channel, wire = LimitedChannel(), StringTransport()
    channel.requestFactory = Answered
    channel.makeConnection(wire)
    head = b"POST /launch/findings/ HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    channel.dataReceived(head % size + b"x")
    assert (status in wire.value(), wire.disconnecting) == (True, status == b" 413 ")
