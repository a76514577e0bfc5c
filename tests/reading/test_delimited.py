import bz2
import gzip
import lzma
from pathlib import Path

import pytest

from permbn.errors import InputError

BODY = "a,u,0\nb,v,1\nb,u,0\na,v,1\n" * 10


def test_tsv_means_tabs(read):
    assert list(read(Path("comma-in-tsv.tsv"))) == ["City, state", "smoker", "sick"]
    assert list(read(gzip.compress(b"a;b\tc\nx;y\tz\n"), "t.TSV.gz")) == ["a;b", "c"]


@pytest.mark.parametrize(
    ("content", "separator", "header"),
    [
        (Path("decimal-commas.csv"), ";", False),
        ("n y 1,5\ny n 2,5\n", "space", False),
        ("a|b,c,d\nx|y,z,w\nx|v,z,w\n", ",", None),
        ("a, b\tc\td\nx, y\tz\tw\nx, v\tz\tw\n", "tab", None),
    ],
)
def test_two_separators_that_fit_are_a_question(read, content, separator, header):
    with pytest.raises(InputError, match=r"Both .* --separator"):
        read(content, header=header)
    assert read(content, separator=separator, header=header).shape[1] == 3


@pytest.mark.parametrize(
    "content",
    [
        "a;b\n" + "1,5;2,5\n" * 300,
        'a,"b; c"\nx,"y; z"\n',
        "a,\tb\nx,\ty\n",
        "first name,b\nJo Ann,y\n",
        'a,b\nx,"two\nlines"\nx,y\n',
    ],
)
def test_a_mark_inside_cells_is_no_rival(read, content):
    assert read(content).shape[1] == 2


def test_bare_quotes_do_not_swallow_rows(read):
    with pytest.raises(InputError, match=r"quote .* line 9 .*--no-quotes.*--quotes"):
        read(Path("ditto-marks.csv"))
    assert len(read(Path("ditto-marks.csv"), quotes=False)) == 100
    assert len(read(Path("ditto-marks.csv"), quotes=True)) == 51


@pytest.mark.parametrize("rows", ['a,u,"\nb,v,"\n', 'a,"big,0\nb,v,1\nb,5",1\n', '",",1\n'])
def test_a_bare_quote_in_any_column_is_named(read, rows):
    content = f"x,y,z\n{BODY}{rows}{BODY}"
    with pytest.raises(InputError, match=r"ine 42 .*--no-quotes"):
        read(content)
    assert len(read(content, quotes=False)) == 80 + rows.count("\n")


def test_text_row_names_from_r(read):
    frame = read(Path("r-row-names.tsv"))
    assert list(frame) == ["a", "b"] and len(frame) == 60


@pytest.mark.parametrize(("module", "suffix"), [(bz2, "bz2"), (lzma, "xz")])
def test_other_compressions(read, module, suffix):
    packed = module.compress(f"x,y,z\n{BODY}".encode())
    assert read(packed, f"t.csv.{suffix}").shape == (40, 3)
    for damaged in (packed[:-20], BODY):
        with pytest.raises(InputError, match="not a whole"):
            read(damaged, f"t.csv.{suffix}")


def test_rs_default_of_quotes_and_spaces(read):
    frame = read('"a" "b c"\n"row 1" "x, y" 1\n"row 2" "z" 2\n', "t.txt")
    assert frame.to_dict("list") == {"a": ["x, y", "z"], "b c": [1, 2]}
