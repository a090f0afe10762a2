"""Secrets in the providers' own formats, as Kingfisher knows them."""

import json
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import re2
from kingfisher import get_binary_path

from runs.engine.code.secrets.records import CONTINUED, KEY, Place
from runs.errors import InputError

ARGUMENTS = (
    # By default it sends what it finds to the providers, and asks for a newer version.
    *("scan", ".", "--no-validate", "--no-update-check", "--git-history", "none"),
    *("--no-ignore", "--no-dedup", "--no-extract-archives", "--quiet", "--format", "jsonl"),
)
# Nothing found, and something found.
GOOD_EXITS = (0, 200)
TIMEOUT_SECONDS = 600
# Where it keeps its compiled rules. No other setting may reach it.
PASSED_ON = ("HOME", "XDG_CACHE_HOME", "KF_RULE_CACHE_DIR")
# It takes half a second to start, which a file with nothing like a token does not warrant.
LIKE_A_TOKEN = re2.compile(
    rb"\d[\w+/=-]{12}|[\w+/-]{12}\d|[\w+/-]{6}\d[\w+/-]{6}|[A-Z]{16}|[A-Za-z]{20}"
)
PUNCTUATION = bytes.maketrans(b",)]}<&", b" " * 6)
ENCODED = re.compile(rb"[\w+/=%-]+")
LINE = re.compile(rb"\S(?:.*\S)?")


def find(texts: Sequence[bytes]) -> list[list[Place]]:
    """For each text."""
    places: list[list[Place]] = [[] for _ in texts]
    if not (suspects := [n for n, text in enumerate(texts) if LIKE_A_TOKEN.search(text)]):
        return places
    with TemporaryDirectory(prefix="swarmweb-secrets-") as folder:
        # Under numbers, no file can pass for its settings or match what it skips.
        for number in suspects:
            Path(folder, str(number)).write_bytes(_unpunctuated(texts[number]))
        report = _scan(folder)
    starts: dict[int, list[int]] = {}
    for entry in map(json.loads, report.splitlines()):
        if found := entry.get("finding"):
            text = texts[number := int(Path(found["path"]).name)]
            if number not in starts:
                starts[number] = [0, *(end.end() for end in re.finditer(b"\n", text))]
            start = starts[number][found["line"] - 1] + found["column_start"]
            places[number] += _places(text, start, found, _kind(entry["rule"]))
    return places


def _unpunctuated(text: bytes) -> bytes:
    """Its rules want a space or a quote after a token, and miss one before a comma."""
    return text.translate(PUNCTUATION).replace(b". ", b"  ").replace(b".\n", b" \n")


def _scan(folder: str) -> bytes:
    try:
        process = subprocess.run(
            [get_binary_path(), *ARGUMENTS],
            cwd=folder,
            env={name: os.environ[name] for name in PASSED_ON if name in os.environ},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if process.returncode in GOOD_EXITS:
            return process.stdout
        cause = process.stderr.decode(errors="replace").strip()[-300:]
    raise InputError(
        f"The search for secrets failed, so nothing was sent: {cause}. Run `uv sync` to mend it."
    )


def _kind(rule: dict[str, Any]) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", rule["name"].lower()).strip("_")[:50]
    return KEY if not name or name.startswith("generic") else name


def _places(text: bytes, start: int, found: dict[str, Any], kind: str) -> Iterator[Place]:
    value = found["snippet"].encode()
    if not text.startswith(value, start):
        # It was decoded first, so the whole of its encoding goes.
        for run in ENCODED.finditer(text, text.rfind(b"\n", 0, start) + 1):
            if run.end() > start:
                yield Place(*run.span(), kind)
                break
    elif not value.startswith(b"-----BEGIN"):
        # A private key is left to our own rule, which spares the code between its lines.
        for number, line in enumerate(LINE.finditer(text, start, start + len(value))):
            yield Place(*line.span(), CONTINUED if number else kind)
