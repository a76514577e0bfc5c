import numpy as np
import pytest
from noise_twin import shape_evidence, spread_evidence, student_mode
from scipy import integrate, stats

from permbn.nodes.features import Features
from permbn.nodes.forms import Regressions, one_family
from permbn.nodes.likelihoods import shape, spread
from permbn.nodes.likelihoods.layout import OUTCOME, SPREAD
from permbn.nodes.likelihoods.noise import Noise
from permbn.numerics.ridge import room_for

NOISES = {
    "normal": stats.norm(),
    "exponential": stats.expon(-1),
    "uniform": stats.uniform(-(3**0.5), 2 * 3**0.5),
    "student": stats.t(3, scale=3**-0.5),
}


class Fit:
    """The straight form of y on x as they are. ``sized`` lets the noise's size vary."""

    def __init__(self, x, y, sized=False):
        codes = np.zeros((len(x) + 1, len(y)), np.int16)
        features = Features(codes, dict(enumerate([y, *x])), ())
        layout = features.layout
        layout.matrix[layout.targets[0, OUTCOME], : len(y)] = y
        layout.grams[0] = (
            layout.matrix[: len(features.gram)] @ layout.matrix[: len(features.gram)].T
        )
        layout.spans[:, SPREAD] *= sized
        self.design = layout.matrix[features.design(range(1, len(codes)), 0, False), : len(y)]
        self.sizers = layout.matrix[features.roles[-1].spread, : len(y)]
        own = Regressions(features, *one_family(0, range(1, len(codes))))
        self.gain = own._fit(np.where(np.eye(1, 10).reshape(1, 2, 5), 0, -np.inf))[1, 0, 0, 0]
        *self.means, self.deviation, centre, scale = own._fitted[1:]
        self.shape = shape.Shape(centre, scale, own._grid[shape.TILT].copy())
        self.tilted = shape.fit_tilt(own._grid, *room_for(shape.COSINES))
        self.weights, self.unit = (
            own._lines.weights[0, : len(self.design)],
            own._lines.deviations[0],
        )
        self.spread, self.divided = own._spread.weights[:7], own._rows[1, : len(y)]
        self.residuals = (y - self.weights @ self.design) / self.unit


@pytest.mark.parametrize("name", NOISES)
def test_the_shapes_evidence_equals_its_twin(name):
    fit = Fit([], NOISES[name].rvs(403, random_state=0))
    values, found = fit.residuals, fit.shape
    expected = shape_evidence(
        values, found.centre, found.scale, shape.WIDTHS, shape.COSINES, shape.GRID
    )
    # Newton's method stops just short of the mode, where the curvature differs a little.
    untilted = stats.t(4, found.centre, found.scale).logpdf(values).sum()
    assert untilted + fit.tilted == pytest.approx(expected, abs=0.6)
    normal = stats.norm(0, np.mean(values**2) ** 0.5).logpdf(values).sum()
    if name in ("normal", "uniform"):  # Long tails would have moved the line.
        assert fit.gain == pytest.approx(np.logaddexp(0, expected - normal) - np.log(2), abs=0.6)


@pytest.mark.parametrize("name", NOISES)
def test_a_shape_is_a_density_near_the_true_one_and_is_what_it_samples(name):
    fit = Fit([], NOISES[name].rvs(3000, random_state=0))
    centre, scale, tilt = fit.shape
    found = shape.Shape(fit.weights[0] + fit.unit * centre, fit.unit * scale, tilt)
    points = np.sinh(np.linspace(-7, 7, 20_001))
    mass = integrate.cumulative_trapezoid(np.exp(found.log_density(points)), points, initial=0)
    assert mass[-1] == pytest.approx(1, abs=1e-4)
    fresh = NOISES[name].rvs(20_000, random_state=1)
    # Normal noise would lose 0.18 to 0.42 nats a row on the other three.
    assert (NOISES[name].logpdf(fresh) - found.log_density(fresh)).mean() < 0.08
    drawn = found.sample(20_000, np.random.default_rng(2))
    assert stats.kstest(drawn, lambda x: np.interp(x, points, mass)).pvalue > 0.001


@pytest.mark.parametrize("rows", [501, 2501])
def test_the_spreads_fit_equals_its_twin(rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    fit = Fit([x], x / 2 + rng.standard_t(4, rows) * np.exp(0.3 * x) / 2, sized=True)
    means = fit.weights @ fit.design
    design = spread.spread_terms((means - means.mean()) / means.std(), fit.sizers)
    unit = stats.t.fit(fit.residuals, f0=4, floc=0)[2]
    weights, height, evidence = spread_evidence(fit.residuals, design, unit, spread.WIDTHS)
    # Scoring stops within a third of a standard error, which is 0.1 or less, so within 0.1 nats.
    assert (weights @ design - fit.spread @ design).std() < 0.03 and fit.spread.any()
    np.testing.assert_allclose(fit.divided, fit.residuals / np.exp(fit.spread @ design), rtol=1e-9)
    padded = np.pad([fit.residuals, means, np.ones(rows), *fit.sizers], ((0, 0), (0, 3)))
    room, terms = spread.Spread.empty(rows), (padded, np.empty((0, 0)), np.int32([3, 4]))
    sizers = spread.Sizers(padded[1], means.mean(), means.std(), padded[2], *terms)
    gain = spread.fit_spread(padded[0], unit, sizers, room) + (room.weights[:7] @ design).sum()
    assert gain == pytest.approx(evidence - height, abs=0.3)


def test_long_tails_move_the_line_to_its_mode_under_student_noise():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 600))
    y = 0.5 * x[0] + rng.standard_t(2, 600) / 3
    fit = Fit(x, y)
    design = fit.design
    mode, squares = student_mode(design, y, 0), np.linalg.lstsq(design.T, y, rcond=None)[0]
    assert np.linalg.norm(fit.weights - mode) < np.linalg.norm(squares - mode) / 5


@pytest.mark.parametrize("name", NOISES)
def test_the_gain_over_normal_noise_nears_the_divergence(name):
    rng, rows, noise = np.random.default_rng(0), 4000, NOISES[name]
    x, errors = rng.normal(size=rows), noise.rvs(rows, random_state=1)
    found = Fit([x], 0.7 * (x + errors), sized=True)
    ideal = (noise.logpdf(errors) - stats.norm(0, errors.std()).logpdf(errors)).sum()
    # It rounds sharp edges, by as much as in the test above. Normal noise costs only its prior.
    assert max(ideal - 0.08 * rows, -1) < found.gain < ideal + 3
    assert not found.spread.any() and (found.deviation > 0) == (name == "normal")


def test_a_growing_noise_gets_its_sizes():
    x, errors = np.random.default_rng(0).normal(size=(2, 4000))
    fit = Fit([x], 0.6 * (x + errors * np.exp(0.4 * x)), sized=True)
    noise = Noise(*fit.means, fit.spread, fit.deviation, fit.shape)
    at = np.array([-1.5, 0, 1.5])
    sizes = noise.sizes(0.6 * at, np.array([at, abs(at) - 0.8])) * noise.deviation * fit.unit
    # The log size has a standard error near 0.03 at these points.
    np.testing.assert_allclose(sizes, 0.6 * np.exp(0.4 * at), rtol=0.1)
