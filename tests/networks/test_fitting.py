import warnings

import numpy as np
import pandas as pd
import pytest
from enumeration import forward_sample

import permbn
from permbn.errors import InputError
from permbn.graphs.graph import Graph
from permbn.networks.network import Network
from permbn.numerics.bins import bin_names, equal_cuts

PAIR = Graph(nodes="ab", directed=map(tuple, ["ab"]))
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_tables_are_smoothed_frequencies_over_the_declared_levels():
    frame = pd.DataFrame({"a": [10, 10, 10, 9], "b": pd.Categorical([*"xxyx"], [*"zyx"]), "c": 0})
    network = Network.fit(frame, PAIR, smoothing=1)
    assert network.levels == (("9", "10"), ("z", "y", "x"))
    assert network.tables[1] == pytest.approx(np.array([[1, 1, 2], [1, 2, 3]]) / [[4], [6]])
    held_out = pd.DataFrame({"a": ["9.0"], "b": ["z"]})
    assert network.log_likelihood(held_out) == pytest.approx(np.log([2 / 6 * 1 / 4]))


def test_em_finds_the_maximum_where_dropping_rows_is_biased():
    # With a missing only where b is seen, the maximum is P(b) P(a | b) in closed form.
    frame = pd.DataFrame(
        [["u", "x"]] * 30 + [["v", "x"]] * 10 + [["u", "y"]] * 5 + [["v", "y"]] * 25,
        columns=[*"ab"],
    )
    frame = pd.concat([frame, pd.DataFrame({"a": [None] * 30, "b": "y"})])
    network = Network.fit(frame, PAIR, smoothing=0)
    expected = np.array([[0.4 * 30 / 40, 0.6 * 5 / 30], [0.4 * 10 / 40, 0.6 * 25 / 30]])
    assert network.tables[0][:, None] * network.tables[1] == pytest.approx(expected, abs=2e-3)


def test_chosen_directions_are_named_and_make_no_new_collider():
    frame = forward_sample(Network.load("asia"), 50, 0).iloc[:, :4].set_axis([*"abcd"], axis=1)
    with pytest.warns(UserWarning, match=r"2 edge\(s\) that had none: b -> c, c -> d"):
        network = Network.fit(
            frame,
            Graph(nodes="abcd", directed=map(tuple, ["ab"]), undirected=map(tuple, ["bc", "cd"])),
        )
    assert network.chosen == (("b", "c"), ("c", "d"))
    with pytest.warns(UserWarning, match=r"4 edge\(s\) that had none"):
        assert Network.fit(
            frame, Graph(nodes="abcd", undirected=map(tuple, ["ab", "bc", "cd", "da"]))
        ).edges
    with pytest.warns(UserWarning, match=r"Turned 1 arrow"):
        network = Network.fit(frame, Graph(nodes="abc", directed=map(tuple, ["ab", "bc", "ca"])))
    assert set(network.edges) - {("a", "b"), ("b", "c"), ("c", "a")} == set(network.chosen)


@pytest.mark.parametrize(
    "prepare", [lambda ages: ages, lambda ages: pd.cut(ages, [-np.inf, 30, 60, np.inf])]
)
def test_a_column_that_was_cut_takes_raw_numbers(prepare, tmp_path):
    ages = pd.Series(np.arange(1.0, 91).repeat(2))
    frame = pd.DataFrame({"a": prepare(ages), "b": np.where(ages > 60, "old", "young")})
    with pytest.warns(UserWarning, match="Numbers were cut into groups: a"):
        Network.fit(frame, PAIR, smoothing=0, bins=3).save(tmp_path / "n.json")
    network = Network.load(tmp_path / "n.json")
    assert network.cuts == {"a": [30, 60]}
    for age, old in [(-5, 0), (60, 0), ("60.5", 1), (1e9, 1), (network.levels[0][2], 1)]:
        assert network.query("b", given={"a": age})["old"] == old
    rows = pd.DataFrame({"a": [60, 60.5, np.nan], "b": "young"})
    assert np.exp(network.log_likelihood(rows)) == pytest.approx([1 / 3, 0, 2 / 3])
    with pytest.raises(InputError, match="or a number"):
        network.query("b", given={"a": np.nan})


@pytest.mark.parametrize("dtype", [float, "Float64", "Int64", object])
def test_a_column_of_numbers_may_have_missing_cells(dtype):
    frame = pd.DataFrame({"a": pd.Series([None, *range(11, 41)], dtype=dtype), "b": "x"})
    with pytest.warns(UserWarning, match="cut"):
        network = Network.fit(frame, PAIR, bins=3)
    assert network.cuts == {"a": [20, 30]}
    assert np.exp(network.log_likelihood(frame[:2])) == pytest.approx([1, 1 / 3])


def test_a_classifiers_bins_are_found_by_name():
    levels = (("1_to_2", "over_2", "up_to_1"),)
    network = Network(("a",), levels, ((),), (np.array([0.5, 0.3, 0.2]),), cuts={"a": [1.0, 2.0]})
    assert network.query("a", given={"a": 0}).idxmax() == "up_to_1"
    assert np.exp(network.log_likelihood(pd.DataFrame({"a": [0, 3]}))) == pytest.approx([0.2, 0.3])


def test_cut_points_part_the_values_however_close_they_are():
    frame = pd.DataFrame({"a": 1e6 + np.arange(30) * 1e-5, "b": "x"})
    with pytest.warns(UserWarning, match="cut"):
        assert Network.fit(frame, PAIR, bins=5).tables[0] == pytest.approx([0.2] * 5)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [*"xy"], "B": [*"xy"]}, "Unknown column 'b'. Did you mean 'B'"),
        ({"a": [*"xy"], "b": None}, "'b' is empty"),
        ({"a": [*"abcdefghijkl"], "b": 0}, "identifier"),
        ({"a": [0.5, 1.5, 2.5, np.inf], "b": 0}, "must hold numbers"),
    ],
)
def test_an_unusable_table_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        Network.fit(pd.DataFrame(columns), PAIR)


def test_a_frame_and_its_file_give_one_network(tmp_path):
    warnings.simplefilter("ignore", UserWarning)  # Of the cuts. pytest restores the filters.
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(30, size=200), "b": rng.integers(5, size=200) * 1.0})
    # The reader leaves out a row with no cell.
    frame = frame.mask(rng.random(frame.shape) < 0.1).dropna(how="all")
    frame.to_csv(tmp_path / "t.csv", index=False)
    network = Network.fit(tmp_path / "t.csv", PAIR)
    assert network == Network.fit(frame, PAIR)
    assert network.log_likelihood(tmp_path / "t.csv") == pytest.approx(
        network.log_likelihood(frame)
    )
    assert [bool(levels) for levels in network.levels] == [False, True]
    assert list(Network.fit(frame, PAIR, bins=3, kinds={"a": "labels", "b": "numbers"}).cuts) == [
        "b"
    ]


def test_a_table_of_counts_too_large_for_memory_is_refused():
    frame = pd.DataFrame({str(column): [*"xy"] for column in range(50)})
    graph = Graph(nodes=frame.columns, directed=[(name, "0") for name in frame.columns[1:]])
    with pytest.raises(InputError, match="that of '0', with 49 parents"):
        Network.fit(frame, graph, smoothing=1)


def test_numbers_that_differ_in_the_last_digit_get_bins_with_different_names():
    assert len(set(bin_names(equal_cuts(np.array([0.3, 0.1 + 0.2, 0.5] * 9), 3)))) == 3


def test_columns_keep_the_kinds_under_which_the_graph_was_learned():
    frame = pd.DataFrame({"size": ["s", "l", "m"] * 20, "year": [1, 2, 3, 4] * 15})
    graph = permbn.pc(frame, kinds={"size": ["s", "m", "l"]})
    assert Network.fit(frame, graph).schema["size"].levels == ("s", "m", "l")
    assert Network.fit(frame, graph, kinds={"size": "labels"}).levels[0] == ("l", "m", "s")
    with pytest.raises(InputError, match="Did you mean 'year'"):
        Network.fit(frame, graph, kinds={"yaer": "numbers"})
