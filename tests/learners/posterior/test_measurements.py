"""Tables of numbers that break the model of a straight line with normal noise."""

import numpy as np
import pandas as pd
import pytest

import permbn

pytestmark = pytest.mark.filterwarnings("ignore:The chains disagree")
RNG = np.random.default_rng(0)
A, B, C, D = RNG.normal(size=(4, 1000))
CHAIN = pd.DataFrame({"a": A, "b": A + B, "c": A + B + C})
AGE = RNG.uniform(20, 90, 1000)
NOISES = {
    "exponential": lambda rng, z: rng.exponential(size=len(z)),
    "uniform": lambda rng, z: rng.uniform(-2, 2, len(z)),
    "student": lambda rng, z: rng.standard_t(3, len(z)),
    "lognormal": lambda rng, z: rng.lognormal(size=len(z)),
    "growing": lambda rng, z: rng.normal(size=len(z)) * (0.3 + abs(z)),
}


def pairs(frame, **options):
    return {a + b for a, b in permbn.posterior(pd.DataFrame(frame), **options).skeleton}


@pytest.mark.parametrize("name", NOISES)
def test_a_fork_stays_a_fork_under_any_noise(name):
    rng = np.random.default_rng(0)
    z = rng.normal(size=3000)
    assert pairs({"z": z, **{own: z + NOISES[name](rng, z) for own in "xy"}}) == {"xz", "yz"}


def test_two_columns_that_jump_at_one_threshold_stay_apart():
    assert pairs({"z": AGE, "x": 3 * (AGE > 65) + A, "y": 3 * (AGE > 65) + B}) == {"xz", "yz"}


def test_a_very_skewed_mediator_still_separates():
    assert pairs(CHAIN.assign(b=np.exp(2 * CHAIN["b"]))) == {"ab", "bc"}


def test_a_parent_that_only_widens_the_noise_is_found():
    assert pairs({"a": A, "b": B * np.exp(A / 3), "c": C}) == {"ab"}


@pytest.mark.filterwarnings("ignore:Took values")
def test_columns_that_are_mostly_zero_get_no_edge_but_keep_a_real_one():
    rng = np.random.default_rng(0)
    assert not pairs(rng.lognormal(size=(2000, 10)) * (rng.random((2000, 10)) < 0.02))
    amount = np.maximum(A + B - 1, 0)
    assert pairs({"a": A, "z": amount, "y": 2 * amount + C}) == {"az", "yz"}


def test_counts_are_not_explained_by_their_rounding():
    rng = np.random.default_rng(0)
    count = rng.poisson(np.exp(A))
    frame = {"a": A, "k": count, "y": count / 2 + C, "w": rng.poisson(1 + count)}
    assert pairs(frame) == {"ak", "ky", "kw"}


@pytest.mark.filterwarnings("ignore:Took values")
@pytest.mark.parametrize("value", [99, 12, 7])
def test_one_wild_row_is_no_edge(value):
    assert not pairs({"a": np.append(A, value), "b": np.append(B, value)})


def test_a_small_group_with_extreme_values_keeps_its_edge():
    ill, (u, v) = np.arange(1000) < 40, np.random.default_rng(0).uniform(6, 15, (2, 1000))
    assert pairs({"a": A + ill * u, "b": B + ill * v}) == {"ab"}


def test_the_effects_of_a_computed_column_stay_apart():
    height, weight = 1.7 + 0.09 * A, 75 + 13 * B
    index = (weight / height**2).round(1)
    frame = {"h": height, "w": weight, "i": index, "x": index + 2 * C, "y": index + 2 * D}
    with pytest.warns(UserWarning, match="computed"):
        assert pairs(frame) == {"hi", "iw", "ix", "iy"}
    items = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (1000, 10)))
    total = items.sum(axis=1)
    with pytest.warns(UserWarning, match="computed"):
        found = pairs(items.assign(t=total, x=total + 3 * C, y=total + 3 * D))
    assert found == {"tx", "ty", *(f"{item}t" for item in items)}


def test_many_wild_rows_are_left_out_and_counted():
    frame = CHAIN.assign(d=D)
    frame[:40] = np.random.default_rng(0).normal(0, 15, (40, 4))
    graph = permbn.posterior(frame)
    assert graph.skeleton == {("a", "b"), ("b", "c")} and "Left out" in graph.summary()


@pytest.mark.parametrize(("value", "cells"), [(1e20, 1), (-999, 50)])
def test_a_fill_value_is_a_gap_and_is_named(value, cells):
    frame = CHAIN.assign(b=CHAIN["b"].mask(np.arange(1000) < cells, value))
    with pytest.warns(UserWarning, match=r"as missing, in b \((1e\+20|-999)\)"):
        assert pairs(frame) == {"ab", "bc"}


@pytest.mark.parametrize("gaps", [A > 0.3, CHAIN["c"] > 0.5], ids=["cause", "effect"])
def test_a_mediator_whose_gaps_depend_on_another_column_still_separates(gaps):
    assert pairs(CHAIN.assign(b=CHAIN["b"].mask(gaps))) == {"ab", "bc"}


def test_gaps_that_depend_on_a_common_effect_leave_its_causes_apart():
    y = A + B + C / 2
    graph = permbn.posterior(pd.DataFrame({"a": np.where(y > 0, np.nan, A), "b": B, "y": y}))
    assert graph.directed == {("a", "y"), ("b", "y")} and not graph.undirected
