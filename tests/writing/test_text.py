import csv

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from permbn.writing import text

AWKWARD = ["=1+1", "$a$ and $b", "_x_", "a_b", "<b>x</b>", "a|b", '"q"', "*a*", "[a](b)", "a\\|b"]


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_is_guarded(cell):
    assert text.spreadsheet(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["-1", "+2.5e-3", "-", "+", "a=b", ""])
def test_numbers_and_plain_text_are_not_guarded(cell):
    assert text.spreadsheet(cell) == cell


def test_a_csv_guards_its_header_and_every_kind_of_text_column(tmp_path):
    frame = pd.DataFrame({"=h": ["=a"], "level": pd.Categorical(["@b"]), "number": [-1.5]})
    text.write_csv(frame, tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [["'=h", "level", "number"], ["'=a", "'@b", "-1.5"]]


@pytest.mark.parametrize("label", [*AWKWARD, "&amp;", "~~a~~", "`a`"])
def test_a_markdown_parser_reads_a_table_cell_back(label):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(f"| h |\n| - |\n| {text.markdown(label)} |\n")
    cell = [token for token in tokens if token.type == "inline"][-1]
    assert [(child.type, child.content) for child in cell.children] == [("text", label)]


def test_latex_has_no_live_character():
    assert text.latex(r"5% of $a_b & \x{}") == r"5\% of \$a\_b \& \textbackslash{}x\{\}"
    assert text.latex("<|") == r"\textless{}\textbar{}"


def test_matplotlib_draws_every_label_as_text():
    labels = [*AWKWARD, r"$\nonsense{$"]
    axes = Figure().subplots()
    for label in labels:
        axes.plot([], label=text.figure_label(label))
    legend = axes.legend()
    axes.figure.draw_without_rendering()
    assert len(legend.get_texts()) == len(labels)


def test_the_terminal_gets_no_control_code():
    assert text.terminal("é\x1b[2J\n\u202e") == r"é\x1b[2J\n\u202e"


def test_a_table_keeps_markup_wide_characters_and_long_names():
    long = "a long name " * 30 + "end"
    rows = [["[red]x[/] :smile:", "1"], ["年齢", "22"], ["\x1b[2J", "333"]]
    assert text.aligned(rows).splitlines() == [
        "  [red]x[/] :smile:     1",
        "  年齢                 22",
        "  \\x1b[2J             333",
    ]
    assert text.aligned([["1", long], ["22", "b"]], texts=[1]) == f"   1   {long}\n  22   b"
    assert text.aligned([]) == ""
