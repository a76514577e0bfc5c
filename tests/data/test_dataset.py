import numpy as np
import pandas as pd
import pytest

from permbn import Dataset, Kind
from permbn.data.encoding import encode


@pytest.mark.parametrize("cells", [["1", 1.0, 2, "2"], [1, "1", 2.0, 2], ["1.0", 1.0, 2, "2"]])
def test_a_number_and_its_text_are_one_level(cells):
    data = Dataset.from_frame(pd.DataFrame({"a": pd.Series([*cells, None], dtype=object)}))
    assert data.levels == (("1", "2"),) and data.codes.tolist() == [[0, 0, 1, 1, -1]]


def test_each_caller_keeps_its_order_and_its_levels():
    column = pd.Series(pd.Categorical([10, 2, 2], categories=[2, 7, 10]))
    assert encode("a", column)[1] == ("10", "2", "7")
    assert encode("a", column, by_value=True)[1] == ("2", "10")


def test_kinds_survive_selecting_taking_and_a_frame():
    scale = pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"s": scale, "x": [0.5, np.nan, 2.0], "c": list("aba")})
    data = Dataset.from_frame(frame, None)
    assert data.kinds == (Kind.LABELS, Kind.ORDERED, Kind.NUMBERS)
    part = data.select(["x", "s"]).take(np.argsort(data.numbers["x"]))
    assert part.to_frame().to_dict("list")["s"] == ["low", "mid", "high"]
    assert part.names == ("s", "x") and part.codes[1].tolist() == [0, 0, -1]
    assert Dataset.from_frame(frame).to_frame()["s"].dtype == scale.dtype
