"""Secrets of no known format, which their name or their position gives away."""

import re
from collections.abc import Iterator
from enum import StrEnum
from posixpath import basename, splitext

import re2

from runs.engine.code.secrets.records import CONTINUED, KEY, PASSWORD, Place
from runs.engine.code.secrets.values import is_literal, is_noise, looks_random


class Syntax(StrEnum):
    # A value is in quotes.
    CODE = "code"
    # A value may be bare.
    SETTINGS = "settings"
    # And a random one is a secret under any name.
    ENV = "env"
    # "Password" names a label there, so only a random value is a secret.
    TRANSLATION = "translation"


SETTINGS_SUFFIXES = {
    *("", ".yml", ".yaml", ".ini", ".cfg", ".conf", ".cnf", ".config", ".properties", ".toml"),
    *(".sh", ".bash", ".zsh", ".bat", ".cmd", ".mk", ".service", ".dockerfile", ".tfvars"),
    *(".txt", ".md", ".rst", ".http", ".example", ".sample", ".dist", ".local", ".bak"),
}
TRANSLATIONS = re.compile(r"(?:^|/)(?:i18n|l10n|lang|locales?|translations)/|\.pot?$")
ENV_NAME = re.compile(r"(?:^|\.)env(?:rc)?(?:$|[._-](?!(?:[cm]?[jt]sx?|py|rb|go|php|d\.ts)$))")
OTHER_THAN_SHELL = re.compile(rb"#!.{0,80}(?:python|ruby|node|perl|php)")

# Matched on lower case. The last word of a name, and what ties the name to a value.
NAMING = re.compile(
    rb"(?P<word>pass(?:word|wd|phrase|code)?|pwd?|secret|key|token|salt|credential|auth)"
    rb"s?(?:_?(?:base|b64|hex|value|prod|dev|test|\d{1,3})"
    rb"|(?P<suffix>_(?![a-z]{0,9}(?:pass|pw|secret|key|token|salt|cred|auth))[a-z]{2,16}))?"
    rb"(?:(?P<element>>|\">(?=[^<\s]{12}))"
    rb"|(?P<fallback>:-)"
    rb"|(?P<argument>[\"'][ \t]{0,9},|[\"']?[\])]?[ \t]{0,9}(?:\|\||\?\?|or\b)|\(|\.equals\()"
    rb"|[\"']?(?:\n[ \t]{1,40}value:|[ \t]{1,9}value=)|:[ \t][|>][+-]?\n"
    rb"|(?:(?:\}|\\)?[\"']\]?|\[?\] )?[ \t]{0,40}"
    rb"(?:(?::[ \t]?&?(?:'static )?[\w.\[\]]{2,30}(?: \| none)?|string)[ \t]?)?"
    rb"(?::=|=>|[!=]==?|[=:]))[ \t]{0,40}"
)
# Before "key", "token" or "pass", these make the name a secret's whatever its value.
QUALIFIER = re.compile(
    rb"(?:api|secret|private|access|signing|encryption|master|auth|jwt|hmac|aes|app|license|bot"
    rb"|bearer|refresh|admin|db|smtp|mail|user|root|ftp|redis|mysql|pg|nonce|logged_in)[_.-]?$"
)
LOOKUP = re.compile(
    rb"(?:env\w*(?:\.\w+)?|define|getproperty|setdefault|\bconfig)\( ?[\"'][\w.-]*$|env\.\w*$"
)
STRING = re.compile(
    rb"(?:\(\s*|\r?\n\s*|default=)?(?:[bfru@]{1,2}|\[\]byte\(|SecretStr\()?"
    rb"(?P<quote>\"\"\"|'''|[\"'`]|\\\")"
    rb"(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n\\])){0,8192}+)(?P=quote)"
)
TIGHT = re.compile(rb"\w+=")
LIST_START = re.compile(rb"(?:[\[(]|\[\]string\{)\s*")
LIST_COMMA = re.compile(rb"\s*,\s*")
# Such as user.password or sessions#create.
REFERENCE = re.compile(rb"[a-z_]*(?:[.#][a-zA-Z_-]+)+")
TO_LINE_END = re.compile(rb"(?P<value>\S++(?:[ \t]++(?![#;\\]|\w+=)\S++){0,8}+)")
TO_SPACE = re.compile(rb"(?P<value>\S++)")
NO_NAME = re.compile(rb"(?P<value>[\w+/]{8,}+=++|\w++\([^\s()]++)(?<![,(\[{])$", re.MULTILINE)
ONE_WORD = re.compile(rb"(?P<value>[^\s\"'`;&<>{}\[\]?]++)(?![\[?])")
ELEMENT = re.compile(rb"(?P<value>[^<\n]{1,8192}+)</")
SENTENCE = re.compile(
    rb"(?i)\s.*\b(?:pass|secret|token|key)|(?:pass|secret|token|key)\w*\s|\s.*[.:?]$"
)
JOINED = re.compile(rb"^[\"'`]\s*[+.&,]|^\s*[+.&]\s.*\s[+.&]\s*$")
CALL = re.compile(
    rb"^[\w.]+[(\[].*[)\]][,;]?$|^\w+\.\w+\.\w+$|^[|>][+-]?$|^[/~*&]\w*(?:/[\w.-]+)*$"
    rb"|^[a-z_.]{4,}\(.*\)"
)

IN_URL = re.compile(rb"://[^\s:/@\"'<>]{0,200}:(?P<value>[^\s/\"'<>]{1,200})@[\w\[$%{]")
IN_SQL = re.compile(rb"(?:IDENTIFIED BY|PASSWORD) '(?P<value>[^'\n]{1,200})'")
# With only a space after the name, or with the name last.
UNASSIGNED = [
    re.compile(
        rb"(?m)^(?:ENV \w{0,60}(?:PASSWORD|SECRET|API_KEY)|requirepass) \"?(?P<value>[^\s\"]+)"
    ),
    re.compile(rb"#define \w{0,60}(?:PASSWORD|SECRET|API_KEY) +\"(?P<value>[^\"\n]{1,200})\""),
    re.compile(rb"[\"'](?P<value>[^\s\"']{1,200})[\"'](?: ===? |\.equals\()password\b"),
]
# These can be prose too, so the value must look random.
IN_COMMAND = re.compile(
    rb"(?:(?:--password|--token|--api-key|login \S{1,80}\s{1,9}password) |mysql .{0,80} -p)"
    rb"[\"']?(?P<value>[^\s\"']+)"
)
IN_HEADER = re.compile(rb"(?:Bearer|Basic|Token) (?P<value>[\w+/=.~-]{12,})")
# Every match of IN_SQL to IN_HEADER holds one of these. Most files have none, and are spared those.
CUE = re2.compile(
    rb"IDENTIFIED BY|PASSWORD|SECRET|API_KEY|requirepass|password|--token|--api-key|mysql "
    rb"|Bearer |Basic |Token "
)
IN_ENV = re.compile(rb"(?m)^[^=\n]{1,200}=[ \t]*[\"']?(?P<value>[^\s\"']+)")
PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----")
KEY_BODY = re.compile(
    rb"(?:\\[nr])*+(?:[A-Za-z]++_\w*+"
    rb"|((?:[A-Za-z\d+/=]|\\[nr/]){16,}|[\w+/]{2,15}+=++(?!\w)|(?<=\n)[\w+/]+(?=\n-----)))",
    re.ASCII,
)
LONGEST_KEY = 20_000


def syntax_of(path: str) -> Syntax:
    name = basename(path).lower()
    if ENV_NAME.search(name):
        return Syntax.ENV
    if TRANSLATIONS.search(path) and not name.endswith((".py", ".go", ".java")):
        return Syntax.TRANSLATION
    is_settings = splitext(name)[1] in SETTINGS_SUFFIXES or name.startswith("dockerfile")
    return Syntax.SETTINGS if is_settings else Syntax.CODE


def find(utf8: bytes, syntax: Syntax) -> Iterator[Place]:
    if OTHER_THAN_SHELL.match(utf8):
        syntax = Syntax.CODE
    yield from _private_keys(utf8)
    yield from _assigned(utf8, syntax)
    has_cue = bool(CUE.search(utf8))
    for pattern in (IN_URL, *[IN_SQL, *UNASSIGNED] * has_cue):
        for found in pattern.finditer(utf8):
            if is_literal(found["value"]):
                yield Place(*found.span("value"), PASSWORD)
    for pattern in (*[IN_HEADER, IN_COMMAND] * has_cue, *[IN_ENV] * (syntax == Syntax.ENV)):
        for found in pattern.finditer(utf8):
            if looks_random(found["value"]) and is_literal(found["value"]):
                yield Place(*found.span("value"), KEY)


def _private_keys(utf8: bytes) -> Iterator[Place]:
    """Only the encoded runs, so that quotes and any code between the markers stay in view."""
    parts, start = PRIVATE_KEY.split(utf8), 0
    for before, marker, after in zip(parts, PRIVATE_KEY.findall(utf8), parts[1:], strict=False):
        start += len(before) + len(marker)
        if (length := after.find(b"-----END", 0, LONGEST_KEY)) >= 0:
            runs = (run for run in KEY_BODY.finditer(after, 0, length + 5) if run[1])
            for number, run in enumerate(runs):
                kind = CONTINUED if number else "private_key"
                yield Place(start + run.start(1), start + run.end(1), kind)


def _assigned(utf8: bytes, syntax: Syntax) -> Iterator[Place]:
    lower, done = utf8.lower(), 0
    for naming in NAMING.finditer(lower):
        if naming.start() < done:
            continue
        before = lower[max(0, naming.start() - 80) : naming.start()]
        if not (values := list(_values(utf8, naming, before, syntax))):
            continue
        is_sure = _is_a_secrets_name(naming, before, utf8, syntax)
        is_password = naming["word"].startswith((b"pass", b"pw"))
        is_signing_key = naming["word"] == b"key" and before.endswith(b"secret_")
        can_be_a_label = not (syntax == Syntax.ENV or is_signing_key)
        for found in values:
            value = found["value"]
            if found.groupdict().get("quote") == b"`" and b" " in value:
                # A command, in a shell, PHP or Ruby.
                continue
            is_label = can_be_a_label and not is_noise(value) and _is_prose_or_code(value)
            is_plain = is_sure and not (is_label or _opens_no_string(found))
            if is_literal(value) and (is_plain or looks_random(value)):
                yield Place(*found.span("value"), PASSWORD if is_password else KEY)
                done = found.end()
            elif len(value) > 1000:
                done = found.end()


def _is_a_secrets_name(naming: re.Match[bytes], before: bytes, utf8: bytes, syntax: Syntax) -> bool:
    """So surely that its value need not look like a secret."""
    if syntax == Syntax.TRANSLATION or naming["suffix"] or naming["element"] == b'">':
        return False
    if before.endswith((b"? '", b'? "')):
        # The colon after it is a conditional's.
        return False
    if naming["argument"]:
        # Otherwise it is likely one of a list of names, or a function that takes a name.
        is_setter = before.endswith((b"set", b"set_")) or naming["argument"] == b".equals("
        if not (is_setter or LOOKUP.search(before)):
            return False
    word, written = naming["word"], utf8[naming.start() : naming.end("word")]
    if word.startswith((b"passw", b"passp", b"passc", b"secret")) or QUALIFIER.search(before):
        return True
    if before[-1:].isalpha() and not written.istitle():
        # As in "bypass" or "MONKEY".
        return False
    if word in (b"key", b"token"):
        return written.isupper() and (syntax == Syntax.ENV or not before.endswith(b"_"))
    return word in (b"pw", b"pwd") or (word == b"pass" and written.isupper())


def _is_prose_or_code(value: bytes) -> bool:
    return bool(SENTENCE.search(value[:200]) or REFERENCE.fullmatch(value))


def _opens_no_string(found: re.Match[bytes]) -> bool:
    """Its quote closes one, as in a query that is joined from parts."""
    if not (quote := found.groupdict().get("quote")):
        return False
    start = found.start("quote")
    line = found.string[max(0, start - 500) : start].rpartition(b"\n")[2]
    return line.count(quote) % 2 == 1 or bool(JOINED.search(found["value"]))


def _values(
    utf8: bytes, naming: re.Match[bytes], before: bytes, syntax: Syntax
) -> Iterator[re.Match[bytes]]:
    at = naming.end()
    if naming["element"]:
        yield from filter(None, [ELEMENT.match(utf8, at)])
    elif (opening := LIST_START.match(utf8, at)) and STRING.match(utf8, opening.end()):
        at = opening.end()
        while item := STRING.match(utf8, at):
            yield item
            if not (comma := LIST_COMMA.match(utf8, item.end())):
                break
            at = comma.end()
    elif string := STRING.match(utf8, at):
        yield string
    elif not naming["argument"] and (bare := _bare(utf8, naming, before, syntax)):
        yield bare


def _bare(
    utf8: bytes, naming: re.Match[bytes], before: bytes, syntax: Syntax
) -> re.Match[bytes] | None:
    opening = before.rpartition(b"\n")[2].rstrip(b"abcdefghijklmnopqrstuvwxyz0123456789_.-")
    is_tight = bool(TIGHT.fullmatch(naming[0]))
    is_variable = is_tight and utf8[naming.start() : naming.end()].isupper()
    if naming["fallback"] or (is_tight and opening.endswith((b";", b"?", b"&", b'"', b"'"))):
        # In a connection string, a query or a shell's default.
        found = ONE_WORD.match(utf8, naming.end())
    elif syntax in (Syntax.CODE, Syntax.TRANSLATION):
        is_commented = is_tight and opening.strip() in (b"#", b"//")
        found = TO_LINE_END.match(utf8, naming.end()) if is_commented else None
        if is_variable and not opening:
            # A line of settings inside a long string.
            found = NO_NAME.match(utf8, naming.end())
    else:
        starts = (b"", b"export", b"env", b"arg", b"set")
        is_first = opening.strip(b" \t-#/:\"'") in starts or b"\n" in naming[0]
        pattern = TO_LINE_END if is_first else ONE_WORD
        if is_first and is_variable and syntax != Syntax.ENV:
            # A command may follow, as in PGPASSWORD=x psql.
            pattern = TO_SPACE
        found = pattern.match(utf8, naming.end()) if is_first or is_tight else None
    return found if found and not CALL.search(found["value"][:200]) else None
