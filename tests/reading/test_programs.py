"""Files as other programs write them are read rightly, or stop with the cause."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from permbn import BlanketSelector, InputError, Network, as_graph, read_table

pytestmark = pytest.mark.filterwarnings("ignore::permbn.reading.reader.ReadingWarning")


@pytest.fixture
def read(tmp_path):
    def read(names, row, rows=30, **options):
        path = tmp_path / "t.txt"
        path.write_text("\n".join([names, *map(row, range(rows))]) + "\n")
        return read_table(path, **options)

    return read


def test_an_empty_last_column_under_the_row_names_of_r_shifts_no_name(read):
    frame = read('"a"\t"b"\t"c"', lambda k: f'"{2 * k + 1}"\t{k % 2}\t"x{k % 3}"\t')
    assert frame.iloc[1, :2].to_dict() == {"a": 1, "b": "x1"} and frame["c"].isna().all()


@pytest.mark.parametrize("first", [lambda k: k + 1, lambda k: 3 * k + 2, "car{}".format])
def test_without_quotes_that_could_be_a_separator_at_the_end(read, first):
    table = "a\tb\tc", lambda k: f"{first(k)}\t{k % 2}\tx\t"
    with pytest.raises(InputError, match=r"one cell more.*drop=\['row.names'\].*'row.end'"):
        read(*table)
    assert read(*table, drop="row.names,c").iloc[1].to_dict() == {"a": 1, "b": "x"}
    assert read(*table, drop="row.end").iloc[1].tolist() == [first(1), 1, "x"]
    for header, expected in [("id,b,c", "c"), ("a,b,c,", "c"), (",b,d,c", "d")]:
        assert read(header, lambda k: f"{first(k)},{k % 2},x,")[expected][0] == "x"
    assert read("a,b", lambda k: f"{k / 7},x,")["b"][0] == "x"


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        (r'"5\""', '5"'),
        (r'"a \"b\" c"', 'a "b" c'),
        (r'"C:\dir\"', "C:\\dir\\"),
        (r'"a\""b"', r"a\"b"),
    ],
)
def test_a_quote_may_be_escaped_as_in_r_or_as_in_csv(read, cell, meant):
    frame = read('"a","b","c"', lambda k: f"{cell},{k % 2},{cell}")
    assert set(frame["a"]) == set(frame["c"]) == {meant}


def test_a_row_with_every_box_ticked_is_no_repeated_header(read):
    def row(k):
        return ",".join(name if k >> at & 1 else "no" for at, name in enumerate(["cough", "rash"]))

    assert len(read("cough,rash", row, header=True)) == 30
    assert len(read("cough,rash", lambda k: "cough,rash" if k == 9 else f"{k % 2},x")) == 29


@pytest.mark.parametrize(
    ("name", "levels"),
    [("zone", ["EU", "APAC"]), ("ion", ["CL", "CA"]), ("Region", ["Asia", "Eu"])],
)
def test_na_among_its_like_needs_evidence_or_a_flag(read, name, levels):
    def gaps(other=lambda k: k % 2, **options):
        frame = read(f"{name},b", lambda k: f"{['NA', *levels][k % 3]},{other(k)}", **options)
        return frame[name].isna().sum()

    with pytest.raises(InputError, match=r"read_table, and give missing=\['NA'\] or not_missing"):
        gaps()
    assert gaps(missing="NA") == gaps(missing=f"{name}=NA") == gaps(lambda k: k or "NA") == 10
    assert gaps(not_missing="NA") == 0


@pytest.mark.parametrize("levels", [["yes", "no"], ["TRUE", "FALSE"], ["M", "F"], ["1", "2"]])
def test_na_beside_other_levels_is_a_gap(read, levels):
    assert read("a,b", lambda k: f"{['NA', *levels][k % 3]},{k % 2}")["a"].isna().sum() == 10


@pytest.mark.parametrize("gap", ["NaN", "nan", "-nan"])
def test_nan_is_a_gap_among_numbers_alone(read, gap):
    frame = read("a,b", lambda k: f"{k / 7 if k % 3 else gap},{'Ann' if k % 3 else gap}")
    assert frame.isna().sum().tolist() == [10, 0] and frame["a"].dtype == float


def test_a_name_like_an_escape_of_excel_stays_as_typed(tmp_path):
    frame = pd.DataFrame({"wbc_x1000_ul": [0, 1] * 9, "b": "mm_x0041_"})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert read_table(tmp_path / "t.xlsx").to_dict("list") == frame.to_dict("list")


def test_durations_of_over_a_day_stay_apart(tmp_path):
    frame = pd.DataFrame({"stay": [3600.0, 90000, 176400], "b": [1, 2, 2]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_format={"stay": "TIME8"})
    assert read_table(tmp_path / "t.sav")["stay"].tolist() == frame["stay"].tolist()


@pytest.mark.parametrize(
    "dates", [pa.array([2**31 - 1, 1], pa.date32()), pa.array([2**63 - 1, 1], pa.timestamp("us"))]
)
def test_a_date_of_infinity_is_named(tmp_path, dates):
    pq.write_table(pa.table({"until": dates, "b": [1, 2]}), tmp_path / "t.parquet")
    with pytest.raises(InputError, match="'until' holds a date outside"):
        read_table(tmp_path / "t.parquet")


def test_a_number_with_a_few_labels_can_be_read_as_numbers(tmp_path):
    path, labels = tmp_path / "t.dta", {"age": {90: "90 or older", 99: "refused"}}
    pd.DataFrame({"age": [*range(70, 91), 99]}).to_stata(
        path, write_index=False, value_labels=labels
    )
    with pytest.warns(UserWarning, match=r"give numeric=\['age'\]"):
        assert "90 or older" in set(read_table(path)["age"])
    ages = read_table(path, numeric="age", missing="refused")["age"]
    assert ages.dropna().tolist() == [*range(70, 91)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("A*", "A1 A2 A:B"), ("A2:C1", "A2 O1 C1"), ("?1,A:B", "A1 O1 C1 A:B"), ("x[*", "x[1]")],
)
def test_a_flag_takes_patterns_and_ranges(read, typed, meant):
    table = "A1,A2,O1,C1,A:B,x[1]", lambda k: ",".join([str(k % 2)] * 6)
    assert [*read(*table, columns=typed)] == meant.split()
    for wrong, message in [("C1:A2", "'A2' comes before 'C1'"), ("Z*", r"Unknown column 'Z\*'")]:
        with pytest.raises(InputError, match=message):
            read(*table, drop=wrong)


@pytest.mark.parametrize(
    ("name", "text", "called"),
    [("a.net", "net {}", "NET"), ("a.DSC", "belief", "DSC"), ("a.xml", "<smile/>", "XDSL")],
)
def test_another_format_of_network_is_refused_by_name(tmp_path, name, text, called):
    (tmp_path / name).write_text(text)
    for reader in (Network.load, as_graph):
        with pytest.raises(InputError, match=f"in the format {called},"):
            reader(tmp_path / name)


def test_the_selector_takes_columns_of_any_types_side_by_side():
    a, b = np.random.default_rng(0).random((2, 200)) < 0.5
    words = np.where(a, "x", "y")
    for first in (pd.Categorical(words), pd.array(words, pd.ArrowDtype(pa.string()))):
        for second in (b, b.astype(int)):
            frame, selector = pd.DataFrame({"a": first, "b": second}), BlanketSelector()
            assert selector.fit_transform(frame, a)[:, 0].tolist() == words.tolist()
            assert selector.set_output(transform="pandas").transform(frame)["a"].equals(frame["a"])


def test_a_file_that_quotes_every_cell_and_ends_in_separators_has_no_row_names(read):
    frame = read('"id","dose","arm"', lambda k: f'"{k + 1}","{k % 2}","x",')
    assert frame.iloc[1].to_dict() == {"id": 2, "dose": 1, "arm": "x"}
    with pytest.raises(InputError, match="one cell more than the header"):
        read('"case","dose","arm"', lambda k: f'"{k + 1}","{k % 2}","x",')


def test_na_is_no_doubt_where_the_file_shows_it_to_be_a_gap(read):
    def level(k, *levels):
        return ["NA", *levels][k % 3]

    as_in_r = read('"zone","b"', lambda k: level(k, '"EU"', '"APAC"') + f",{k % 2}")
    genotypes = read("a,b,c,d", lambda k: ",".join([level(k, "AA", "AG")] * 4))
    countries = read("country,b", lambda k: f"{level(k, 'Peru', 'Chad')},{k % 2}")
    unread = read("zone,b", lambda k: f"{level(k, 'EU', 'APAC')},{k or 'NA'}", drop="b")
    for frame in as_in_r, genotypes, countries, unread:
        assert frame.iloc[:, 0].isna().sum() == 10
    for cells, options in (['"NA"', '"EU"'], {}), (["NA", "EU"], {"case": "merge"}):
        with pytest.raises(InputError, match="may be a gap or a level"):
            read("zone,b", lambda k: f"{cells[k % 2]},{k % 3}", **options)  # noqa: B023


def test_a_network_knows_what_na_means_in_new_rows(read, tmp_path):
    frame = read("zone,b", lambda k: f"{['NA', 'EU', 'APAC'][k % 3]},{k % 2}", missing="NA")
    network = Network.fit(frame, "zone -> b")
    assert (
        network.log_likelihood(tmp_path / "t.txt").tolist()
        == network.log_likelihood(frame).tolist()
    )


def test_an_empty_last_column_between_spaces_shifts_no_name(read):
    frame = read('"a" "b" "c"', lambda k: f'"{k + 1}" {k % 2} "x" ')
    assert frame.iloc[1, :2].to_dict() == {"a": 1, "b": "x"} and frame["c"].isna().all()


def test_a_first_row_of_nan_is_no_second_header(read):
    assert read("a,b\nNaN,NaN", lambda k: f"{k / 7},{k / 3}").isna().sum().tolist() == [1, 1]


def test_a_box_that_is_ticked_only_in_full_rows_loses_none(read):
    assert len(read("ill,fever", lambda k: f"ill,{'no' if k % 3 else 'fever'}", header=True)) == 30
