"""Turns each alert into a claim for a verifier, or says why it is set aside."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from runs.engine.catalog.briefs import severity_rank
from runs.engine.code.paths import printable
from runs.engine.code.scope import EXCLUDED, NEVER_SENT, NOT_INCLUDED, narrow
from runs.engine.code.spans import Span
from runs.engine.swarm.imported import Imported, ScannerClaim, SetAside
from runs.engine.tools.base import clip
from runs.options import RunOptions
from runs.scanners.alerts import NO_FLAW, SUPPRESSED, Alert
from runs.scanners.concealing import Concealer
from runs.scanners.placing import Placer, kept_apart
from runs.sources.ingest import LoadedSource
from runs.text import one_line

# Somebody chose these, so they leave a run complete.
ON_PURPOSE = (SUPPRESSED, NO_FLAW, NEVER_SENT, EXCLUDED, NOT_INCLUDED)
MAX_NAME_CHARS = 200
MAX_SUMMARY_CHARS = 110
MAX_DESCRIPTION_CHARS = 4000


def claims_from(alerts: Sequence[Alert], loaded: LoadedSource, options: RunOptions) -> Imported:
    placer, concealer = Placer(loaded, alerts), Concealer(loaded)
    files = [placer.file_of(alert) for alert in alerts]
    # A scanner also reads what git ignores, so --exclude must reach files that the source lacks.
    names = [path or placer.below_root(alert) for alert, path in zip(alerts, files, strict=True)]
    left_out = _left_out(names, loaded.omitted, (), options.exclude)
    # Not so --include: a path from an unknown root would miss it, and pass as unwanted.
    left_out = _left_out(files, left_out, options.include, options.exclude)
    places = [
        alert.set_aside or left_out.get(name) or placer.lines_of(alert, path)
        for alert, path, name in zip(alerts, files, names, strict=True)
    ]
    placed, aside = [], []
    for alert, path, place in zip(alerts, files, kept_apart(alerts, places), strict=True):
        if isinstance(place, Span):
            placed.append((replace(alert, message=concealer.message_of(alert, place)), place))
        else:
            # Its message and its snippet are dropped, as they may quote what is never sent.
            aside.append((replace(alert, path=path or alert.path), place))
    safe = concealer.concealed(
        [
            *(text for alert in alerts for text in (alert.tool, alert.rule)),
            *(text for alert, _ in placed for text in (alert.summary, alert.message)),
            *(alert.path for alert, _ in aside),
        ]
    )
    same = defaultdict(list)
    for alert, place in sorted(placed, key=lambda pair: severity_rank(pair[0].severity)):
        kind = alert.cwe or _title(alert, safe).lower()
        same[place.path, place.start, kind].append((alert, place))
    return Imported(
        results=len(alerts),
        claims=[_claim([a for a, _ in pairs], pairs[0][1], safe) for pairs in same.values()],
        set_aside=[
            SetAside(
                scanner=_scanner(alert, safe),
                file=printable(safe[alert.path][: 2 * MAX_NAME_CHARS]),
                line=alert.line,
                severity=alert.severity,
                reason=reason,
                is_on_purpose=reason in ON_PURPOSE,
            )
            for alert, reason in aside
        ],
    )


def _left_out(
    paths: Sequence[str | None],
    known: Mapping[str, str],
    include: Sequence[str],
    exclude: Sequence[str],
) -> dict[str, str]:
    return narrow({path: [] for path in paths if path}, known, include, exclude, None).left_out


def _claim(alerts: list[Alert], place: Span, safe: Mapping[str, str]) -> ScannerClaim:
    """Of alerts about one line and kind, the gravest first."""
    said = dict.fromkeys(
        f"{_scanner(alert, safe)}: {safe[alert.message] or safe[alert.summary] or 'It matched.'}"
        for alert in alerts
    )
    return ScannerClaim(
        scanners=list(dict.fromkeys(_scanner(alert, safe) for alert in alerts)),
        title=_title(alerts[0], safe),
        severity=alerts[0].severity,
        cwe=alerts[0].cwe,
        description=clip("\n\n".join(said), MAX_DESCRIPTION_CHARS),
        place=place,
    )


def _scanner(alert: Alert, safe: Mapping[str, str]) -> str:
    return one_line(f"{safe[alert.tool]} {safe[alert.rule]}")[:MAX_NAME_CHARS]


def _title(alert: Alert, safe: Mapping[str, str]) -> str:
    # A summary of one word is a name, such as bandit's "blacklist", and says less.
    summary, message = safe[alert.summary], safe[alert.message]
    words = one_line(summary if " " in summary else message or summary).split(". ")[0]
    scanner = _scanner(alert, safe)
    if len(words) > MAX_SUMMARY_CHARS:
        words = words[:MAX_SUMMARY_CHARS].rsplit(" ", 1)[0] + "…"
    title = f"{words.rstrip('. ')} ({scanner})" if words else scanner
    return title[:MAX_NAME_CHARS].rstrip()
