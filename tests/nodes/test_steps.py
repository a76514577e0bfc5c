import numpy as np
import pytest

from permbn.nodes.steps import MIN_ROWS, find_steps


@pytest.mark.parametrize("jump", [0, 1.5])
def test_the_step_is_the_one_that_least_squares_finds_by_trying_each(jump):
    rng = np.random.default_rng(0)
    x, columns = rng.normal(size=301).round(2), np.zeros((301, 16))
    columns[:, :11] = rng.normal(size=(301, 11)) + x[:, None]
    columns[:, 9] += 2 * jump * (x > 0.3)
    columns[:, 2] += 9 * (x > -1)  # This one is not looked at.
    smooth, other = np.array([x**0, x, x**2]), np.arange(16) != 2

    def left(design):
        return np.linalg.lstsq(design.T, columns[:, :11], rcond=None)[1][other[:11]]

    cuts = [cut for cut in np.unique(x) if MIN_ROWS <= (x > cut).sum() <= len(x) - MIN_ROWS]
    best = min(cuts, key=lambda cut: (left(np.vstack([smooth, x > cut])) / left(smooth)).min())
    found = find_steps(x, smooth, columns, other)
    assert len(found) == bool(jump)
    assert all(((x > step) == (x > best)).all() for step in found)
