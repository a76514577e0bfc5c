"""Tables with numbers beside labels, as the commands read them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import permbn
from permbn.cli.main import main

N = 1500
SIZES = ["small", "mid", "large"]


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """Ages that repeat often enough to pass for labels, and a weight that does not."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    age, sex = rng.integers(20, 80, N), rng.integers(2, size=N)
    weight = (60 + age / 4 + 10 * sex + rng.normal(0, 6, N)).round(2)
    size = np.array(SIZES)[np.searchsorted([72, 84], weight + rng.normal(0, 5, N))]
    frame = pd.DataFrame({"age": age, "sex": sex, "weight": weight, "size": size})
    frame = frame.assign(visits=rng.integers(5, size=N))
    frame.to_csv("t.csv", index=False)
    return frame


def run(arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def learn(arguments):
    result = run(f"learn {arguments} --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def kinds(arguments):
    record = learn(f"{arguments} --learner pc")
    return [" ".join(names) for names in (record["settings"]["test"], *record["kinds"].values())]


def refusal(arguments):
    result = run(f"learn {arguments}")
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr.splitlines()[-1]


def test_a_mixed_table_needs_no_flag_and_its_kinds_come_first(frame):
    assert run("learn t.csv").stdout.splitlines()[:2] == [
        "Numbers (2): age (20 to 79), weight (50.56 to 102.03).",
        "Labels (3): sex (0, 1), size (large, mid, small), visits (0, 1, 2, 3, 4).",
    ]
    assert set(map(tuple, learn("t.csv")["skeleton"])) == permbn.pc(frame).skeleton != set()
    assert learn("t.csv --learner posterior --effort 0.05 --columns sex,size")["kinds"] == {
        "numbers": [],
        "ordered labels": [],
        "labels": ["sex", "size"],
    }


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", ["Mixed", "age weight", "", "sex size visits"]),
        ("--drop weight", ["Mixed", "age", "", "sex size visits"]),
        ("--drop weight,age", ["PGM", "", "", "sex size visits"]),
        ("--drop weight --test PGM", ["PGM", "", "", "age sex size visits"]),
        ("--drop weight --numeric visits", ["Mixed", "age visits", "", "sex size"]),
        ("--categorical age --ordered visits", ["Mixed", "weight", "visits", "age sex size"]),
        ("--columns sex,size --ordered 'size=small, mid,large'", ["Mixed", "", "size", "sex"]),
        ("--bin-all", ["Mixed", "", "age weight", "sex size visits"]),
        ("--bin-all --numeric age", ["Mixed", "age", "weight", "sex size visits"]),
    ],
)
def test_flags_overrule_the_kinds_and_the_test_follows(frame, flags, expected):
    assert kinds(f"t.csv {flags}") == expected


def test_the_test_command_reads_the_order_and_chooses_by_the_querys_columns(frame):
    frame["size"] = pd.Categorical(frame["size"], SIZES, ordered=True)
    for flags, query, test in (
        ("--ordered size=small,mid,large", ("size", "age"), "Mixed"),
        ("", ("weight", "age"), "Mixed"),
        ("", ("sex", "visits"), "PGM"),
    ):
        printed = json.loads(run(f"test t.csv {' '.join(query)} {flags} --json").stdout)
        assert printed["log_p"] == pytest.approx(permbn.ci_test(frame, *query, test=test).log_p)
    assert "takes only labels" in run("test t.csv weight age --test PGM").stderr


def test_a_parquet_files_categoricals_overrule_the_values_but_its_floats_do_not(frame):
    size = pd.Categorical(frame["size"], SIZES, ordered=True)
    age = frame["age"].astype(str).astype("category")
    frame.astype({"visits": float}).assign(size=size, age=age).to_parquet("t.parquet")
    assert kinds("t.parquet") == ["Mixed", "weight", "size", "age sex visits"]
    assert "size (small < mid < large)" in run("learn t.parquet").stdout


def test_a_kind_is_decided_once_for_all_files(frame):
    frame[:4].assign(age=[30, 30, 41, 41]).to_csv("few.csv", index=False)
    assert kinds("few.csv t.csv") == kinds("t.csv")


def test_misfits_are_named_at_once_with_a_flag_that_drops_them(frame):
    rows = np.random.default_rng(0).permutation(N)
    misfits = {
        "row": (rows + 1001, "an identifier"),
        "PatientID": (rows // 3 * 7919, "an identifier"),
        "zip": ([f"{row * 13:05}" for row in rows], "an identifier"),
        "what, exactly": ([f"seen on ward {row}" for row in rows], "free text"),
        "first visit": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rows % 90, "D"), "dates"),
        "gain": ([f"({row % 70})" if row % 70 < 45 else row % 70 for row in rows], "numbers mixed"),
        "fee": ([f"${row % 70}" for row in rows], "numbers with a unit"),
    }
    frame.assign(**{name: own[0] for name, own in misfits.items()}).to_csv("m.csv", index=False)
    message = refusal("m.csv")
    assert all(f"{name!r} ({what}" in message for name, (_, what) in misfits.items())
    advice = message[message.index("--drop") : message.index(", or say")]
    assert kinds(f"m.csv {advice}") == kinds("t.csv")
    assert "row" in learn("m.csv --columns row,age --numeric row")["kinds"]["numbers"]


@pytest.mark.parametrize(
    ("column", "flags"),
    [("age", ""), ("weight", ""), ("age", "--bin-all"), ("half", "--columns half,sex")],
)
def test_a_stray_word_stops_the_command_however_often_the_numbers_repeat(frame, column, flags):
    frame = frame.assign(half=frame["age"] / 2).astype(object)
    frame.loc[9, column] = "unknown"
    frame.to_csv("t.csv", index=False)
    assert f"{column!r} must hold numbers, but holds 'unknown'" in refusal(f"t.csv {flags}")
    assert column in learn(f"t.csv {flags} --missing unknown")["nodes"]


def test_binning_gets_a_note(frame):
    assert run("learn t.csv --bin-all").stderr.count("Binning has a cost") == 1
    assert "Note" not in run("learn t.csv").stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ordered size", "Give the levels of 'size'"),
        ("--ordered size=small,medium,large", "holds 'mid', which its order does not list"),
        ("--ordered size=small,mid,small", "'small' twice"),
        ("--ordered sise=small,mid,large", "Did you mean 'size'"),
        ("--numeric size", "must hold numbers"),
        ("--numeric age --categorical age", "both --numeric and --categorical"),
        ("--numeric age --test PGM", "takes only labels"),
    ],
)
def test_a_mistaken_kind_is_refused(frame, flags, message):
    assert message in refusal(f"t.csv {flags}")


def test_an_infinite_measurement_is_named(frame):
    Path("t.csv").write_text(Path("t.csv").read_text() + "30,1,inf,mid,2\n")
    assert "'weight' must hold numbers, but holds 'inf'" in refusal("t.csv")
