import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from permbn.cli.main import main
from permbn.independence.query import ci_test
from permbn.reading import reader


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    z, u, v, w = np.random.default_rng(0).integers(0, 2, (4, 200))
    frame = pd.DataFrame({"x": z + u, "y": z + v, "z": z, "w": w, "copy": z, "id": range(200)})
    frame.assign(mixed=["Yes", "yes"] * 100).to_csv("a.csv", index=False)
    frame[:50].to_csv("b.csv", index=False)
    return frame


def run(arguments):
    return CliRunner().invoke(main, ["test", *arguments.split()], catch_exceptions=False)


@pytest.mark.parametrize("given", ["--given z,w", "--given w --given z"])
def test_json_is_the_librarys_result_whatever_the_other_columns_hold(frame, given):
    printed = json.loads(run(f"a.csv x y {given} --test pgb --seed 4 --json").stdout)
    assert printed == asdict(ci_test(frame, "x", "y", given=["z", "w"], test="PGB", seed=4))


def test_a_file_is_parsed_once_and_a_range_follows_its_order(frame, monkeypatch):
    parsed, load = [], reader.load
    monkeypatch.setattr(reader, "load", lambda *own: parsed.append(own[0]) or load(*own))
    assert run("a.csv x y --given z:copy").stdout.startswith("x and y given z, w, copy:")
    assert len(parsed) == 1


def test_each_file_may_have_its_test(frame):
    printed = json.loads(run("a.csv b.csv x y --test FisherZ --test PGF --json").stdout)
    expected = ci_test([frame, frame[:50]], "x", "y", test=["FisherZ", "PGF"])
    assert printed == pytest.approx(asdict(expected), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        ("x z", "x and z: dependent"),
        ("x y --given z --test PGA", "x and y given z: independent"),
        ("x z --given copy", "x and z given copy: undecidable"),
    ],
)
def test_the_verdict_comes_first(frame, query, verdict):
    assert run(f"a.csv {query}").stdout.startswith(verdict)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv x cpy", "Did you mean 'copy'"),
        ("a.csv x x", "twice"),
        ("a.csv x y --given z w", "X Y --given A,B"),
        ("a.csv x id", "--drop id"),
        ("a.csv x y --alpha 5", "alpha"),
        ("a.csv x y --encoding nonsense", "Unknown encoding"),
        ("none.csv x y", "No such file"),
    ],
)
def test_a_mistake_is_one_line(frame, arguments, message):
    result = run(arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr and result.stderr.count("\n") == 1
