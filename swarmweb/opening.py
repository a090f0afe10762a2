"""Opening a private link in the browser. Every user of the machine can read a command line."""

import html
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

PAGE = """<!doctype html><meta charset="utf-8"><title>Swarmweb</title>
<meta http-equiv="refresh" content="0; url={link}"><a href="{link}">Go on to Swarmweb</a>
"""


@contextmanager
def opened_in_browser(link: str, folder: Path) -> Iterator[None]:
    """The browser is given a file that only its owner can read, and that leads on to the link."""
    with NamedTemporaryFile(prefix="sign-in-", suffix=".html", dir=folder) as file:
        file.write(PAGE.format(link=html.escape(link)).encode())
        file.flush()
        # Opening can block until the browser closes.
        address = Path(file.name).as_uri()
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        yield
