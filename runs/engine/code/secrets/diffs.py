"""Conceals the secrets in a patch of files that are not at hand."""

import os
import re

from runs.engine.code.secrets import detection
from runs.engine.code.secrets.named import syntax_of
from runs.engine.code.secrets.view import Redacted
from runs.engine.code.workspace import Workspace

FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
SIGN = re.compile(r"^[-+ ]", re.MULTILINE)


def conceal_patch(patch: str) -> str:
    files = {}
    for number, diff in enumerate(filter(str.strip, FILE_START.split(patch))):
        # The first line ends in the file's name, which tells its syntax.
        name = diff.partition("\n")[0].rpartition("/")[2].rstrip('"')
        files[f"{number}/{name}"] = SIGN.sub("", diff).encode(errors="replace")
    if not files:
        return patch
    workspace = Workspace(files)
    found = detection.scan([(workspace.utf8(path), syntax_of(path)) for path in files])
    secrets = detection.secrets_in(workspace, dict(zip(files, found, strict=True)), os.urandom(32))
    return Redacted(workspace, secrets).conceal(patch)
