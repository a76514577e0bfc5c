import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pydantic import TypeAdapter

from permbn import InputError, Kind
from permbn.data.schema import Column, Schema
from permbn.numerics.bins import equal_cuts

RANDOM = np.random.default_rng(0)
CASES = {
    "ages": (RANDOM.integers(18, 80, 40), Kind.NUMBERS),
    "ages of children": (np.arange(900) % 30, Kind.NUMBERS),
    "years": (np.arange(1950, 2020), Kind.NUMBERS),
    "doses": (np.tile([0, 0.5, 1], 9), Kind.NUMBERS),
    "five codes": (np.arange(50) % 5 + 1, Kind.LABELS),
    "two fractions": (np.tile([0.5, 1.5], 9), Kind.LABELS),
}


def infer(cells, kind=None):
    return Schema.infer(pd.DataFrame({"x": cells}), kind and {"x": kind})["x"]


@pytest.mark.parametrize("case", CASES)
def test_the_kind_follows_the_values_in_any_container(case):
    values, kind = CASES[case]
    column = infer(values)
    assert column.kind is kind
    for other in (values.astype(float), values.astype(str), values.astype(object), [*values, None]):
        assert infer(other) == column
    assert infer(pd.Categorical(values)).kind is Kind.LABELS


def test_padded_codes_and_dictionaries_in_arrow():
    codes = pd.array([f"{n % 30:03}" for n in range(300)], pd.ArrowDtype(pa.string()))
    assert infer(codes).levels[:2] == ("000", "001")
    scale = pa.array(pd.Categorical(["hi", "lo"], ["lo", "hi"], ordered=True))
    assert infer(pd.arrays.ArrowExtensionArray(scale)) == Column("x", Kind.ORDERED, ("lo", "hi"))


def test_empty_text_is_a_gap_as_in_a_file():
    column = infer(["b", "", "a", None, "a"])
    assert (column.levels, column.gaps) == (("a", "b"), 2)
    assert column.codes(pd.Series(["", "a", "b"])).tolist() == [-1, 0, 1]


def test_a_word_or_the_name_shows_a_dozen_numbers_to_be_codes():
    codes = np.arange(120) % 12
    frame = pd.DataFrame({"n": np.where(codes > 10, "11+", codes.astype(str)), "site_id": codes})
    assert {column.kind for column in Schema.infer(frame).columns} == {Kind.LABELS}


def test_declarations():
    assert infer([10, 9, 9], "ordered").levels == ("9", "10")
    assert infer(["b", "a"], ["b", "c", "a"]).levels == ("b", "c", "a")
    assert infer([1, 2], "numbers").range == (1, 2)
    assert infer(range(50), "labels").kind is Kind.LABELS


@pytest.mark.parametrize(
    ("cells", "kind", "message"),
    [
        (range(50), None, r"identifier.*kinds=\{'x': 'numbers'\}"),
        ([0.5, 1.5, 2.5, "none"], None, "holds 'none'"),
        ([0.5, 1.5, 2.5, np.inf], None, "holds 'inf'"),
        (["a", "b"], "ordered", "lowest first"),
        (["a", "b"], ["a"], "'b', which its order does not list"),
        (["a", "b"], "number", "Did you mean 'numbers'"),
    ],
)
def test_refusals(cells, kind, message):
    with pytest.raises(InputError, match=message):
        infer(cells, kind)


def test_one_kind_for_all_tables():
    frames = [pd.DataFrame({"x": [*range(low, low + 6)] * 2}) for low in (0, 6)]
    assert Schema.infer(frames[0])["x"].kind is Kind.LABELS
    assert Schema.infer([frames[0], frames[1].astype(str)])["x"].range == (0, 11)


def test_new_rows_are_encoded_and_the_schema_is_stored():
    frame = pd.DataFrame({"n": [0.5, 1.5, 2.5, 3.5], "flag": [0, 1, 1, 0], "m": [0.1, 2, 3, 4]})
    n, *others = Schema.infer(frame).columns
    schema = Schema((n.cut(equal_cuts(frame["n"].to_numpy(), 2)), *others))
    new = pd.DataFrame({"flag": [True, "1.0", "x"], "n": [2, "over_2", None], "m": [1, None, "2"]})
    codes, numbers = schema.encode(new)
    assert codes.tolist() == [[0, 1, -1], [1, 1, -1], [0, -1, 0]]
    np.testing.assert_equal(numbers["m"], [1, np.nan, 2])
    adapter = TypeAdapter(Schema)
    assert adapter.validate_json(adapter.dump_json(schema)) == schema
