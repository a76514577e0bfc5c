import numpy as np
import pytest
from scipy import stats

from permbn.evaluation.linear_networks import LinearNetwork

SHAPES = {
    "normal": stats.norm(),
    "exponential": stats.expon(),
    "uniform": stats.uniform(),
    "t3": stats.t(3),
    "lognormal": stats.lognorm(1),
}


def residuals(network, n):
    """The node with most parents: its fitted values, and what is left."""
    frame, arrows = network.sample(n), network.graph.directed
    child = max(frame, key=lambda name: sum(head == name for _, head in arrows))
    parents = frame[[tail for tail, head in arrows if head == child]].assign(one=1)
    fitted = parents @ np.linalg.lstsq(parents, frame[child])[0]
    return fitted, frame[child] - fitted


@pytest.mark.parametrize("noise", SHAPES)
def test_the_residuals_have_the_named_shape(noise):
    _, left = residuals(LinearNetwork(noise=noise), 5000)
    scaled = (left - left.median()) / stats.iqr(left)

    def distance(shape):
        spread = shape.ppf(0.75) - shape.ppf(0.25)
        return stats.kstest(scaled * spread + shape.median(), shape.cdf).statistic

    assert min(SHAPES, key=lambda name: distance(SHAPES[name])) == noise


@pytest.mark.parametrize("noise", ["normal", "growing"])
def test_only_growing_noise_depends_on_the_parents(noise):
    fitted, left = residuals(LinearNetwork(noise=noise), 2000)
    assert (stats.spearmanr(abs(fitted), abs(left)).pvalue < 1e-3) == (noise == "growing")


def test_there_are_thirteen_edges_on_average():
    edges = [len(LinearNetwork(noise="t3", seed=seed).graph.directed) for seed in range(100)]
    assert abs(np.mean(edges) - 13) < 3 * stats.sem(edges)


def test_the_variances_do_not_give_the_order_away():
    # The standard error of a deviation from 5,000 rows and a pilot of 10,000 is 0.012.
    assert np.allclose(LinearNetwork(noise="normal").sample(5000).std(), 1, atol=0.05)
