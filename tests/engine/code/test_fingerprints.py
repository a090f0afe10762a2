import pytest

from runs.engine.code import fingerprints
from runs.engine.code.fingerprints import LineFinder, Location, Wanted
from tests.support.repos import make_workspace


def test_identical_lines_are_told_apart_by_their_turn():
    finder = LineFinder(make_workspace({"a.py": "f()\n\ng()\n  f()\n" + "f()\n" * 100}))
    marks = {line: finder.fingerprint(Location("a.py", line)) for line in (1, 3, 4, 50)}
    assert [(m.twin, m.twins) for m in marks.values()] == [(0, 102), (0, 1), (1, 102), (47, 102)]
    located = finder.locate({line: Wanted(mark, "kind") for line, mark in marks.items()})
    assert located.places == {line: Location("a.py", line) for line in marks}


@pytest.mark.parametrize("block", ["def f{n}(text):\n    eval(text)\n", "    eval(text)\n"])
@pytest.mark.parametrize(("added", "removed"), [(0, 0), (1, 0), (30, 0), (0, 30)])
def test_many_identical_lines_are_placed_with_few_comparisons(block, added, removed, monkeypatch):
    def finder(numbers):
        text = "".join(block.format(n=n) for n in numbers)
        return LineFinder(make_workspace({"a.py": text}))

    count, step, compared = 400, block.count("\n"), []
    before = finder(range(count))
    marks = {n: before.fingerprint(Location("a.py", (n + 1) * step)) for n in range(count)}
    real = fingerprints._likeness
    monkeypatch.setattr(fingerprints, "_likeness", lambda *two: compared.append(0) or real(*two))
    now = [*range(-added, 0), *range(100), *range(100 + removed, count)]
    wanted = {n: Wanted(mark, "eval") for n, mark in marks.items()}
    places = finder(now).locate(wanted).places
    assert len(compared) < count * count / 4
    # One that finds no place is rechecked. At the edge of a cut, two lines are equally alike.
    assert len(set(places.values())) == len(places) >= count - removed - 1
    if "{n}" in block:
        assert sum(now[place.line // step - 1] != n for n, place in places.items()) <= bool(removed)


def test_many_identical_lines_in_identical_blocks_are_followed_far():
    def finder(numbers):
        block = "def f{}(text):\n    a()\n    b()\n    eval(text)\n    c()\n    d()\n"
        return LineFinder(make_workspace({"a.py": "".join(map(block.format, numbers))}))

    before, now = finder(range(60)), [*range(100, 120), *range(60), *range(200, 220)]
    marks = {n: before.fingerprint(Location("a.py", 6 * n + 4)) for n in range(60)}
    places = finder(now).locate({n: Wanted(mark, "eval") for n, mark in marks.items()}).places
    assert {n: now[place.line // 6] for n, place in places.items()} == {n: n for n in marks}
