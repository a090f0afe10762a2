"""supervisord keeps the members alive. We write its configuration, and ask it how they are."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from getpass import getuser
from http.client import HTTPException
from pathlib import Path
from typing import Any
from xmlrpc.client import Fault, ServerProxy

from django.conf import settings
from filelock import BaseFileLock, FileLock
from supervisor.xmlrpc import SupervisorTransport

from runs.errors import InputError
from runs.fleet import logs
from runs.models import FleetMember

PATIENCE_SECONDS = 30
# No member can have this name.
WATCHDOG = "_watchdog"
AT_REST = ("STOPPED", "EXITED", "FATAL")
# A member that dies within `startsecs` is started again after 1, 2 and 3 seconds, then given up.
CONFIGURATION = """\
[supervisord]
logfile={folder}/supervisord.log
pidfile={folder}/supervisord.pid
directory={folder}
childlogdir={folder}

[unix_http_server]
file={socket}

[rpcinterface:supervisor]
supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface
"""
PROGRAM = """
[program:{name}]
command={command}
autostart=false
autorestart=true
startsecs=20
startretries=3
stopasgroup=true
redirect_stderr=true
stdout_logfile={log}
stdout_logfile_maxbytes=5MB
stdout_logfile_backups=1
"""
UNIT = """\
[Unit]
Description=Swarmweb agent {name}
After=network-online.target
StartLimitIntervalSec=120
StartLimitBurst=4

[Service]
User={user}
Environment="SWARMWEB_HOME={home}"
EnvironmentFile=-{home}/fleet/environment
ExecStart={command}
Restart=always
RestartSec=3

[Install]
WantedBy=multi-user.target
"""


def start(members: Iterable[FleetMember]) -> None:
    """Start these, and the supervisor if need be. It drops removed members, and leaves the rest."""
    with _locked():
        _configure()
        wanted = {WATCHDOG, *(member.name for member in members)}
        wanted |= {name for name, state in states().items() if state not in (*AT_REST, "STOPPING")}
        [[added, changed, removed]] = _supervisor().reloadConfig()
        for name in (*changed, *removed):
            _supervisor().stopProcessGroup(name)
            _supervisor().removeProcessGroup(name)
        for name in (*changed, *added):
            _supervisor().addProcessGroup(name)
        for name, state in states().items():
            if name in wanted and state in AT_REST:
                _supervisor().startProcess(name, False)


def restart(member: FleetMember) -> None:
    with _locked(), suppress(OSError, HTTPException, Fault):
        _supervisor().stopProcess(member.name)
    start([member])


def revive(member: FleetMember) -> None:
    """As `restart`, but not if someone has stopped the member or the fleet in the meantime."""
    with _locked(), suppress(OSError, HTTPException, Fault):
        _supervisor().stopProcess(member.name)
        _supervisor().startProcess(member.name, False)


def down() -> None:
    if is_up():
        _supervisor().shutdown()
        # It removes this file last, when every member has ended.
        if not _wait_until(lambda: not (_folder() / "supervisord.pid").exists()):
            raise InputError(f"The fleet is still stopping. See {_folder()}/supervisord.log.")


def is_up() -> bool:
    try:
        return bool(_supervisor().getPID())
    except (OSError, HTTPException, Fault):
        return False


def states() -> dict[str, str]:
    try:
        return {found["name"]: found["statename"] for found in _supervisor().getAllProcessInfo()}
    except (OSError, HTTPException, Fault):
        return {}


def systemd_unit(member: FleetMember) -> str:
    home, command = _literal(settings.HOME), _literal(_command("member", member.name))
    return UNIT.format(name=member.name, user=getuser(), home=home, command=command)


def _configure() -> None:
    """Write the configuration, and start the supervisor if it is not up."""
    folder = _folder()
    parts = [
        CONFIGURATION.format(folder=_literal(folder), socket=_literal(_socket())),
        _program(WATCHDOG, _command("watch"), folder / "watchdog.log"),
        *(
            _program(member.name, _command("member", member.name), logs.path_of(member))
            for member in FleetMember.objects.all()
        ),
    ]
    path = folder / "supervisord.conf"
    path.write_text("".join(parts))
    if not is_up():
        command = [sys.executable, "-P", "-m", "supervisor.supervisord", "-c", str(path)]
        environment = os.environ | {"SWARMWEB_HOME": str(settings.HOME)}
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        if done.returncode or not _wait_until(is_up):
            raise InputError(f"The supervisor did not start: {done.stderr.strip()}")


def _program(name: str, command: str, log: Path) -> str:
    return PROGRAM.format(name=name, command=_literal(command), log=_literal(log))


def _command(*arguments: str) -> str:
    """A member reads its options and token from the database, so no file or `ps` shows them."""
    return shlex.join([sys.executable, "-P", "-u", "-m", "swarmweb", "fleet", *arguments])


def _locked() -> BaseFileLock:
    return FileLock(_folder() / "lock")


def _literal(value: object) -> str:
    return str(value).replace("%", "%%")


def _folder() -> Path:
    folder: Path = settings.HOME / "fleet"
    folder.mkdir(exist_ok=True)
    return folder


def _socket() -> Path:
    return _folder() / "socket"


def _supervisor() -> Any:
    transport = SupervisorTransport(serverurl=f"unix://{_socket()}")
    return ServerProxy("http://localhost", transport).supervisor


def _wait_until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()
