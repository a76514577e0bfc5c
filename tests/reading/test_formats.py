import sys
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest

from permbn.errors import InputError
from permbn.reading import typed

CODES = pd.DataFrame({"sex": [1.0, 2.0, None, 2.0], "visits": [0.0, 1.0, 1.0, 3.0]})
LABELS = {"sex": {1: "male", 2: "female"}}
LABELLED = [["male", 0], ["female", 1], ["-", 1], ["female", 3]]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("t.arff", "read .arff files"),
        ("t.arff.gz", "read .arff files"),
        ("t.sas7bdat", "read .sas7bdat files"),
        ("t.RData", "read .rdata files"),
        ("t.csv.zst", ".zst files. Unpack"),
        ("t.tar.gz", "tar"),
        ("t.dta.gz", "compressed .dta"),
        ("t.dta", "Stata"),
        ("t.sav", "SPSS"),
    ],
)
def test_a_refusal_names_the_format(read, name, message):
    with pytest.raises(InputError, match=message):
        read("a,b\nx,y\n", name)


def test_stata_with_its_value_labels(read, tmp_path):
    CODES.to_stata(tmp_path / "t.dta", write_index=False, value_labels=LABELS)
    assert read(None, "t.dta").fillna("-").to_numpy().tolist() == LABELLED


def test_spss_with_its_value_labels(read, tmp_path, monkeypatch):
    pyreadstat = pytest.importorskip("pyreadstat")
    pyreadstat.write_sav(CODES, str(tmp_path / "t.sav"), variable_value_labels=LABELS)
    assert read(None, "t.sav").fillna("-").to_numpy().tolist() == LABELLED
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"permbn\[spss\]"):
        read(None, "t.sav")


def test_a_named_index_is_a_column_and_bytes_are_text(read, tmp_path):
    assert "group" in read(Path("named-index.parquet"))
    frame = pd.DataFrame({"a": [b"yes", "né".encode()], "b": [*"uv"], "c": [*"st"]})
    frame.set_index("b", append=True).set_index("c", append=True, drop=False).to_parquet(
        tmp_path / "t.parquet"
    )
    assert read(None, "t.parquet").to_dict("list") == {
        "a": ["yes", "né"],
        "b": [*"uv"],
        "c": [*"st"],
    }


@pytest.mark.parametrize(
    ("name", "column", "message"),
    [
        ("merged-cells.xlsx", "group", "are merged cells"),
        ("uncomputed-formulas.xlsx", "flag", "D2 holds a formula with no stored value"),
    ],
)
def test_cells_that_only_excel_fills_are_not_missing(read, name, column, message):
    with pytest.raises(InputError, match=f"{column}.*{message}"):
        read(Path(name))
    assert len(read(Path(name), drop=(column,))) == 200


def save_workbook(path, rows, merged=(), changes=()):
    """``changes`` are replacements in the XML, for what openpyxl does not write."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    with ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, text in parts.items():
            for old, new in changes:
                text = text.replace(old, new)
            archive.writestr(name, text)


def test_a_merged_title_an_escape_and_an_empty_result_do_no_harm(read, tmp_path):
    rows = [["Survey"], ["a", "b"], ["yes_x000D_", "u"], ["yes", '=""']]
    save_workbook(tmp_path / "t.xlsx", rows, ["A1:B1"], [('r="B4"', 'r="B4" t="str"')])
    assert read(None, "t.xlsx").fillna("-").to_dict("list") == {"a": ["yes"] * 2, "b": ["u", "-"]}


@pytest.mark.parametrize(
    ("rows", "merged", "message"),
    [
        ([["a", "b"], ["x", "y"], ["=A2", "=B2"]], [], "A3 holds a formula"),
        ([["a", "b", "=A1"], ["x", "y", "=A2"]], [], "C1 holds a formula"),
        ([["a", None, "c"], ["x", "y", "z"]], ["A1:B1"], "merged cells"),
        ([["a", "b", "c"], ["x", None, "z"]], ["A2:B2"], "'b'.*merged cells"),
    ],
)
def test_holes_are_named_wherever_they_are(read, tmp_path, rows, merged, message):
    save_workbook(tmp_path / "t.xlsx", rows, merged)
    with pytest.raises(InputError, match=message):
        read(None, "t.xlsx")


def test_a_strict_workbook_is_refused_by_name(read, tmp_path):
    usual, strict = "schemas.openxmlformats.org", "purl.oclc.org/ooxml"
    changes = [
        (f"{usual}/spreadsheetml/2006/main", f"{strict}/spreadsheetml/main"),
        (f"{usual}/officeDocument/2006/", f"{strict}/officeDocument/"),
    ]
    save_workbook(tmp_path / "t.xlsx", [["a", "b"], ["x", "y"]], changes=changes)
    with pytest.raises(InputError, match="Strict Open XML"):
        read(None, "t.xlsx")


def save_labelled(path, frame, labels):
    if path.suffix == ".dta":
        frame.to_stata(path, write_index=False, value_labels=labels)
    else:
        pytest.importorskip("pyreadstat").write_sav(frame, str(path), variable_value_labels=labels)


@pytest.mark.parametrize("name", ["t.dta", "t.sav"])
def test_two_codes_never_become_one_level(read, tmp_path, name):
    frame = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [1.0, 2, 3, 4]})
    labels = {"a": {1: "yes", 2: "other", 3: "other", 4: " ", 9: "yes"}, "b": {1: "2"}}
    save_labelled(tmp_path / name, frame, labels)
    assert read(None, name).to_dict("list") == {
        "a": ["yes", "other (2)", "other (3)", "4"],
        "b": ["2 (1)", "2 (2)", "3", "4"],
    }


@pytest.mark.parametrize("name", ["t.dta", "t.sav"])
@pytest.mark.parametrize("unit", ["rows", "columns"])
def test_a_limit_is_checked_in_the_header(read, tmp_path, monkeypatch, name, unit):
    save_labelled(tmp_path / name, pd.concat([CODES] * 500), LABELS)
    # Without its last rows, the file cannot be loaded.
    content = (tmp_path / name).read_bytes()[:-5000]
    with pytest.raises(InputError, match="not a readable"):
        read(content, name)
    monkeypatch.setattr(typed, f"MAX_{unit.upper()}", 1)
    with pytest.raises(InputError, match=f"{name}: The file is over the limit of 1 {unit}"):
        read(content, name)


@pytest.mark.parametrize(
    ("index", "noted"),
    [
        (pd.Index([*"ppqq"]), True),
        (pd.Index([*"ppqq"], name="visits"), True),
        (pd.Index([7, 3, 3, 1]), False),
        (pd.Index(CODES["visits"]), False),
    ],
)
def test_an_index_that_may_be_a_variable_is_noted(read, notes, tmp_path, index, noted):
    CODES.set_axis(index).to_parquet(tmp_path / "t.parquet")
    assert list(read(None, "t.parquet")) == list(CODES)
    assert any("pandas' index" in note for note in notes) == noted


@pytest.mark.parametrize(
    ("method", "name", "message"),
    [
        ("to_csv", "t.gz", "gzip"),
        ("to_csv", "t.bz2", "bzip2"),
        ("to_csv", "t.xz", "xz"),
        ("to_excel", "t.xlsx", "workbook"),
        ("to_parquet", "t.parquet", "Parquet"),
        ("to_stata", "t.dta", "Stata"),
        ("to_json", "t.json", "JSON"),
    ],
)
def test_a_file_with_the_wrong_suffix_is_named_by_its_format(read, tmp_path, method, name, message):
    getattr(CODES, method)(tmp_path / name)
    with pytest.raises(InputError, match=f"Despite its name, this is an? {message}"):
        read((tmp_path / name).read_bytes(), "t.csv")


def test_arff_as_text_and_an_old_or_locked_workbook_are_named(read):
    arff = "% Notes\n@RELATION r\n@attribute a {x,y}\n@attribute b {u,v,w}\n@data\nx,u\ny,v\n"
    with pytest.raises(InputError, match="an ARFF file"):
        read(arff, "t.txt")
    with pytest.raises(InputError, match="Excel 97-2003 file, or one with a password"):
        read(b"\xd0\xcf\x11\xe0" + bytes(500), "t.xlsx")
