"""Tells text that is not code, and libraries that were copied in. When in doubt, a file is read."""

import re
from locale import locale_alias
from posixpath import basename, dirname, splitext

import re2

TRANSLATION = "translation"
PICTURE = "picture or font"
STYLESHEET = "stylesheet"
LIBRARY = "copied library"
WORD_LIST = "word list"
DATA = "data"
LICENCE = "licence or changelog"
BULK = (TRANSLATION, PICTURE, STYLESHEET, LIBRARY, WORD_LIST, DATA, LICENCE)

# Some drawing programs' files open with enough text to pass for it.
PICTURES = (".stl", ".obj", ".dxf", ".gltf", ".xpm", ".xbm", ".ppm", ".pgm", ".xcf", ".psd", ".afm")
STYLESHEETS = (".css", ".scss", ".sass", ".less", ".styl")
# re2, because these search megabytes.
TEMPLATE_TAG = rb"\{\{|\{%|<%|<\?php|<\?=|\$\{"
ACTIVE_STYLE = re2.compile(TEMPLATE_TAG + rb"|(?i:\bexpression\(|url\(\W*javascript:)")
ACTIVE_PICTURE = re2.compile(
    TEMPLATE_TAG + rb"|(?i:[<:](?:script|foreignObject|include)\b|[\s\"'/]on[a-z]+\s*=|javascript:"
    rb"|<!ENTITY[^>]*(?:SYSTEM|PUBLIC)|href\s*=\s*[\"'](?:[^\"']*&#|file:|data:text))"
)

CATALOGS = (".po", ".pot", ".xlf", ".xliff", ".arb", ".strings", ".stringsdict", ".xcstrings")
TABLES = (".json", ".yml", ".yaml", ".properties", ".resx", ".xml", ".ini", ".toml", ".ftl")
TABLES_AS_CODE = (".php", ".js", ".ts")
# Not any two letters: db, ci and ui name settings.
LANGUAGE = "|".join(sorted({name.partition("_")[0] for name in locale_alias if name[2:3] == "_"}))
REGION = r"(?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3})"
LOCALE = rf"(?:(?:{LANGUAGE})(?:[-_][a-z]{{2}})?|[a-z]{{2,3}}(?:[-_]{REGION}){{1,2}})"
IN_A_LANGUAGE = re.compile(
    rf"(?:^|/)(?i:i18n|l10n|_?locales?|langs?|languages|translations?)/(?:.*[/.])?{LOCALE}[/.]"
    rf"|(?:^|/)(?i:messages)_{LOCALE}\.properties$|/values-{LOCALE}(?:-r[A-Z]+)?/strings\.xml$"
    rf"|\.{LOCALE}\.resx$"
)
STRING_OR_COMMENT = re2.compile(
    rb"""(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|/\*.*?\*/|(?://|# )[^\n]*"""
)
DOES_SOMETHING = re.compile(rb"[($`]|\b(?:include|require|echo|print)|\.\w+\s*=")

SERVED = re.compile(r"(?:^|/)(?:static|assets|public|www|wwwroot|webroot|media|js|javascripts)/")
LIBRARIES = (
    "jquery|jquery[.-]ui|bootstrap|foundation|materialize|semantic|uikit|angular|react|react-dom"
    "|vue|ember|backbone|knockout|mootools|prototype|dojo|underscore|lodash|moment|d3|three|echarts"
    "|highcharts|plotly|leaflet|modernizr|popper|select2|swiper|tinymce|ckeditor|codemirror|htmx"
)
LIBRARY_NAME = re.compile(rf"(?:{LIBRARIES})(?:[.-](?:v?\d+|slim|bundle|module|umd|esm))*\.js")
LIBRARY_PART = re.compile(rf"/({LIBRARIES})[\d.-]*/(?:js/|dist/)*\1[.-][^/]*$")
SMALLEST_LIBRARY = 20_000
BANNER = re.compile(rb"(?:[\s;]*+(?:/\*.*?(?:\*/|\Z)|//[^\n]*+))*+", re.DOTALL)
BANNER_BYTES = 1500
LICENCE_VERSION = re.compile(r"(?:licen[sc]e|gpl|apache|mpl)\W*(?:version|v)?\W*\d[\d.]*")
# A release's banner has a version, terms and an address.
RELEASE = (re.compile(r"(?<![\d.])\d+\.\d+"), re.compile("licen[sc]e"), re.compile("https?://"))
TERMS = re.compile(rb"(?i)licen[sc]e")
# Reworked, or documented as one part of an application.
OWN_WORK = re.compile(r"\b(?:based on|adapted|modified|forked|patched)\b|@(?:since|subpackage)\b")
OWN_NAMES = {"app", "application", "main", "index", "script", "scripts", "site", "custom", "common"}

RECORDS = (".csv", ".tsv", ".jsonl", ".ndjson", ".geojson", ".topojson", ".dat", ".arff")
LISTS = (".txt", ".lst", ".list", ".dic", ".dict")
# Less than this costs little, and may well be a list of accounts or keys.
SMALLEST_DATA = 16_000
SMALLEST_DOCUMENT = 50_000
FEWEST_WORDS = 500
DATA_FOLDER = re.compile(r"(?:^|/)(?:data|datasets?|fixtures|samples?)/")
SETTINGS_NAME = re.compile(
    r"conf|setting|secret|credential|polic|manifest|package|composer|requirements|constraints"
    r"|deploy|template|workflow|rules|realm|(?:^|/)\.|\benv\b"
)
SETTINGS_KEY = re.compile(
    rb'"(?:\$schema|openapi|swagger|AWSTemplateFormatVersion|Resources|Statement|apiVersion'
    rb'|terraform_version|_postman_id|dependencies|scripts)"\s*:'
)
# Query mappers, records that are run, and the flows of low-code tools.
HOLDS_CODE = re2.compile(rb'<(?:mapper|sqlMap|hibernate-mapping|odoo)\b|"(?:func|jsCode)"\s*:\s*"')
ENCODED = re.compile(rb"[A-Za-z0-9+/=\n]+")
PRIVATE_KEY = re2.compile(rb"PRIVATE KEY-----(?:\n|(?:\\r)?\\n[A-Za-z0-9+/]{20})")
TEMPLATE_FOLDER = re.compile(r"(?:^|/)(?:templates|views)/")
PAPERWORK = re.compile(
    r"(?:(?i:(?:un)?licen[sc]e|changelog)|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CHANGES|HISTORY|NEWS"
    r"|CODE_OF_CONDUCT)(?:-[A-Z][\w-]*)?(?:\.md|\.txt|\.rst)?"
)


def bulk_kind(path: str, utf8: bytes) -> str | None:
    kind = _looks_like(path, utf8)
    is_code = kind and (utf8.startswith(b"#!") or PRIVATE_KEY.search(utf8))
    return None if is_code else kind


def _looks_like(path: str, utf8: bytes) -> str | None:
    suffix = splitext(path)[1].lower()
    if suffix in PICTURES:
        return PICTURE
    if suffix == ".svg":
        return None if ACTIVE_PICTURE.search(utf8) else PICTURE
    if suffix in STYLESHEETS:
        return None if ACTIVE_STYLE.search(utf8) else STYLESHEET
    if _is_translation(path, suffix, utf8):
        return TRANSLATION
    if suffix == ".js":
        return LIBRARY if _is_library(path.lower(), utf8) else None
    if PAPERWORK.fullmatch(basename(path)) and not TEMPLATE_FOLDER.search(path):
        return LICENCE
    if SETTINGS_NAME.search(path.lower()):
        return None
    if suffix in LISTS and _is_word_list(utf8):
        return WORD_LIST
    return DATA if _is_data(path, suffix, utf8) else None


def _is_translation(path: str, suffix: str, utf8: bytes) -> bool:
    if suffix in (*TABLES, *TABLES_AS_CODE) and IN_A_LANGUAGE.search(path):
        return suffix in TABLES or not DOES_SOMETHING.search(STRING_OR_COMMENT.sub(b"", utf8))
    return suffix in CATALOGS


def _is_library(path: str, utf8: bytes) -> bool:
    name, is_served = basename(path), SERVED.search(path)
    is_in_its_folder = is_served and LIBRARY_PART.search(path)
    # The owners keep their react-app.js in a folder named react, too.
    if is_in_its_folder and (LIBRARY_NAME.fullmatch(name) or TERMS.search(utf8, 0, BANNER_BYTES)):
        return True
    is_well_known = len(utf8) >= SMALLEST_LIBRARY and LIBRARY_NAME.fullmatch(name)
    if is_well_known and is_served:
        return True
    if not (is_well_known or is_served):
        return False
    comments = BANNER.match(utf8[:BANNER_BYTES])
    banner = comments[0].decode(errors="ignore").lower() if comments else ""
    banner = LICENCE_VERSION.sub("license", banner)
    # The owners' own banner is the same on every file, and a library's names it.
    word = re.split(r"[.-]", name)[0]
    names_it = word not in OWN_NAMES and re.search(rf"\b{re.escape(word)}\b(?!\.js\s*\n)", banner)
    is_release = all(mark.search(banner) for mark in RELEASE) and not OWN_WORK.search(banner)
    return bool(names_it) and is_release


def _is_word_list(utf8: bytes) -> bool:
    lines = utf8.count(b"\n")
    is_one_word_a_line = utf8.count(b" ") + utf8.count(b"=") < lines / 20
    return lines >= FEWEST_WORDS and is_one_word_a_line and len(utf8) < 40 * lines


def _is_data(path: str, suffix: str, utf8: bytes) -> bool:
    if len(utf8) < SMALLEST_DATA:
        return False
    if suffix in (*LISTS, ".md", ".b64"):
        return bool(ENCODED.fullmatch(utf8))
    if suffix not in (".json", ".xml") or len(utf8) < SMALLEST_DOCUMENT:
        return suffix in RECORDS
    if SETTINGS_KEY.search(utf8, 0, SMALLEST_DATA) or HOLDS_CODE.search(utf8):
        return False
    is_dump = suffix == ".json" and (utf8.lstrip().startswith(b"[") or utf8.count(b"\n") < 2)
    return is_dump or bool(DATA_FOLDER.search(f"{dirname(path)}/"))
