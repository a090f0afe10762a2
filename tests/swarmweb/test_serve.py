"""The real server and its worker, as processes."""

import signal
import socket
import subprocess
from os import kill

import httpx
import pytest

from runs.errors import InputError
from swarmweb.listening import direct_url, find_address, plain_http_warning
from tests.support.server import Site, wait_until


def processes():
    """Each living process's parent."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = [row.split() for row in table.splitlines()]
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def worker_of(site):
    return next((pid for pid, parent in processes().items() if parent == site.process.pid), None)


@pytest.fixture
def own_site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.process.kill()
    site.process.wait()


@pytest.mark.slow
def test_a_first_start_signs_in_keeps_a_worker_alive_and_ends_on_ctrl_c(own_site):
    own_site.start()
    assert own_site.home.stat().st_mode & 0o777 == 0o700
    with httpx.Client(base_url=own_site.url, trust_env=False, timeout=30) as browser:
        browser.cookies.update(own_site.sign_in())
        assert browser.get("/users/").status_code == 200
        assert browser.get("/static/css/swarmweb.css").status_code == 200

    first = wait_until(lambda: worker_of(own_site))
    kill(first, signal.SIGKILL)
    wait_until(lambda: worker_of(own_site) not in (None, first))
    second = worker_of(own_site)

    own_site.process.send_signal(signal.SIGINT)
    assert own_site.process.wait(30) == 0
    assert second not in processes()
    assert "Traceback" not in own_site.log.read_text()


@pytest.mark.slow
def test_behind_a_proxy_cookies_are_secure_and_the_worker_dies_with_a_killed_server(own_site):
    own_site.env["SWARMWEB_URL"] = "https://Swarm.example.com/"
    _, port = find_address("127.0.0.1", 0)
    own_site.start(port)
    assert own_site.url == "https://swarm.example.com"
    link = own_site.link.replace(own_site.url, f"http://127.0.0.1:{port}")
    proxied = {"Host": "swarm.example.com", "X-Forwarded-Proto": "https"}
    token = httpx.get(link, headers=proxied, trust_env=False, timeout=30).cookies["swarmweb_csrf"]
    proxied |= {"Origin": own_site.url, "Cookie": f"swarmweb_csrf={token}", "X-CSRFToken": token}
    cookies = httpx.post(link, headers=proxied, trust_env=False, timeout=30).cookies.jar
    assert [cookie.secure for cookie in cookies] == [True, True]

    worker = wait_until(lambda: worker_of(own_site))
    wait_until((own_site.home / "broker/control").exists)
    own_site.process.kill()
    wait_until(lambda: worker not in processes())


def test_a_taken_port_gets_a_plain_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"Port {port} is already in use.*--port"):
            find_address("127.0.0.1", port)


def test_the_printed_address_is_one_that_a_browser_can_open():
    assert direct_url("::1", 80) == "http://[::1]:80"
    assert direct_url("0.0.0.0", 81) == f"http://{socket.gethostname()}:81"


def test_only_plain_http_on_a_network_is_warned_of():
    assert "SWARMWEB_URL" in plain_http_warning("0.0.0.0", "http://swarm.example:8000")
    assert not plain_http_warning("0.0.0.0", "https://swarm.example")
    assert not plain_http_warning("::1", "http://[::1]:8000")
