import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from permbn.cli.main import main


def column(*cells):
    return "x,y\n" + "".join(f"{cell},k\n" for cell in cells)


def test_a_star_is_noted_and_can_be_made_missing(read, notes):
    read(Path("star-for-missing.tsv"))
    assert len(notes) == 1 and "--missing '*'" in notes[0]
    assert len(read(Path("star-for-missing.tsv"), missing=("*",)).dropna()) == 80


@pytest.mark.parametrize(
    "marker", ["-", "\\N", ".a", "..", "#NULL!", "#NAME?", "(null)", "NaT", "-9", "999"]
)
def test_other_programs_markers_are_noted(read, notes, marker):
    read(column(0, 1, 12, marker))
    assert len(notes) == 1 and f"--missing {shlex.quote(marker)}" in notes[0]


@pytest.mark.parametrize(
    "levels", ["None mild severe", "+ - 0", "++ +++ -", "* ** ns", "97 98 99", "-9 -4 3", "1 2 9"]
)
def test_ordinary_levels_are_not(read, notes, levels):
    assert read(column(*levels.split()))["x"].nunique() == 3 and not notes


def test_a_marker_is_noted_beside_grades(read, notes):
    read(column("+", "-", "n/a"))
    assert len(notes) == 1 and "--missing n/a" in notes[0]


def test_a_marker_for_one_column(read, notes):
    frame = read("a=b,hbp\n2,2.0\n1,1\n3,1\n", missing=("hbp=2", "a=b=3"))
    assert frame.fillna(0).to_dict("list") == {"a=b": [2, 1, 0], "hbp": [0, 1, 1]}
    assert not any("matches no cell" in note for note in notes)


@pytest.mark.parametrize("marker", ["7", "y=1", "z=1"])
def test_a_marker_that_matches_nothing_is_noted(read, notes, marker):
    read(column(0, 1), missing=("NA", marker))
    assert len(notes) == 1 and f"{marker!r} matches no cell" in notes[0]


def test_a_model_keeps_a_columns_marker_when_the_column_moves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("p,0,0\nq,1,2\np,0,2\nq,2,0\n" * 10)
    Path("new.csv").write_text("2,0\n0,2\n")
    fit = "fit t.csv --no-header --target V1 --missing V2=2 --missing -5 --objective ml -o m.json"
    assert CliRunner().invoke(main, fit.split()).exit_code == 0
    result = CliRunner().invoke(main, ["predict", "m.json", "new.csv", "--no-header"])
    assert "1 of 4 cells are missing" in result.stderr and "most of all in 'V1'" in result.stderr
    assert "matches no cell" not in result.stderr


@pytest.mark.parametrize(
    "marker", ["-1", "-8", "98", "888", "-2147483648", "$null$", "#####", "#¡VALOR!", "k.A."]
)
def test_surveys_codes_and_more_programs_markers_are_noted(read, notes, marker):
    read(column(0, 1, 2, marker))
    assert len(notes) == 1 and f"--missing {shlex.quote(marker)}" in notes[0]


@pytest.mark.parametrize("levels", ["-1 0 1", "-2 -1 0 1 2", "-8 0 8", "60 77 88 98", "1 2 7 8"])
def test_scales_and_measurements_hold_no_code(read, notes, levels):
    read(column(*levels.split()))
    assert not notes


@pytest.mark.parametrize("marker", ["-99.0", "x=-99.00", " -99"])
def test_a_marker_matches_any_spelling_of_its_number(read, notes, marker):
    assert read(column(0, 1, -99), missing=(marker,))["x"].isna().tolist() == [False, False, True]
    assert not any("matches no cell" in note for note in notes)


def test_merging_case_covers_the_users_markers_but_not_sodium(read):
    frame = read(column("Unk", "UNK", "Na", "NA"), missing=("NA", "UNK"), case="merge")
    assert frame["x"].fillna("-").tolist() == ["-", "-", "na", "-"]
