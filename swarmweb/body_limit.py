"""Daphne stores a whole request before any view sees it, so its size is limited as it arrives."""

from twisted.web.http import HTTPChannel

# Well above each view's own limit, which explains itself better.
MAX_REQUEST_BYTES = 10_000_000


class LimitedChannel(HTTPChannel):
    body_bytes = 0

    def allHeadersReceived(self) -> None:
        self.body_bytes = 0
        super().allHeadersReceived()  # type: ignore[no-untyped-call]

    def rawDataReceived(self, data: bytes) -> None:
        if self.body_bytes > MAX_REQUEST_BYTES:
            return
        self.body_bytes += len(data)
        if self.body_bytes <= MAX_REQUEST_BYTES:
            super().rawDataReceived(data)
        else:
            self.writeHeaders(b"HTTP/1.1", b"413", b"Content Too Large", [])  # type: ignore[no-untyped-call]
            self.loseConnection()  # type: ignore[no-untyped-call]
