from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from mixed_twin import mixed_test
from scipy import stats
from twins import reference

import permbn
from permbn.data.dataset import encode_all
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.evaluation.scenarios import SCENARIOS, draw_scenario
from permbn.independence.tester import Tester
from permbn.studies.independence.task import rejections

ALARM = reference("alarm_500.csv")
NETWORK = MixedNetwork(form="curved", nodes=9, seed=3)


def table(n=240, seed=0):
    rng = np.random.default_rng(seed)
    z, w, a, b, c = rng.normal(size=(5, n))
    return pd.DataFrame(
        {
            "z": z,
            "w": np.exp(w),
            "x": z**2 + np.exp(w) + a,
            "y": np.exp(z + b + a / 4),
            "tied": np.round(z + c) / 2,
            "wild": np.where(np.arange(n) == 7, 1e3, c),
            "kind": np.array([*"abc"])[np.searchsorted([-0.5, 1.2], z + c / 4)],
            "sex": np.where(b > 0, "f", "m"),
            "town": pd.Categorical(rng.integers(24, size=n)),
            "scale": pd.Categorical.from_codes(
                np.searchsorted([-1, 0, 1], a), ["none", "low", "mid", "high"], ordered=True
            ),
        }
    )


FRAME = table()


def ask(data, x, y, *given, **options):
    return permbn.ci_test(data, x, y, given=given, **{"test": "Mixed"} | options)


@pytest.mark.parametrize(
    "query",
    [
        "x y",
        "x y z w",
        "x y wild tied z",
        "x y z kind sex",
        "x kind town",
        "kind sex z",
        "y tied z town",
        "scale sex kind",
        "x y scale",
        "scale x z",
    ],
)
def test_the_kernel_equals_its_twin(query):
    x, y, *given = query.split()
    result = ask(FRAME, x, y, *given)
    expected = mixed_test(FRAME, x, y, given)[0]
    assert (result.statistic, result.df, result.log_p) == pytest.approx(expected, rel=1e-6)


def test_the_kernel_equals_its_twin_past_a_block_of_rows_and_the_cap_on_levels():
    # Zeros in front mark these as codes, though 24 whole numbers would be a measurement.
    frame = table(1100).assign(town=lambda own: own["town"].map("{:02}".format).astype(str))
    expected = mixed_test(frame, "town", "x", ["z"])[0][2]
    assert ask(frame, "town", "x", "z").log_p == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_level_is_held_and_dependence_is_found(name):
    def rate(correlation, samples):
        columns = draw_scenario(name, 150, samples, correlation, seed=1)
        return rejections(columns, SCENARIOS[name].ordered, permbn.Mixed(), 0.05, 0) / samples

    # A true size of 3% to 7% leaves this range with a chance under 0.001.
    low, high = stats.binom.ppf([0.001, 0.999], 600, [0.03, 0.07]) / 600
    assert low <= rate(0, 600) <= high
    assert rate(0.6, 40) > 0.75


def jumping(name, n, samples, correlation=0.0):
    """X, Y and the given columns, each as ``[sample, row]``, where both follow a sharp change."""
    rng = np.random.default_rng(4)
    (a, b, w), group = rng.normal(size=(3, samples, n)), rng.integers(3, size=(samples, n))
    age, b = rng.uniform(20, 90, (samples, n)), correlation * a + (1 - correlation**2) ** 0.5 * b
    old, years = age > 65, age.round()
    mean, *given = {
        "one jump": (3 * old, age),
        "a huge jump": (100 * old, age),
        "near the end": (4 * (age > 86), age),
        "two jumps": (3 * (age > 40) - 3 * old, age),
        "a kink": (2 * np.maximum(age - 65, 0), age),
        "whole numbers": (3 * (years > 65), years),
        "a skewed number": (3 * (w > 0.5), np.exp(2 * w)),
        "a label": (3 * old, age),
        "two numbers": (3 * old + 3 * (w > 1), age, w),
        "one stratum": (4 * old * (group == 1), age, group),
    }[name]
    return [(mean + a > 1).astype(int) if name == "a label" else mean + a, mean + b, *given]


JUMPS = (
    *("one jump", "a huge jump", "near the end", "two jumps", "a kink", "whole numbers"),
    *("a skewed number", "a label", "two numbers", "one stratum"),
)


@pytest.mark.parametrize("name", JUMPS)
def test_the_kernel_finds_the_jumps_that_its_twin_finds(name):
    columns = jumping(name, 400, 1, correlation=0.1)
    frame = pd.DataFrame({f"c{k}": column[0] for k, column in enumerate(columns)})
    x, y, *given = frame
    result, (expected, jumps) = ask(frame, *frame), mixed_test(frame, x, y, given)
    assert jumps > 0
    assert (result.statistic, result.df, result.log_p) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("name", JUMPS)
def test_the_level_is_held_where_both_columns_jump(name):
    def count(samples, correlation):
        return rejections(jumping(name, 1000, samples, correlation), False, permbn.Mixed(), 0.05, 0)

    # The splines alone reject most of these samples.
    assert count(80, 0.0) <= stats.binom.ppf(0.999, 80, 0.06)
    assert count(10, 0.4) == 10


def test_a_label_that_a_threshold_determines_is_undecidable():
    x, y, age = (column[0] for column in jumping("one jump", 500, 1))
    assert ask(pd.DataFrame({"x": age > 65, "y": x + y, "age": age}), "x", "y", "age").undecidable


def test_rare_values_that_never_meet_are_no_evidence():
    # Two events of 3% in 400 rows miss each other more often than not.
    rows = np.arange(400)
    frame = pd.DataFrame({"x": np.where(rows < 12, rows + 1.5, 0), "y": rows >= 388})
    assert ask(frame, "x", "y").p_value > 0.3


def test_order_gains_power_and_is_used_only_where_declared():
    columns = draw_scenario("scales", 150, 300, 0.25, seed=2)
    with_order, without = (
        rejections(columns, ordered, permbn.Mixed(), 0.05, 0) for ordered in (True, False)
    )
    assert with_order - without > 4 * (2 * 300 / 4) ** 0.5
    assert ask(FRAME, "kind", "sex", "scale") == ask(FRAME, "kind", "sex", "scale", test="PGM")


@pytest.mark.parametrize("combine", [None, "fisher"])
def test_a_query_of_labels_is_pgm_whatever_else_the_tables_hold(combine):
    parts = [ALARM[:200], ALARM[200:].replace({"CO": {"LOW": "NORMAL"}}), ALARM.drop(columns="HR")]
    mixed = [part.assign(weight=np.linspace(0, 1, len(part))) for part in parts]
    expected = Tester(parts, test="PGM", combine=combine)
    queries = np.argsort(np.random.default_rng(0).random((30, ALARM.shape[1])))[:, :4]
    for data in parts, mixed:
        found = Tester(data, test="Mixed", combine=combine).answer(queries)
        assert found.tolist() == expected.answer(queries).tolist()
    assert Tester(parts, test="Mixed").procedure == expected.procedure is not None


def test_several_data_sets_are_strata():
    parts = [FRAME[:100], FRAME[100:].eval("x = x + 9").assign(y=lambda own: own["y"] + 9)]
    pooled = pd.concat([part.assign(source=k) for k, part in enumerate(parts)])
    found = ask([*parts, FRAME[["sex"]], FRAME[["x", "z"]][:0:-1].assign(x=None)], "x", "y", "sex")
    assert astuple(found) == pytest.approx(astuple(ask(pooled, "x", "y", "sex", "source")))
    singles = [ask(part, "x", "y", "z").p_value for part in parts]
    combined = ask(parts, "x", "y", "z", combine="fisher").p_value
    assert combined == pytest.approx(stats.combine_pvalues(singles).pvalue)


def test_a_columns_kind_is_decided_once_for_all_data_sets():
    small = pd.DataFrame({"age": [30, 41] * 6, "code": range(12)})
    large = pd.DataFrame({"age": np.arange(300) % 60, "code": np.arange(300) % 12})
    for data in encode_all([small, large], [permbn.Mixed.kinds] * 2):
        assert list(data.numbers) == ["age", "code"]
    assert small.dtypes.tolist() == [int, int]
    with pytest.raises(permbn.InputError, match="must hold numbers, but holds 'old'"):
        ask([small.assign(age="old"), large], "age", "code")


@pytest.mark.parametrize("query", ["x kind z sex w", "scale kind sex"])
def test_the_order_of_rows_and_columns_is_irrelevant(query):
    x, y, *given = query.split()
    shuffled = FRAME.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert ask(FRAME, x, y, *given) == ask(shuffled, y, x, *given[::-1])


def test_a_batch_answers_as_single_queries_do_and_stops_each_group_in_turn():
    rng = np.random.default_rng(0)
    frame = FRAME.mask((rng.random(FRAME.shape) < 0.1) & (np.arange(10) % 3 == 0))
    tester = Tester(frame, test="Mixed", power_threshold=4)
    queries, groups = np.argsort(rng.random((200, 10)))[:, :3], np.arange(200, dtype=np.int32) // 5
    singles = np.concatenate([tester.answer(query[None]) for query in queries])
    settles = pd.Series(singles["independent"] & ~singles["undecidable"])
    due = (settles.groupby(groups).cumsum() - settles == 0).to_numpy() & singles["performed"]
    batch = tester.answer(queries, groups)
    assert batch["performed"].tolist() == due.tolist()
    assert batch[due].tolist() == singles[due].tolist()
    assert not singles["performed"].all()
    for query, answer in zip(queries[due], batch[due], strict=True):
        assert answer["n"] == frame[[tester.names[k] for k in query]].notna().all(axis=1).sum()


@pytest.mark.parametrize(
    ("frame", "given"),
    [
        (FRAME.assign(x=pd.array([2.5] * 240, "Float64")), ["z"]),
        (FRAME.eval("x = 3 * z - w + 1"), ["z", "w"]),
        (FRAME.eval("x = exp(z)"), ["z"]),
        (FRAME.assign(x=FRAME["town"].astype(float) / 7), ["town"]),
        (FRAME.assign(own=pd.Categorical(range(240))), ["own", "z"]),
        (FRAME.assign(x=np.nan), ["z"]),
        (FRAME[:4], ["z"]),
        (FRAME[:1], ["z"]),
    ],
)
def test_nothing_left_to_vary_is_undecidable(frame, given):
    result = ask(frame, "x", "y", *given)
    assert (result.p_value, result.undecidable) == (1, True)


def test_redundant_and_extreme_columns_change_little_and_infinity_is_named():
    plain = ask(FRAME, "x", "z", "w")
    assert plain.p_value < 1e-4
    extreme = FRAME.assign(x=FRAME["x"] * 1e200, w=FRAME["w"] * 1e-200, flat=0.5)
    assert ask(extreme, "x", "z", "w", "flat").log_p == pytest.approx(plain.log_p)
    spoilt = FRAME.assign(twin=2 * FRAME["w"] + 1)
    spoilt.loc[0, "x"], spoilt.loc[1, "z"], spoilt.loc[2, ["w", "twin"]] = 1e300, -1e9, 1e12
    assert ask(spoilt, "x", "z", "w", "twin").p_value < 1e-4
    with pytest.raises(permbn.InputError, match="'x' must hold numbers, but holds 'inf'"):
        ask(FRAME.assign(x=[np.inf, *FRAME["x"][1:]]), "x", "y")


@pytest.mark.filterwarnings("error")
def test_numbers_whose_differences_overflow_change_nothing():
    frame = FRAME.assign(z=np.tanh(FRAME["z"]))
    huge = frame.assign(z=frame["z"] * 1.7e308)
    assert ask(huge, "x", "y", "z").log_p == pytest.approx(ask(frame, "x", "y", "z").log_p)
    lopsided = frame.assign(z=[1e200, *frame["z"][1:] * 1e-200])
    assert ask(lopsided, "y", "z").p_value < 1e-4


def test_a_stray_word_is_named_and_does_not_make_labels_of_a_measurement():
    ages = ["unknown", *(np.arange(239) % 25 + 20)]
    with pytest.raises(permbn.InputError, match="'age' must hold numbers, but holds 'unknown'"):
        ask(FRAME.assign(age=ages), "age", "x")


def test_with_no_test_named_mixed_steps_in_for_numbers():
    assert permbn.ci_test(FRAME, "x", "sex") == ask(FRAME, "x", "sex")
    assert permbn.ci_test(FRAME, "tied", "scale") == ask(FRAME, "tied", "scale")
    assert permbn.pc(FRAME) == permbn.pc(FRAME, test="Mixed") == permbn.learn(FRAME, "pc")
    for function in permbn.pc, permbn.bootstrap:
        with pytest.raises(permbn.InputError, match="takes only labels"):
            function(FRAME, test="PGM")
    with pytest.raises(permbn.InputError, match=r"'row' \(an identifier"):
        permbn.pc(FRAME.assign(row=range(240)))


def test_pc_finds_a_curved_network_on_any_threads_and_so_do_its_subsamples():
    frame = NETWORK.sample(2000)
    graph = permbn.pc(frame, alpha=0.01)
    assert graph == permbn.pc(frame, alpha=0.01, jobs=2)
    assert 3 * len(graph.skeleton ^ NETWORK.graph.skeleton) < len(NETWORK.graph.skeleton)
    shares = permbn.bootstrap(frame, resamples=3, alpha=0.01)
    assert shares.equals(permbn.bootstrap(frame[::-1], resamples=3, alpha=0.01, test="Mixed"))


def test_the_adapters_give_the_same_p_value():
    cit = pytest.importorskip("causallearn.utils.cit")
    expected = ask(FRAME, "x", "kind", "z").p_value
    adapter = permbn.for_pgmpy(FRAME)
    adapter("x", "kind", ["z"])
    # In an array of floats, the codes of a label must not pass for a number.
    array = np.column_stack([FRAME["x"], pd.factorize(FRAME["kind"], sort=True)[0], FRAME["z"]])
    other = cit.CIT(array, permbn.for_causal_learn(test="Mixed"))(0, 1, [2])
    assert (adapter.p_value_, other) == pytest.approx((expected, expected))


def test_check_test_tries_numbers_too(monkeypatch):
    monkeypatch.setattr("permbn.independence.check._ROWS", (100,))

    class Forgetful(permbn.Mixed):
        def test_columns(self, x, y, given, alpha, rng):
            return super().test_columns(x, y, given.select_dtypes(int), alpha, rng)

    assert permbn.check_test("Mixed", trials=5)
    problems = permbn.check_test(Forgetful(), trials=5).problems
    assert [name for name in problems if problems[name]] == ["numbers beside labels"]
