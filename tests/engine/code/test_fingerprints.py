from runs.engine.code.fingerprints import LineFinder, Location, Wanted
from tests.support.repos import make_workspace


def test_identical_lines_are_told_apart_by_their_turn():
    finder = LineFinder(make_workspace({"a.py": "f()\n\ng()\n  f()\n" + "f()\n" * 100}))
    marks = {line: finder.fingerprint(Location("a.py", line)) for line in (1, 3, 4, 50)}
    assert [(m.twin, m.twins) for m in marks.values()] == [(0, 102), (0, 1), (1, 102), (47, 102)]
    located = finder.locate({line: Wanted(mark, "kind") for line, mark in marks.items()})
    assert located.places == {line: Location("a.py", line) for line in marks}
