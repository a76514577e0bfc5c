import numpy as np
import pandas as pd
import pytest

import permbn
from permbn import Dataset, Kind


@pytest.mark.parametrize("cells", [["1", 1.0, 2, "2"], [1, "1", 2.0, 2], ["1.0", 1.0, 2, "2"]])
def test_a_number_and_its_text_are_one_level(cells):
    data = Dataset.from_frame(pd.DataFrame({"a": pd.Series([*cells, None], dtype=object)}))
    assert data.levels == (("1", "2"),) and data.codes.tolist() == [[0, 0, 1, 1, -1]]


def test_kinds_survive_selecting_taking_and_a_frame():
    scale = pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"s": scale, "x": [0.5, np.nan, 2.0], "c": list("aba")})
    data = Dataset.from_frame(frame, {"x": "numbers"})
    assert data.kinds == (Kind.LABELS, Kind.ORDERED, Kind.NUMBERS)
    part = data.select(["x", "s"]).take(np.argsort(data.numbers["x"]))
    assert part.to_frame().to_dict("list")["s"] == ["low", "mid", "high"]
    assert part.names == ("s", "x") and part.codes[1].tolist() == [0, 0, -1]
    assert Dataset.from_frame(frame).to_frame()["s"].dtype == scale.dtype


@pytest.mark.parametrize("learner", ["pc", permbn.Posterior(effort=0.1)])
def test_a_frame_and_its_file_give_the_same_graph(tmp_path, learner):
    rng = np.random.default_rng(0)
    age, noise = rng.integers(30, size=200), rng.normal(size=(2, 200))
    scale = np.clip(np.round(age / 8 + noise[0]), 1, 5)
    frame = pd.DataFrame({"age": age, "scale": scale, "tall": age + 9 * noise[1] > 15})
    frame = frame.assign(pay=np.where(noise[0] > 1.5, np.nan, scale + noise[1]))
    frame[::-1].to_csv(tmp_path / "t.csv", index=False)
    for kinds in None, {"scale": "ordered"}:
        graph = permbn.learn(frame, learner, kinds=kinds)
        assert graph == permbn.learn(tmp_path / "t.csv", learner, kinds=kinds) and graph.skeleton
        assert graph.schema == permbn.Schema.infer(frame, kinds, sorted(frame))
