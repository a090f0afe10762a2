import pytest

from runs.errors import InputError
from runs.scanners.alerts import MAX_BYTES, NO_FLAW, SCANNER_FAILED, SUPPRESSED, read_alerts
from tests.support.sarif import BACKLOG, RULE, log, result, scan


def test_rules_messages_and_files_are_looked_up():
    rule = RULE | {"messageStrings": {"m": {"text": "[{0}](1) reaches {{eval}} {7}."}}}
    found = {
        "rule": {"index": 0, "toolComponent": {"index": 0}},
        "message": {"id": "m", "arguments": ["query"]},
        "locations": [{"physicalLocation": {"artifactLocation": {"index": 0}}}],
    }
    run = scan(
        found,
        tool={"driver": {"name": "QL", "rules": [{"id": "x"}]}, "extensions": [{"rules": [rule]}]},
        artifacts=[{"location": {"uri": "my%20app/a.py", "uriBaseId": "SRC"}}],
        originalUriBaseIds={
            "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
            "ROOT": {"uri": "file:///C:/work/", "uriBaseId": "SRC"},
        },
    )
    first, second = read_alerts(log(run, scan(result("b.py", 1, ruleIndex=9))), "f")
    assert (first.tool, first.rule, first.cwe, first.severity) == (
        "QL",
        "no-eval",
        "CWE-95",
        "high",
    )
    assert (first.message, first.path) == ("query reaches {eval} {7}.", "/C:/work/src/my app/a.py")
    assert (second.tool, second.cwe) == ("Lint", "CWE-95")


def test_what_the_file_itself_sets_aside():
    marks = [
        {"suppressions": [{"kind": "inSource"}]},
        {"suppressions": [{"kind": "external", "status": "underReview"}]},
        {"suppressions": []},
        {"kind": "pass"},
        {"baselineState": "absent"},
    ]
    data = log(scan(*(result("a.py", 1, **mark) for mark in marks)), scan(results=None))
    reasons = [alert.set_aside for alert in read_alerts(data, "f")]
    assert reasons == [SUPPRESSED, "", "", NO_FLAW, NO_FLAW, SCANNER_FAILED]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved(encoding):
    assert read_alerts(BACKLOG.decode().encode(encoding), "f") == read_alerts(BACKLOG, "f")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: BACKLOG[:-9], "not JSON"),
        (lambda: b"[" * 100_000, "not JSON"),
        (lambda: b'{"results": []}', "version"),
        (lambda: log(scan(result("a.py", "first"))), "startLine"),
        (lambda: bytes(MAX_BYTES + 1), "50 MB"),
    ],
)
def test_other_files_are_refused(make, words):
    with pytest.raises(InputError, match=words):
        read_alerts(make(), "f")
