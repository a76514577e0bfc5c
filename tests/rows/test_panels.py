import numpy as np
import pandas as pd
import pytest

import permbn
from permbn.rows.deviations import blended, deviations
from permbn.rows.rows import Rows


def panel(units, waves, slopes=0, seed=0):
    """Three columns whose levels go together. ``slopes[a, b]`` acts a wave later."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(20 + waves, units, 3))
    for wave in range(1, len(values)):
        values[wave] += values[wave - 1] @ (slopes + np.zeros((3, 3)))
    values = values[20:] + 2 * rng.normal(size=(units, 1))
    frame = pd.DataFrame(values.reshape(-1, 3), columns=[*"abc"])
    return frame.assign(who=np.tile(range(units), waves), t=np.repeat(range(waves), units))


def test_deviations_are_orthonormal_and_free_of_the_levels():
    units = np.array([0, 0, 0, 0, 1, 2, 2])
    rows = blended(deviations(np.eye(7), units)[0], np.zeros(4, int))[0]
    same = units == units[:, None]
    assert rows @ rows.T == pytest.approx(np.eye(4))
    assert rows.T @ rows == pytest.approx(np.eye(7) - same / same.sum(axis=0))


@pytest.mark.parametrize("lags", [1, 2])
def test_short_units_leave_the_slopes_and_the_noise_unbiased(lags):
    slopes = np.array([[0.5, 0.4, 0], [0, 0.3, 0], [0, 0, 0]])
    frame = panel(6000, 4 + lags, slopes).sample(frac=0.97, random_state=0)
    table = Rows(unit="who", time="t", lags=lags).prepare(frame)[0][0].astype(float)
    table -= table.mean()
    x = table[[f"{name}[t-{lag + 1}]" for lag in range(lags) for name in "abc"]].to_numpy()
    fitted = np.linalg.lstsq(x, y := table[[*"abc"]].to_numpy(), rcond=None)[0]
    # The standard errors are about 0.012. Subtracting the means alone is off by 0.25 or more.
    assert fitted == pytest.approx(np.pad(slopes, [(0, 3 * lags - 3), (0, 0)]), abs=0.05)
    assert np.cov((y - x @ fitted).T) == pytest.approx(np.eye(3), abs=0.05)


def test_levels_are_no_edges_and_a_change_within_units_is_one():
    frame = panel(300, 3).drop(columns="t")
    assert len(permbn.posterior(frame.drop(columns="who")).skeleton) == 3
    frame = frame.assign(
        c=(frame["c"] + frame["b"]).mask(frame.index % 50 == 0),
        a=np.where(frame["a"] > 0, "yes", "no"),
        d=pd.cut(panel(300, 3, seed=1)["a"] + frame["who"] % 3, 3, labels=[*"xyz"]).astype(str),
        born=frame["who"] / 7,
    )
    graph = permbn.posterior(frame, unit="who")
    assert graph.skeleton == {("b", "c")}
    assert graph.nodes == ("a", "b", "born", "c", "d=x", "d=z")
    assert "leaves nothing of: born" in graph.summary()
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    first, second = (Rows(unit="who").prepare(own)[0][0] for own in (frame, shuffled))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_what_all_units_share_at_a_time_is_no_edge():
    frame = panel(100, 5).sample(frac=0.8, random_state=0)
    frame[[*"abc"]] += np.array([0, 3, -2, 2, 0])[frame["t"], None]
    graph = permbn.learn(frame.assign(age=frame["who"] / 3 + frame["t"]), unit="who", time="t")
    assert not graph.skeleton and "t" not in graph.nodes
    assert "leaves nothing of: age" in graph.summary()


def test_the_bootstrap_draws_whole_units():
    sizes = []

    class Counts(permbn.Learner):
        kinds, finds_stranded = frozenset(permbn.Kind), True

        def learn(self, data, knowledge, seed):
            sizes.append(len(data))
            return permbn.Graph(nodes=data.names)

    permbn.bootstrap(
        panel(40, 4).drop(columns="t"), learner=Counts(), unit="who", resamples=3, fraction=0.5
    )
    assert sizes == [20 * 3] * 3


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (panel(20, 1), {}, "No column changes"),
        (panel(20, 2), {"time": "t"}, "Hardly any unit has 3 rows.*lags=0"),
        (panel(20, 2).assign(who=None), {}, "have no unit"),
        (panel(20, 2), {"unit": "whom"}, "Did you mean 'who'"),
    ],
)
def test_unusable_units_are_named(frame, options, message):
    with pytest.raises(permbn.InputError, match=message):
        permbn.learn(frame, **{"unit": "who"} | options)
