"""A real Gitea on loopback. Its tests are skipped where the program is missing."""

import getpass
import os
import shutil
import socket
import subprocess
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import httpx
import pytest

from tests.support.server import wait_until

PASSWORD = "a-password-for-tests"
SCOPES = ["read:user", "read:organization", "write:repository", "write:issue"]
SETTINGS = """
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[cron]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


class RealGitea:
    """`owner` is its admin, `bot` may write to the organisation acme, and `stranger` may not."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        (folder / "app.ini").write_text(SETTINGS.format(port=port))
        command = ["gitea", "--work-path", str(folder), "--config", str(folder / "app.ini")]
        # Gitea refuses to run as root, which CI is.
        user = "nobody" if os.getuid() == 0 else None
        if user:
            for path in (folder, folder / "app.ini"):
                shutil.chown(path, user)
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "USER": user or getpass.getuser()}
        options = {"env": env, "user": user, "cwd": folder}
        admin = ["--admin", "--username=owner", f"--password={PASSWORD}", "--email=o@example.com"]
        for arguments in (["migrate"], ["admin", "user", "create", *admin]):
            subprocess.run([*command, *arguments], check=True, **options)
        with (folder / "log.txt").open("w") as log:
            self.process = subprocess.Popen([*command, "web"], stdout=log, stderr=log, **options)

    def set_up(self):
        wait_until(self._is_up)
        for name in ("bot", "stranger"):
            user = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
            self.api("POST", "/admin/users", user | {"must_change_password": False})
        self.api("POST", "/orgs", {"username": "acme"})
        units = dict.fromkeys(("repo.code", "repo.issues", "repo.pulls"), "write")
        team = {"name": "writers", "includes_all_repositories": True, "units_map": units}
        team_id = self.api("POST", "/orgs/acme/teams", team | {"permission": "write"})["id"]
        self.api("PUT", f"/teams/{team_id}/members/bot")
        self.token = self.token_with(SCOPES)

    def _is_up(self):
        with suppress(httpx.TransportError):
            return self.api("GET", "/version")

    def api(self, method, path, body=None, user="owner"):
        url, auth = f"{self.url}/api/v1{path}", (user, PASSWORD)
        answer = httpx.request(method, url, json=body, auth=auth, timeout=60, trust_env=False)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def token_with(self, scopes):
        wanted = {"name": uuid4().hex, "scopes": scopes}
        return self.api("POST", "/users/bot/tokens", wanted, user="bot")["sha1"]

    def make_repository(self, files, private=True):
        """Returns its name, such as acme/shop-1a2b."""
        wanted = {"name": f"shop-{uuid4().hex[:4]}", "private": private, "auto_init": True}
        name = self.api("POST", "/orgs/acme/repos", wanted | {"default_branch": "main"})[
            "full_name"
        ]
        self.push(name, files)
        return name

    def push(self, name, files, branch="main", new_branch="", user="owner"):
        """Commit these texts by path, and return the commit."""
        tree = self.api("GET", f"/repos/{name}/git/trees/{branch}?recursive=true")["tree"]
        known = {entry["path"]: entry["sha"] for entry in tree}
        changes = [
            {"operation": "update" if path in known else "create", "sha": known.get(path, "")}
            | {"path": path, "content": b64encode(text.encode()).decode()}
            for path, text in files.items()
        ]
        body = {"files": changes, "branch": branch, "new_branch": new_branch}
        return self.api("POST", f"/repos/{name}/contents", body, user)["commit"]["sha"]

    def open_pull_request(self, name, branch, user="owner"):
        """Returns its number. A fork's branch is written as user:branch."""
        pull = {"head": branch, "base": "main", "title": f"Merge {branch}"}
        return self.api("POST", f"/repos/{name}/pulls", pull, user)["number"]

    def status_of(self, name, commit):
        return self.api("GET", f"/repos/{name}/commits/{commit}/status")["state"]

    def comments(self, name, number):
        return [each["body"] for each in self.api("GET", f"/repos/{name}/issues/{number}/comments")]

    def line_comments(self, name, number):
        reviews = f"/repos/{name}/pulls/{number}/reviews"
        return [
            (comment["path"], comment["position"])
            for review in self.api("GET", reviews)
            for comment in self.api("GET", f"{reviews}/{review['id']}/comments")
        ]


@pytest.fixture(scope="session")
def gitea():
    if not shutil.which("gitea"):
        pytest.skip("No gitea on PATH. conda-forge has it.")
    # Not under pytest's own folder, which no other user may enter.
    with TemporaryDirectory(prefix="swarmweb-gitea-") as folder:
        gitea = RealGitea(Path(folder))
        try:
            gitea.set_up()
            yield gitea
        finally:
            gitea.process.kill()
            gitea.process.wait()
