import json

import pytest

from runs.cases import triage
from runs.errors import InputError
from runs.reporting.labels import labels_from_triage, read_labels
from runs.reporting.scoring import scores
from tests.support.repos import commit
from tests.support.site import user_named
from tests.support.swarm import role_of

LABELS = """file,line,cwe,real
app/views.py,4,CWE-095,yes
app/views.py,5,95,yes
app/maths.py,1-2,,no
jobs/queue.py,3,CWE-89,yes
"""


def test_the_score_agrees_with_a_case_worked_by_hand(audit, repo, endpoint, tmp_path):
    # Four findings. views.py:5 is true, and takes only the nearer of its two labels. maths.py:2 is
    # false, and refuted. queue.py:3 has another CWE than its label, and extra.py has no label.
    commit(repo, {"app/extra.py": "eval(other)\n"})
    (tmp_path / "labels.csv").write_text(LABELS)
    before, after = scores(audit(), read_labels(tmp_path / "labels.csv"), 3).values()
    assert (before.precision, before.recall, before.unlabelled) == (1 / 2, 1 / 3, 2)
    assert (after.precision, after.recall, after.unlabelled) == (1, 1 / 3, 2)
    assert [(miss.file, miss.line) for miss in after.misses] == [
        ("app/views.py", 4),
        ("jobs/queue.py", 3),
    ]
    billed = [(role_of(b.prompt), b.input_tokens + 2 * b.output_tokens) for b in endpoint.billed]
    assert after.cost_per_true * 10**6 == sum(cost for _, cost in billed)
    assert before.cost_per_true * 10**6 == sum(c for role, c in billed if role != "verifier")


@pytest.mark.parametrize(
    "cwes", ["CWE-94, CWE-95", "94 or 095", "CWE-94 (code); cwe 95 (eval)", [94, "CWE-95"]]
)
def test_a_label_may_name_several_cwes(tmp_path, cwes):
    (tmp_path / "l").write_text(json.dumps([{"file": "a", "line": 1, "real": True, "cwe": cwes}]))
    [label] = read_labels(tmp_path / "l")
    assert [cwe[-2:] for cwe in label.cwes] == ["94", "95"]


def test_any_of_a_labels_cwes_will_do(audit, tmp_path):
    rows = "file,line,cwe,real\napp/views.py,5,94 95,yes\njobs/queue.py,3,CWE-78;CWE-94,yes\n"
    (tmp_path / "labels").write_text(rows)
    score = scores(audit(), read_labels(tmp_path / "labels"), 3)["After verification"]
    assert (score.true, [miss.file for miss in score.misses]) == (1, ["jobs/queue.py"])


def test_the_sources_own_triage_serves_as_labels(audit):
    run = audit()
    cases = dict(run.findings.values_list("path", "case"))
    triage.decide(user_named("ada"), {cases["app/views.py"]: 0}, {"state": "confirmed"})
    triage.decide(user_named("ada"), {cases["jobs/queue.py"]: 0}, {"state": "false_positive"})
    score = scores(run, labels_from_triage(run), 0)["After verification"]
    assert (score.true, score.false) == (1, 1)


def test_labels_as_a_spreadsheet_saves_them_read_the_same(tmp_path):
    (tmp_path / "clean").write_text(LABELS)
    saved = (
        "sep=;\r\nKnown flaws;;;\r\n"
        + LABELS.replace("file,", "File ,").replace(",", ";").replace("\n", "\r\n")
        + ";;;\r\n"
    )
    (tmp_path / "saved").write_bytes(saved.encode("utf-8-sig"))
    assert read_labels(tmp_path / "saved") == read_labels(tmp_path / "clean")


def test_a_bad_label_is_named(tmp_path):
    (tmp_path / "labels").write_text('[{"file": "a", "line": 1, "real": true}, {"file": "a"}]')
    with pytest.raises(InputError, match="label 2: line"):
        read_labels(tmp_path / "labels")
