import re

import pytest
from mutations import survives

from permbn import InputError, Knowledge, read_knowledge
from permbn.graphs.files.knowledge import join_knowledge

COLUMNS = ["a", "b", "c d", "x1", "x2", "no", "on", "1.0", "010", "null"]
YAML = """# Known
tiers:
  - [no, on]
  - - 1.0
    - 010
required_arrows: [[null, c d]]
forbidden_edges:
"""
TETRAD = """/knowledge
addtemporal
3 b "c d"
1*- x*
2 a
// A remark
forbiddirect
no on
requiredirect
a b
forbiddengroup
no on
1.0
"""


def read(folder, text, columns=COLUMNS):
    (folder / "known").write_text(text, "utf-8-sig", newline="\r\n")
    return read_knowledge(folder / "known", columns)


def test_yaml_names_stay_as_typed(tmp_path):
    wanted = Knowledge(tiers=[["no", "on"], ["1.0", "010"]], required_arrows=[("null", "c d")])
    assert read(tmp_path, YAML) == read(tmp_path, YAML, None) == wanted


def test_tetrads_stars_dashes_wildcards_and_groups(tmp_path):
    leaps = [(x, late) for x in ("x1", "x2") for late in ("b", "c d")]
    assert read(tmp_path, TETRAD) == Knowledge(
        tiers=[["x1", "x2"], ["a"], ["b", "c d"]],
        forbidden_edges=[("x1", "x2")],
        required_arrows=[("a", "b")],
        forbidden_arrows=[("no", "1.0"), ("on", "1.0"), ("no", "on"), *leaps],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tier: [[a]]", "Did you mean 'tiers'"),
        ("tiers: [[a]]\ntiers: [[b]]", "The key tiers is given twice"),
        ("required_edges: [a, b]", "list of names"),
        ("tiers:\n- [a]\n- [x3]", "Line 3: Unknown column 'x3'"),
        ("tiers:\n\t- [a]", "line 2"),
        ("tiers: [[a], [b]]\nrequired_arrows: [[b, a]]", "Contradictory"),
        ("addtemporal\n1* a b\nrequiredirect\na b", "Contradictory"),
        ("addtemporal\n1 z*", "Line 2: Unknown column 'z*'"),
        ("/knowledge\ntierstructure mine\n1 a", "'tierstructure mine' is not supported"),
        ("forbiddirect\na c d", "Line 2: Expected two different names"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, text)


def test_two_orders_of_tiers_both_hold():
    first = Knowledge(tiers=[["a"], ["b"]])
    banned = join_knowledge(first, Knowledge(tiers=[["c"], ["b"]])).constraints("abc").banned
    assert banned.tolist() == [[0, 0, 0], [1, 0, 1], [0, 0, 0]]
    with pytest.raises(InputError, match="a before and after b"):
        join_knowledge(first, Knowledge(tiers=[["b"], ["a"]]))


@pytest.mark.parametrize("text", [YAML, TETRAD], ids=["yaml", "tetrad"])
def test_any_input_gives_knowledge_or_an_input_error(tmp_path, text):
    survives(lambda path: read_knowledge(path, COLUMNS), tmp_path / "known", text, 60)


def test_tiers_in_a_file_take_patterns_and_ranges(tmp_path):
    (tmp_path / "k.yaml").write_text("tiers:\n- [A*]\n- ['B1:C1']")
    found = read_knowledge(tmp_path / "k.yaml", ["A1", "A2", "B1", "B2", "C1"])
    assert found.tiers == (("A1", "A2"), ("B1", "B2", "C1"))
