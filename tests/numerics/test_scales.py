import numpy as np
import pytest
from scipy import stats

from permbn.numerics.scales import Scale

VALUES = np.random.default_rng(0).lognormal(size=125)


@pytest.mark.parametrize("fit", [Scale.standard, Scale.normal])
def test_a_scale_standardises_and_has_an_inverse_and_slopes_beyond_its_data(fit):
    scale, points = fit(VALUES), np.linspace(-5, 40, 200)
    assert [scale(VALUES).mean(), scale(VALUES).std()] == pytest.approx([0, 1])
    np.testing.assert_allclose(scale.inverse(scale(points)), points, atol=1e-9)
    slopes = (scale(points + 1e-7) - scale(points)) / 1e-7
    np.testing.assert_allclose(scale.log_slopes(points), np.log(slopes), atol=1e-5)


def test_normal_scores_remove_skew_even_beside_a_huge_value():
    mapped = Scale.normal(np.append(VALUES, 1e20))(VALUES)
    assert abs(stats.skew(mapped)) < stats.skew(VALUES) / 4 and mapped.std() > 0.9
