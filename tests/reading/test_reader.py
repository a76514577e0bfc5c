import gzip
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest

from permbn.data.dataset import MAX_COLUMNS, Dataset
from permbn.data.schema import Schema
from permbn.errors import InputError
from permbn.reading import delimited
from permbn.reading.options import ReadOptions
from permbn.reading.reader import read_names, read_table, read_tables

NAMES = ["smoker", "région", "dose", "weight"]
ROWS = [
    [["yes", "no"][row % 2], ["Île", "Côte d'Or", "Sud"][row % 3], ["0.5", "1"][row // 15], weight]
    for row, weight in enumerate(f"{1000.25 + 7 * step}" for step in range(30))
]


def lines(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


CLEAN = lines([NAMES, *ROWS])
EUROPEAN = lines([NAMES, *ROWS], ";").replace(".", ",")


def assert_clean(frame, names=NAMES):
    assert list(frame) == names
    assert frame.to_numpy().tolist() == [[*row[:2], *map(float, row[2:])] for row in ROWS]


def column(*values, separator=","):
    return lines([["x", "y"], *([value, "k"] for value in values)], separator)


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace(";10", ";1.0").replace(";11", ";1.1"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\nno,Sud", "\n\n,,,\n  \nno,Sud") + ",,,\n",
    "title": "Survey 2024\n\n" + CLEAN,
    "title padded by a spreadsheet": "Survey 2024;;;\n;;;\n" + EUROPEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "footnote": CLEAN + "Source: ours,,,\n",
    "totals": CLEAN + "Total,,22.5,33052.5\n",
    "totals without a label": CLEAN + ",,22.5,33052.5\n",
    "means": CLEAN + "Mean,,0.75,1101.8\n",
    "footnote without separators": CLEAN + "Confidential\n",
    "header repeated": CLEAN + lines([NAMES]),
    "quotes": lines([f'"{cell}"' for cell in row] for row in [NAMES, *ROWS]),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "decomposed accents": CLEAN.replace("é", "e\u0301").replace("Î", "I\u0302", 2),
    "1.0 for 1": CLEAN.replace(",1,", ",1.0,", 3).replace(",0.5,", ",5.0e-01,", 3),
    "pandas' row names": lines([["", *NAMES], *([f"r{n}", *row] for n, row in enumerate(ROWS))]),
    "R's row names": lines([NAMES, *([str(n), *row] for n, row in enumerate(ROWS))]),
}


@pytest.mark.parametrize("kind", SAME)
def test_a_file_as_users_save_it_gives_the_clean_result(read, kind):
    assert_clean(read(SAME[kind]))


@pytest.mark.parametrize(
    "kind", ["title", "footnote", "totals", "header repeated", "R's row names"]
)
def test_nothing_is_left_out_in_silence(read, notes, kind):
    read(SAME[kind])
    assert len(notes) == 1 and "Left out" in notes[0]


@pytest.mark.parametrize(
    ("content", "flag", "options"),
    [
        (CLEAN.encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
        (
            CLEAN.replace("Côte d'Or", '"Côte d\'Or"').replace(",", " "),
            "--separator",
            {"separator": " "},
        ),
        ("Survey, 2024\n" + CLEAN, "--skip", {"skip": 1}),
        ("Person,,Drug,\n" + CLEAN, "--skip", {"skip": 1}),
        ("A,B,C,D\n" + CLEAN, "--skip 1", {"skip": 1}),
        (CLEAN.replace("yes", "Yes", 1), "'Yes' and 'yes'.*--case merge", {"case": "merge"}),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(read, content, flag, options):
    with pytest.raises(InputError, match=flag):
        read(content)
    frame = read(content, **options)
    assert list(frame) == NAMES
    assert frame["smoker"].tolist() == [row[0] for row in ROWS]


def test_a_file_without_a_header_never_loses_its_first_row(read):
    with pytest.raises(InputError, match="--no-header"):
        read(lines(ROWS))
    assert_clean(read(lines(ROWS), header=False), ["V1", "V2", "V3", "V4"])


def test_numbers_as_names_need_confirming(read):
    content = lines([["2019", "2020"], *product("ab", "cd")])
    with pytest.raises(InputError, match="--header"):
        read(content)
    assert list(read(content, header=True)) == ["2019", "2020"]


def test_a_name_that_is_also_a_level_does_not_stop(read):
    assert len(read(CLEAN.replace("yes", "smoker"))) == len(ROWS)


def test_gzip_workbook_and_parquet(read, tmp_path):
    assert_clean(read(gzip.compress(EUROPEAN.encode()), "a.CSV.gz"))
    typed = pd.DataFrame(ROWS, columns=NAMES).astype({"dose": float, "weight": float})
    typed.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1)
    assert_clean(read(None, "a.xlsx"))
    typed.set_axis(range(60, 0, -2)).to_parquet(tmp_path / "a.parquet")
    assert_clean(read(None, "a.parquet"))


def test_parquet_keeps_declared_levels(read, tmp_path):
    frame = pd.DataFrame({"x": pd.Categorical(["a", None], ["a", "b"]), "y": [True, False]})
    frame.to_parquet(tmp_path / "a.parquet")
    assert Dataset.from_frame(read(None, "a.parquet")).levels == (("a", "b"), ("FALSE", "TRUE"))


def test_two_sheets_of_data_need_a_choice(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for title in ("first", "second"):
        sheet = book.create_sheet(title)
        for row in [NAMES, *ROWS]:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"sheets 'first', 'second'.*--sheet"):
        read(None, "a.xlsx")
    assert_clean(read(None, "a.xlsx", sheet="second"))


def test_labels_are_kept_as_typed(read):
    labels = ["None", "TRUE", "01", "1", "1E5", "=A1", "12345678901234567890123456789012"]
    assert read(column(*labels))["x"].tolist() == labels
    assert read(column("Aa", "aa"), case="keep")["x"].tolist() == ["Aa", "aa"]


def test_missing_cells_are_counted_and_the_set_can_change(read, notes):
    content = column("", "NA", "?", "-99.0", "n/a")
    assert read(content)["x"].isna().tolist() == [True, True, True, False, False]
    assert "--missing n/a" in notes[0] and "3 of 10 cells are missing" in notes[1]
    assert read(content, missing=("-99",))["x"].dropna().tolist() == ["NA", "?", "n/a"]


@pytest.mark.parametrize(
    ("cell", "thousands", "decimal"), [("1,234", ".", ","), ("1.234", ",", ".")]
)
def test_a_mark_before_three_digits_is_not_guessed(read, cell, thousands, decimal):
    content = column(cell, "7", separator=";")
    with pytest.raises(InputError, match="--decimal"):
        read(content)
    assert read(content, decimal=thousands)["x"][0] == 1234
    assert read(content, decimal=decimal)["x"][0] == 1.234


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "empty"),
        ("a,b\n", "a.csv", "no rows"),
        ("a,b\nkg,cm\n1,2\n1,2\n2,3\n", "a.csv", "Line 2 looks like a second header"),
        (None, "a.csv", "No such file"),
        (CLEAN + "yes,Sud\n", "a.csv", "Line 32 has 2 cells"),
        (CLEAN + "yes,Sud,1,2,3\n", "a.csv", "Line 32 has 5 cells"),
        (CLEAN.replace("yes", '"yes', 1), "a.csv", "line 2.*quotes"),
        (CLEAN.replace("dose", "weight"), "a.csv", "two columns 'weight'"),
        (CLEAN.replace("dose", ""), "a.csv", "Column 3 has no name"),
        (EUROPEAN.replace("0,5", "0.5", 1), "a.csv", "both '0.5' and '0,5'"),
        (gzip.compress(CLEAN.encode())[:-20], "a.csv.gz", "gzip"),
        (CLEAN, "a.xlsx", "workbook"),
        (CLEAN, "a.parquet", "Parquet"),
        (CLEAN, "a.xls", "Save the table as"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_broken_file_is_refused_with_its_cause(read, content, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(content, name)


def test_limits_are_named(read, monkeypatch):
    with pytest.raises(InputError, match=f"limit of {MAX_COLUMNS:,} columns"):
        read(lines([["c"] * (MAX_COLUMNS + 2)] * 2))
    with pytest.raises(InputError, match="characters in a line"):
        read("a," * delimited.MAX_LINE)
    monkeypatch.setattr(delimited, "MAX_ROWS", 10)
    monkeypatch.setattr(delimited, "_records", None)  # The refusal comes before any parsing.
    with pytest.raises(InputError, match="limit of 10 rows"):
        read(CLEAN)


def test_columns_can_be_chosen_declared_and_binned(read, tmp_path):
    assert list(read(CLEAN, columns=("dose, smoker",))) == ["smoker", "dose"]
    assert list(read(CLEAN.replace("yes", "Yes", 1), drop=("smoker",))) == NAMES[1:]
    assert read_names(tmp_path / "données (1).csv") == NAMES
    assert len(read(CLEAN, categorical=("weight",))["weight"].cat.categories) == 30
    assert read(CLEAN, bin_all=True)["weight"].value_counts().tolist() == [10, 10, 10]
    with pytest.raises(InputError, match="Did you mean 'weight'"):
        read(CLEAN, drop=("wieght",))
    with pytest.raises(InputError, match="must hold numbers, but holds 'yes'"):
        read(CLEAN, bin=("smoker",))


@pytest.mark.parametrize(
    ("values", "cuts", "sizes"),
    [([0] * 8 + [1, 2, 3], (0,), [8, 3]), ([1, 2, 3] + [9] * 9, (6,), [3, 9]), ([5, 5], (), [2])],
)
def test_ties_stay_in_one_bin_and_the_cuts_reach_the_schema(read, values, cuts, sizes):
    frame = read(column(*map(str, values)), bin=("x",))
    assert frame["x"].value_counts(sort=False).tolist() == sizes
    assert Schema.infer(frame)["x"].cuts == cuts


def test_python_gives_flags_as_keywords_and_is_advised_in_keywords(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\nYes,NA\nyes,-99\nno,b\n")
    with pytest.raises(InputError, match="Give case='merge' if"):
        read_table(path)
    frame = read_table(path, case="merge", missing=-99, not_missing="NA", ordered="x=no,yes")
    assert frame["x"].cat.codes.tolist() == [1, 1, 0]
    assert frame["y"].isna().tolist() == [False, True, False]
    with pytest.raises(InputError, match="Did you mean 'drop'"):
        read_table(path, dorp="x")
    for wrong in {"header": "no"}, {"missing": {"y": 1}}, {"separator": 1}, {"bins": 10**7}:
        with pytest.raises(InputError, match="cannot be"):
            read_table(path, **wrong)
    with pytest.warns(UserWarning, match="Took 'NA' in column 'y'"):
        assert list(read_table(path, columns={"y"})) == ["y"]


def test_names_that_differ_in_case_between_files_are_not_guessed(tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    paths[0].write_text(column("a", "b"))
    paths[1].write_text(column("a", "b").replace("x,y", "X,z"))
    with pytest.raises(InputError, match="case='merge'"):
        read_tables(paths)
    frames = read_tables(paths, ReadOptions(case="merge", drop=("z",)))
    assert [list(frame) for frame in frames] == [["x", "y"], ["x"]]


LEVELS = [["low", "x", "1"], ["high", "y", "0"]] * 5


@pytest.mark.parametrize("header", [None, False])
@pytest.mark.parametrize(
    "row", ["average,x,1", "low,y,5", "Sum,x,5", "z,,", ",,5", "average,,1", "average,,"]
)
def test_a_row_that_may_be_data_is_kept_wherever_it_stands(read, row, header):
    names = "" if header is False else "g,h,k\n"
    middle = read(names + lines(LEVELS[:4]) + f"{row}\n" + lines(LEVELS[4:]), header=header)
    last = read(names + lines(LEVELS) + f"{row}\n", header=header)
    assert len(last) == 11 and last.iloc[-1].equals(middle.iloc[4])
    assert len(read(f"{row}\n" + lines(LEVELS), header=False)) == 11


def test_totals_that_do_not_add_up_are_a_question(read):
    with pytest.raises(InputError, match=r"Line 32 holds 'Total'.*--keep-rows"):
        read(CLEAN + "Total,,22.5,9\n")


@pytest.mark.parametrize("kind", ["totals", "footnote", "header repeated"])
def test_every_row_can_be_kept(read, kind):
    assert len(read(SAME[kind], keep_rows=True, header=True)) == len(ROWS) + 1


def test_declared_codes_stay_as_typed_and_a_merge_is_noted(read, notes):
    content = column("250.1", "250.10", "250.1")
    assert read(content, categorical=("x",))["x"].tolist() == ["250.1", "250.10", "250.1"]
    read(CLEAN.replace("1000.25", "1007.250"))  # Measurements are not levels.
    assert not notes
    assert read(content)["x"].nunique() == 1
    assert "'250.1' and '250.10', read as one value" in notes[0]


def test_one_column_needs_no_separator(read):
    assert read("size\nvery big\nsmall\n")["size"].tolist() == ["very big", "small"]


def test_a_float32_parquet_column_reads_as_its_csv_does(tmp_path):
    frame = pd.DataFrame({"dose": np.array([0.1, 0.7, 3] * 2, np.float32), "site": [*"aabbcc"]})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv", index=False)
    typed, text = (read_table(tmp_path / name) for name in ("t.parquet", "t.csv"))
    pd.testing.assert_frame_equal(typed, text)


def test_bin_all_stops_at_many_different_words_in_a_measurement(read):
    content = column(*[*map(str, range(20, 80)), "old", "young", "<20", ">80", "adult"] * 40)
    with pytest.raises(InputError, match="numbers mixed with text, such as 'old'"):
        read(content, bin_all=True)
