"""The names of this machine itself, as `urlsplit` gives a host name."""

LOOPBACK = ("localhost", "127.0.0.1", "::1")
