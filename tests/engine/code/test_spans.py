from hypothesis import given, settings
from hypothesis import strategies as st

from runs.engine.code.spans import Span, count_lines, describe, intersect, merge, subtract

span_lists = st.lists(
    st.builds(Span, st.sampled_from(["a", "b"]), st.integers(1, 30), st.integers(0, 30)), max_size=6
)


def lines_of(spans):
    return {(span.path, line) for span in spans for line in range(span.start, span.end + 1)}


@settings(derandomize=True, deadline=None)
@given(span_lists, span_lists)
def test_span_arithmetic_agrees_with_sets_of_lines(a, b):
    assert lines_of(merge(a)) == lines_of(a)
    assert lines_of(subtract(a, b)) == lines_of(a) - lines_of(b)
    assert lines_of(intersect(a, b)) == lines_of(a) & lines_of(b)
    assert count_lines(a) == len(lines_of(a))
    assert subtract(a, b) == merge(subtract(a, b))


def test_touching_spans_are_joined_and_described_in_order():
    spans = merge([Span("b.py", 3, 9), Span("a.py", 21, 40), Span("a.py", 1, 20)])
    assert describe(spans) == "a.py:1-40, b.py:3-9"
