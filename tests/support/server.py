"""A real `swarmweb serve`, with its worker, on a scratch home and a free port."""

import os
import re
import subprocess
import sys
import time

import httpx

SWARMWEB = [sys.executable, "-m", "swarmweb"]
LINK = re.compile(r"(https?://\S+)/sign-in/\S+")
# Only a test that fails waits this long, so it allows for a slow machine that is busy.
PATIENCE_SECONDS = 180


def wait_until(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {PATIENCE_SECONDS} s in vain."
        time.sleep(0.05)
    return value


class Site:
    def __init__(self, folder, **variables):
        self.home = folder / "home"
        self.log = folder / "serve.log"
        shared = {"DATABASE_URL", "REDIS_URL"}  # they are for the tests' own database
        inherited = {name: value for name, value in os.environ.items() if name not in shared}
        self.env = inherited | {"SWARMWEB_HOME": str(self.home)} | variables

    def start(self, port=0, browser=False):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [
                    *SWARMWEB,
                    "serve",
                    "--browser" if browser else "--no-browser",
                    "--port",
                    str(port),
                ],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.link, self.url = wait_until(self._announced_link).group(0, 1)
        return self

    def _announced_link(self):
        assert self.process.poll() is None, self.log.read_text()
        return LINK.search(self.log.read_text())

    def sign_in(self):
        """Press the button on the link's page, and return the cookies."""
        with httpx.Client(timeout=30, trust_env=False) as browser:
            token = browser.get(self.link).cookies["swarmweb_csrf"]
            assert browser.post(self.link, data={"csrfmiddlewaretoken": token}).is_redirect
            return dict(browser.cookies)

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def command(self, *arguments, **options):
        """Run `swarmweb ARGUMENTS` on this site's home."""
        command = [*SWARMWEB, *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, **options)
