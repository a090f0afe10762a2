"""Daphne stores a whole request before any view sees it, so its size is limited as it arrives."""

from typing import cast

from twisted.web.http import HTTPChannel

# Well above each view's own limit, which explains itself better.
MAX_REQUEST_BYTES = 10_000_000
# Another scanner's findings, with room for the form around them.
LARGER = {b"/launch/findings/": 51_000_000}


class LimitedChannel(HTTPChannel):
    body_bytes = 0
    limit = MAX_REQUEST_BYTES

    def allHeadersReceived(self) -> None:
        self.body_bytes = 0
        # Twisted's annotation of the path is wrong.
        self.limit = LARGER.get(cast(bytes, self._path), MAX_REQUEST_BYTES)
        super().allHeadersReceived()  # type: ignore[no-untyped-call]

    def rawDataReceived(self, data: bytes) -> None:
        if self.body_bytes > self.limit:
            return
        self.body_bytes += len(data)
        # A length that is declared too large is not waited for.
        if (self.length or 0) > self.limit:
            self.body_bytes = self.limit + 1
        if self.body_bytes <= self.limit:
            super().rawDataReceived(data)
        else:
            self.writeHeaders(b"HTTP/1.1", b"413", b"Content Too Large", [])  # type: ignore[no-untyped-call]
            self.loseConnection()  # type: ignore[no-untyped-call]
