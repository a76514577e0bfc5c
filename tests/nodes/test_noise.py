import numpy as np
import pytest
from noise_twin import shape_evidence, spread_evidence, student_mode
from scipy import integrate, stats

from permbn.nodes.likelihoods import shape, spread
from permbn.nodes.likelihoods.noise import fit_noise
from permbn.nodes.likelihoods.regression import Layout, regress
from permbn.nodes.likelihoods.student import student_scale

NOISES = {
    "normal": stats.norm(),
    "exponential": stats.expon(-1),
    "uniform": stats.uniform(-(3**0.5), 2 * 3**0.5),
    "student": stats.t(3, scale=3**-0.5),
}


def fitted(x, y, sizers=()):
    matrix = np.vstack([np.ones(len(y)), x, y])
    rows = np.arange(len(y), dtype=np.int32)
    layout = Layout(np.arange(len(matrix)), np.ones(len(matrix)), rows, np.int32([0, len(y)]))
    lines = regress(matrix, matrix @ matrix.T, layout)
    return lines, fit_noise(matrix, layout, lines, np.array(sizers, np.intp))


@pytest.mark.parametrize("name", NOISES)
def test_the_shapes_evidence_equals_its_twin(name):
    values = NOISES[name].rvs(400, random_state=0)
    evidence, found = shape.fit_shape(values)
    expected = shape_evidence(
        values, found.centre, found.scale, shape.WIDTHS, shape.COSINES, shape.GRID
    )
    # Newton's method stops just short of the mode, where the curvature differs a little.
    assert evidence == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize("name", NOISES)
def test_a_shape_is_a_density_near_the_true_one_and_is_what_it_samples(name):
    found = shape.fit_shape(NOISES[name].rvs(3000, random_state=0))[1]
    points = np.sinh(np.linspace(-7, 7, 20_001))
    mass = integrate.cumulative_trapezoid(np.exp(found.log_density(points)), points, initial=0)
    assert mass[-1] == pytest.approx(1, abs=1e-4)
    fresh = NOISES[name].rvs(20_000, random_state=1)
    # Normal noise would lose 0.18 to 0.42 nats a row on the other three.
    assert (NOISES[name].logpdf(fresh) - found.log_density(fresh)).mean() < 0.08
    drawn = found.sample(20_000, np.random.default_rng(2))
    assert stats.kstest(drawn, lambda x: np.interp(x, points, mass)).pvalue > 0.001


def test_the_spreads_fit_equals_its_twin():
    rng = np.random.default_rng(0)
    design = np.vstack([np.ones(500), rng.normal(size=(3, 500))])
    residuals = rng.standard_t(4, 500) * np.exp(0.3 * design[1]) / 1.6
    weights, height, evidence = spread_evidence(
        residuals, design, student_scale(residuals, 0.0), spread.WIDTHS
    )
    divided = residuals.copy()
    gain, found = spread.fit_spread(divided, design)
    # Scoring stops within a third of a standard error, which is 0.04 here, and so within 0.1 nats.
    np.testing.assert_allclose(found, weights, atol=0.015)
    np.testing.assert_allclose(divided, residuals / np.exp(found @ design), rtol=1e-9)
    assert gain + (found @ design).sum() == pytest.approx(evidence - height, abs=0.3)


def test_long_tails_move_the_line_to_its_mode_under_student_noise():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 600))
    y = 0.5 * x[0] + rng.standard_t(2, 600) / 3
    lines, _ = fitted(x, y)
    design = np.vstack([np.ones(600), x])
    mode, squares = student_mode(design, y, 0), np.linalg.lstsq(design.T, y, rcond=None)[0]
    assert np.linalg.norm(lines.weights[0] - mode) < np.linalg.norm(squares - mode) / 5


@pytest.mark.parametrize("name", NOISES)
def test_the_gain_over_normal_noise_nears_the_divergence(name):
    rng, rows, noise = np.random.default_rng(0), 4000, NOISES[name]
    x, errors = rng.normal(size=rows), noise.rvs(rows, random_state=1)
    found = fitted(x, 0.7 * (x + errors), [1])[1]
    ideal = (noise.logpdf(errors) - stats.norm(0, errors.std()).logpdf(errors)).sum()
    # It rounds sharp edges, by as much as in the test above. Normal noise costs only its prior.
    assert max(ideal - 0.08 * rows, -1) < found.gain < ideal + 3
    assert not found.spread.any() and bool(found.deviation) == (name == "normal")


def test_a_growing_noise_gets_its_sizes():
    x, errors = np.random.default_rng(0).normal(size=(2, 4000))
    lines, noise = fitted(x, 0.6 * (x + errors * np.exp(0.4 * x)), [1])
    at = np.array([-1.5, 0, 1.5])
    sizes = noise.sizes(0.6 * at, at[None]) * noise.deviation * lines.deviations[0]
    # The log size has a standard error near 0.03 at these points.
    np.testing.assert_allclose(sizes, 0.6 * np.exp(0.4 * at), rtol=0.1)
