import pytest

from runs.cases.cwe import are_related, name_of


def both_ways(pair):
    a, b = pair.split()
    return {are_related(f"cwe-{a}", f"CWE-{b}"), are_related(f"cwe-{b}", f"CWE-{a}")}


@pytest.mark.parametrize(
    "pair",
    ["89 943", "94 95", "77 78", "22 23", "798 259", "798 321", "327 328", "863 639", "22 24"],
)
def test_a_flaw_is_related_to_its_narrow_parent_and_grandparent(pair):
    assert both_ways(pair) == {True}


@pytest.mark.parametrize(
    "pair",
    ["79 89", "78 89", "89 74", "79 74", "200 209", "89 90", "22 668", "284 285", "89 99999"],
)
def test_siblings_and_wide_classes_are_not_related(pair):
    assert both_ways(pair) == {False}


@pytest.mark.parametrize("kind", ["", "89", "sql injection"])
def test_what_is_no_cwe_has_no_relative_and_no_name(kind):
    assert (are_related(kind, "cwe-89"), are_related(kind, kind)) == (False, False)
    assert name_of(kind) == ""


def test_a_weakness_has_mitres_name():
    assert name_of("cwe-798") == "Use of Hard-coded Credentials"
    assert name_of("CWE-99999") == ""
