import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.engine.code.slices import cut, named_spans
from runs.engine.code.spans import Span, count_lines, describe, merge
from tests.support.repos import build_index, make_workspace

PATHS = [
    *("a.py", "a.py.bak", "run", "Makefile", ".env", "api/v.py", "api/deep/w.py", "api/x.js"),
    *("my docs/read me (old).txt", "app/[id]/page.tsx", "pkg_01/__init__.py", "src/auth/é.py"),
]
WORKSPACE = make_workspace(dict.fromkeys(PATHS, "line\n" * 100))
API = ["api/deep/w.py", "api/v.py", "api/x.js"]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Read api/v.py, then (./a.py). Why a.py?", ["api/v.py", "a.py"]),
        ("See a.py.bak and .env; also the Makefile.", ["a.py.bak", ".env", "Makefile"]),
        ("Audit api/.", API),
        ("Audit `api`", API),
        ("Audit the api folder", API),
        ("api", API),
        ("Audit api/deep and pkg_01.", ["api/deep/w.py", "pkg_01/__init__.py"]),
        ("Check how the api and app run, and/or fail / stop * 2 ... /* x */", []),
        ("Not api/missing.py, my_a.py, other/a.py or https://example.com/a.py", []),
        ("Start with ./run", ["run"]),
        ("- **api/v.py**\n* *a.py*: why", ["api/v.py", "a.py"]),
        ("api/*.py", ["api/v.py"]),
        ("api/**/*.py.", ["api/deep/w.py", "api/v.py"]),
        ("all *.js files", ["api/x.js"]),
        ("api/{v.py,x.js}", ["api/v.py", "api/x.js"]),
        ("Open my docs/read me (old).txt, please", ["my docs/read me (old).txt"]),
        ("my docs/*", ["my docs/read me (old).txt"]),
        ("app/[id]/page.tsx!", ["app/[id]/page.tsx"]),
        ("w.py, auth/ and api\\v.py", ["api/deep/w.py", "src/auth/é.py", "api/v.py"]),
        ("the call at a.py:12", ["a.py"]),
    ],
)
def test_prose_names_whole_files_in_its_order(text, paths):
    assert named_spans(text, WORKSPACE) == [Span(path, 1, 100) for path in paths]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.py:10-80.", "a.py:10-80"),
        ("`a.py` (lines 10\u201380)", "a.py:10-80"),
        ("a.py#L10-L80", "a.py:10-80"),
        ("lines 10 to 80 of a.py", "a.py:10-80"),
        ("a.py:90-500, v.py:95-end", "a.py:90-100, api/v.py:95-100"),
        ("a.py:1-5,20-30 and a.py:6-9", "a.py:1-9, a.py:20-30"),
    ],
)
def test_prose_names_line_ranges(text, expected):
    assert describe(named_spans(text, WORKSPACE)) == expected


def wholes(workspace):
    return [workspace.whole(path) for path in workspace.paths]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from([0, 5, 20, 20, 60, 900]), max_size=80), max_size=6),
    st.integers(0, 3000),
    st.integers(0, 3),
)
def test_every_line_is_in_a_slice_that_fits(files, limit, variation):
    texts = ["".join("x" * width + "\n" for width in widths) for widths in files]
    workspace = make_workspace({f"d{n % 2}/f{n}": text for n, text in enumerate(texts)})
    slices = cut(wholes(workspace), workspace, limit, variation)
    assert merge(span for spans in slices for span in spans) == merge(wholes(workspace))
    for spans in slices:
        assert sum(map(workspace.size, spans)) <= limit or count_lines(spans) == 1


def test_files_that_fit_stay_whole_and_in_even_slices():
    workspace = make_workspace({f"f{n}": "x" * 950 for n in range(10)})
    slices = cut(wholes(workspace), workspace, 9500)
    assert slices == [wholes(workspace)[:5], wholes(workspace)[5:]]
    assert cut(wholes(workspace), workspace, 9500, variation=1) != slices


def test_a_big_file_is_split_evenly_with_overlap_and_elsewhere_on_another_pass():
    workspace = make_workspace({"big": ("x" * 45 + "\n") * 1000})
    [first], [second], [third] = cut(wholes(workspace), workspace, 20_000)
    assert (first.end - second.start, second.end - third.start) == (9, 9)
    assert max(first.lines, second.lines) - third.lines < 20
    again = cut(wholes(workspace), workspace, 20_000, variation=1)
    assert {first.end, second.end}.isdisjoint(spans[-1].end for spans in again)


def test_an_indexed_file_is_cut_between_its_functions_on_every_pass():
    text = "".join(f"@route\ndef f{n}():\n" + "    step(1, 2, 3)\n" * 21 for n in range(40))
    workspace = make_workspace({"big.py": text})
    index = build_index(workspace)
    passes = [cut(wholes(workspace), workspace, 8000, variation, index) for variation in range(3)]
    for slices in passes:
        spans = [span for spans in slices for span in spans]
        assert all(span.start % 23 == 1 and span.end % 23 == 0 for span in spans)
        assert sum(span.lines for span in spans) == count_lines(spans) == 920
        assert all(sum(map(workspace.size, spans)) <= 8000 for spans in slices)
    assert passes[0] != passes[1] != passes[2] != passes[0]


def test_files_that_use_each_other_share_a_slice_on_the_first_pass():
    imports = {"a": "y", "b": "z", "y": "os", "z": "os"}
    workspace = make_workspace({f"{a}.py": f"import {b}\n#{'x' * 900}" for a, b in imports.items()})
    index = build_index(workspace)

    def groups(variation):
        slices = cut(wholes(workspace), workspace, 2000, variation, index)
        return {"".join(span.path[0] for span in spans) for spans in slices}

    assert groups(0) == {"ay", "bz"}
    assert groups(1).isdisjoint(groups(0))
