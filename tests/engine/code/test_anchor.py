import pytest

from runs.engine.code.anchor import anchor
from runs.engine.code.spans import Span
from tests.support.repos import make_workspace

CODE = """\
def find(name):
\tquery = "SELECT * FROM t WHERE n = '%s'" % name
\treturn db.execute(
\t\tquery,
\t)

def parse(text):
    value = literal_eval(text)
    os.system(text)
    print("Wait...", value)
    os.system(text)
    return None
KEY = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
"""
WORKSPACE = make_workspace({"app/a.py": CODE.replace("\n", "\r\n")})


@pytest.mark.parametrize(
    ("quote", "start", "end"),
    [
        ("WHERE n = '%s'", 2, 2),
        ("  value=literal_eval( text )", 8, 8),
        ("return db.execute(query,)", 3, 5),
        ("7|def parse(text):\n8|    value = literal_eval(text)", 7, 8),
        ("```python\ndef parse(text):\n```", 7, 7),
        ("`def parse(text):`", 7, 7),
        ("def parse(text):\n    # ...\n    return None", 7, 12),
        ('query = "SELECT ... % name', 2, 2),
        ('print("Wait...", value)', 10, 10),
        ('KEY = "0123456…', 13, 13),
        (CODE.splitlines()[-1][:65], 13, 13),
        ("7|def parse(text):\n9|    os.system(text)", 7, 9),
        ("def parse(text):\\n    value", 7, 8),
    ],
)
def test_a_quote_is_found_however_it_was_copied(quote, start, end):
    assert anchor(WORKSPACE, "./app/a.py", quote, 1) == Span("app/a.py", start, end)


@pytest.mark.parametrize(("claimed", "line"), [(None, 9), (9, 9), (11, 11), (500, 11)])
def test_the_occurrence_nearest_the_claimed_line_wins(claimed, line):
    assert anchor(WORKSPACE, "app/a.py", "os.system(text)", claimed).start == line


@pytest.mark.parametrize(
    "quote",
    [
        *("", " \n", ")", "...", "12|", "```\n```", "return None", "name", "def ... return"),
        *("eval(text)", "os.system(name)", "def parse(text): ... exec(text)"),
        "def parse(text):\n...\ndef find(name):",
        "def parse(text):\n    os.system(text)",
    ],
)
def test_a_trivial_or_invented_quote_is_not_anchored(quote):
    assert anchor(WORKSPACE, "app/a.py", quote, 8) is None


def test_a_quote_from_a_missing_file_is_not_anchored():
    assert anchor(WORKSPACE, "app/b.py", "os.system(text)", 9) is None
