"""Several data sets, and the continuous test that can be among them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from twins import Oracle, reference

import permbn

ALARM = reference("alarm_500.csv")
PARTS = [ALARM[:100], ALARM[100:250].iloc[:, ::-1], ALARM[250:].replace({"CO": {"LOW": "NORMAL"}})]
QUERY = {"x": "HRBP", "y": "CO", "given": ["HR"]}


@pytest.mark.parametrize(
    ("p", "statistic", "combined"), [(0.2, 12.8755, 0.1162), (0.1, 18.4207, 0.0183)]
)
def test_the_papers_worked_example(p, statistic, combined):
    result = permbn.ci_test([ALARM] * 4, **QUERY, test=Oracle(lambda *_: p), combine="fisher")
    assert (round(result.statistic, 4), round(result.p_value, 4)) == (statistic, combined)


def test_fisher_equals_scipy_over_the_data_sets_that_have_the_columns():
    singles = [permbn.ci_test(part, **QUERY, test="AGh").p_value for part in PARTS]
    others = [ALARM.drop(columns="HR"), ALARM[["BP"]], ALARM.assign(CO=None)]
    result = permbn.ci_test(PARTS + others, **QUERY, test="AGh", combine="fisher")
    assert result.p_value == pytest.approx(stats.combine_pvalues(singles).pvalue)
    assert (result.df, result.n) == (6, 500)


def test_fisher_works_in_log_space():
    frame = pd.DataFrame({"x": [0, 1] * 5000, "y": [0, 1] * 5000})
    single, both = (permbn.ci_test(d, "x", "y", combine="fisher") for d in (frame, [frame] * 2))
    assert both.log_p == pytest.approx(2 * single.log_p + np.log(1 - 2 * single.log_p))


@pytest.mark.parametrize("combine", ["fisher", "stratified"])
def test_a_list_of_one_frame_equals_the_frame(combine):
    options = {"test": "PGF", "combine": combine}
    assert permbn.ci_test([ALARM], **QUERY, **options) == permbn.ci_test(ALARM, **QUERY, test="PGF")
    assert permbn.pc([ALARM], **options) == permbn.pc(ALARM, test="PGF")


def test_each_data_set_has_its_own_random_stream():
    single = permbn.ci_test(ALARM, **QUERY, test="PGF")
    both = permbn.ci_test([ALARM] * 2, **QUERY, test="PGF", combine="fisher")
    assert both.statistic != pytest.approx(-4 * single.log_p)


@pytest.mark.parametrize("label", ["AGh", "PGE", "PGM", "PXM"])
def test_stacking_is_the_default_and_equals_conditioning_on_the_source(label):
    pooled = pd.concat([part.assign(source=k) for k, part in enumerate(PARTS)])
    expected = permbn.ci_test(pooled, "HRBP", "CO", given=["HR", "source"], test=label)
    result = permbn.ci_test(PARTS, **QUERY, test=label)
    assert (result.p_value, result.df) == pytest.approx((expected.p_value, expected.df))


def test_nominal_degrees_of_freedom_add():
    total = sum(permbn.ci_test(part, **QUERY, test="AG").df for part in PARTS)
    assert permbn.ci_test(PARTS, **QUERY, test="AG").df == total


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "PGA", "combine": "fisher"}, "only a decision"),
        ({"test": ["AG", "PGF", "AG"], "combine": "stratified"}, "same test"),
        ({"test": ["AG", "PGF"]}, "2 tests for 3"),
    ],
)
def test_impossible_combinations_are_refused(options, message):
    with pytest.raises(permbn.InputError, match=message):
        permbn.ci_test(PARTS, **QUERY, **options)


def continuous(n=80):
    z, x, y = np.random.default_rng(0).normal(size=(3, n))
    return pd.DataFrame({"HR": z, "HRBP": z + x, "CO": z + y + 0.2 * x})


def test_fisher_z_equals_the_inverse_correlation_formula():
    frame = continuous()
    precision = np.linalg.inv(frame[["HRBP", "CO", "HR"]].corr())
    z = np.arctanh(-precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])) * np.sqrt(76)
    result = permbn.ci_test(frame, **QUERY, test="FisherZ")
    assert (result.statistic, result.p_value) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))


@pytest.mark.parametrize(
    "frame", [continuous(4), continuous().assign(CO=0.1), continuous().eval("CO = 2 * HR + 1")]
)
def test_fisher_z_is_undecidable_without_free_variation(frame):
    result = permbn.ci_test(frame, **QUERY, test="FisherZ")
    assert result.undecidable and result.p_value == 1


def test_each_data_set_may_have_its_own_test():
    data, tests = [continuous(), ALARM], ["FisherZ", "PGM"]
    singles = [permbn.ci_test(d, **QUERY, test=t).p_value for d, t in zip(data, tests, strict=True)]
    result = permbn.ci_test(data, **QUERY, test=tests)
    assert result.p_value == pytest.approx(stats.combine_pvalues(singles).pvalue)
